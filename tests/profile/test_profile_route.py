import asyncio

import pytest

from scripted_model import registered, three_sessions
from snapshots import snapshot
from support import serve

model = pytest.fixture(registered, name="model")
URL, WRITER = "/-/history/history/profile", {"Authorization": "Bearer letmein"}


@pytest.fixture(autouse=True)
def configured(history, home, monkeypatch):
    three_sessions(history)
    (home / "config.yaml").write_text("profile: {model: scripted, chunk_tokens: 400}")
    monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(home / "config.yaml"))
    monkeypatch.setenv("AGENT_HISTORY_TOKEN", "letmein")


async def ended(client):
    for _ in range(1500):
        if not (state := (await client.get(URL)).json())["profiling"]:
            break
        await asyncio.sleep(0.02)
    return state


async def test_a_pass_is_started_followed_and_not_repeated(history, model):
    client, before = (await history.serve()).client, snapshot(history.db)
    assert (await client.get(URL)).json()["state"] == "none"
    _, released = model.hold_next()
    try:
        started = await client.post(URL, headers=WRITER)
        assert started.status_code == 202
        assert started.json() == {"profiling": True, "chunks": 3, "to_reason": 3, "projects": 3}
        assert (await client.post(URL, headers=WRITER)).status_code == 409
        assert (await client.get(URL)).json()["state"] == "running"
    finally:
        released.set()
    state = await ended(client)
    assert state["state"] == "finished" and [chunk["state"] for chunk in state["chunks"]] == ["done"] * 3
    assert not [text for text in ("Tend", "Builds", "shop") if text in str(state)]

    again = await client.post(URL, headers=WRITER)
    assert (again.status_code, again.json()["profiling"], model.runs()) == (200, False, (3, 1))
    assert (await client.post(URL, headers=WRITER, json={"force": True})).status_code == 202
    await ended(client)
    assert model.runs() == (3, 1) and snapshot(history.db) == before


async def test_write_rules_and_bad_bodies(history, model):
    client = (await history.serve()).client
    for headers in ({}, {"Authorization": "Bearer wrong"}, WRITER | {"Origin": "http://localhost:9"}):
        assert (await client.post(URL, headers=headers)).status_code == 403
    for body in ("[", "[]", '{"force": 1}', '{"model": "other"}'):
        assert (await client.post(URL, headers=WRITER, content=body)).status_code == 400
    immutable = await serve(immutables=[str(history.db)])
    assert (await immutable.client.post(URL, headers=WRITER)).status_code == 403
    assert model.runs() == (0, 0) and not (history.folder / "history.profile").exists()


async def test_with_no_model_it_says_how_to_set_one_up(history, model, monkeypatch):
    monkeypatch.delenv("AGENT_HISTORY_CONFIG")
    refused = await (await history.serve()).client.post(URL, headers=WRITER)
    assert refused.status_code == 503 and "llm models default" in refused.json()["error"]
