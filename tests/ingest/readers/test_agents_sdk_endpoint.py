"""The traces endpoint, and forgetting what was spooled."""

import json

import pytest

from agent_history_ingest.machine import trace_spools
from exported_traces import simple_run
from support import serve

URL = "/-/history/history/traces"
TOKEN = {"Authorization": "Bearer token-for-tests"}
APP = "https://app.example.com"
BODY = {"data": simple_run("trace_1", "Why do tulips droop?", "bed")}


def sync(history):
    (history.folder / "claude").mkdir(exist_ok=True)
    return history.sync({"claude": history.folder / "claude"})


@pytest.fixture
async def client(history, monkeypatch):
    config = history.folder / "config.yaml"
    config.write_text(f"trace_origins: [{APP}]")
    monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(config))
    monkeypatch.setenv("AGENT_HISTORY_TOKEN", "token-for-tests")
    sync(history)
    return (await history.serve()).client


@pytest.fixture
def spool(history):
    return history.folder / "history.traces/traces.jsonl"


async def test_a_body_is_on_disk_at_the_reply_and_read_by_any_sync(history, client, spool):
    first = await client.post(URL, json=BODY, headers=TOKEN | {"X-Note": "header-marker"})
    stored = spool.read_text()
    retry = await client.post(URL, json=BODY, headers=TOKEN)

    assert (first.json()["added"], retry.json()["added"], spool.read_text()) == (4, 0, stored)
    assert "token-for-tests" not in stored and "header-marker" not in stored
    assert (spool.stat().st_mode & 0o777, spool.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    sync(history)
    assert history.rows("select thread_id, input_tokens from threads") == [("bed", 100)]


@pytest.mark.parametrize(
    ("headers", "content", "status"),
    [
        ({}, json.dumps(BODY), 403),
        ({"Authorization": "Bearer wrong"}, json.dumps(BODY), 403),
        (TOKEN | {"Origin": "https://other.example.com"}, json.dumps(BODY), 403),
        ({"Origin": APP}, json.dumps(BODY), 403),
        (TOKEN, "{", 400),
        (TOKEN, "[]", 400),
        (TOKEN, "[" * 5000, 400),
        (TOKEN, json.dumps({"data": [*BODY["data"], {"object": "trace.span", "id": "x"}]}), 400),
        (TOKEN, " " * (20 * 1024**2 + 1), 413),
    ],
    ids=range(9),
)
async def test_a_refused_body_leaves_nothing(client, spool, headers, content, status):
    assert (await client.post(URL, content=content, headers=headers)).status_code == status
    assert not spool.exists()


async def test_an_immutable_database_takes_no_traces(history, client):
    datasette = await serve(immutables=[str(history.db)])

    assert (await datasette.client.post(URL, json=BODY, headers=TOKEN)).status_code == 403


async def test_only_a_listed_origin_passes_the_preflight(client):
    asked = {"Access-Control-Request-Headers": "authorization,openai-beta"}
    listed = await client.options(URL, headers=asked | {"Origin": APP})
    other = await client.options(URL, headers=asked | {"Origin": "https://other.example.com"})
    sent = await client.post(URL, json=BODY, headers=TOKEN | {"Origin": APP, "Sec-Fetch-Site": "cross-site"})

    assert (listed.status_code, other.status_code, sent.status_code) == (204, 403, 200)
    assert listed.headers["access-control-allow-headers"] == "authorization,openai-beta"
    assert [each.headers.get("access-control-allow-origin") for each in (listed, other, sent)] == [
        APP,
        None,
        APP,
    ]


async def test_forget_cleans_both_spools_and_keeps_other_threads(history, client, spool):
    await client.post(URL, json=BODY, headers=TOKEN)
    await client.post(URL, json={"data": simple_run("trace_2", "When to sow?", "pond")}, headers=TOKEN)
    own = trace_spools.of_this_user()
    trace_spools.append(
        own, [json.dumps(item).encode() for item in simple_run("trace_3", "More tulips", "bed")]
    )
    history.sync({"agents-sdk": own})

    assert history.run("forget", "bed", "--yes").exit_code == 0
    assert "tulips" not in spool.read_text() + (own / "traces.jsonl").read_text()
    await client.post(URL, json={"data": BODY["data"][1:]}, headers=TOKEN)
    history.sync({"agents-sdk": own}, full=True)
    assert history.rows("select thread_id, prompts, input_tokens from threads") == [("pond", 1, 100)]
