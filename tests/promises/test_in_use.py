"""What each release wrote outside the history goes on working: fixtures/VERSION/in-use."""

import json
import subprocess
import sys

import duckdb
import pytest

import scripted_model
from agent_history_ingest.machine.database import in_todays_schema
from agent_history_ingest.readers import reader_for
from agent_history_ingest.syncing.sources import Source
from promises.in_use import BILL, HOST, PYTHON, answers, succeeds, thaw
from support import ROOT, History, serve

FROZEN = sorted((ROOT / "fixtures").glob("*/in-use"))
CONTENT = (
    "select item_id, kind, text, exit_code, output from items left join item_blobs using (item_id) order by 1",
    "select response_id, input_tokens, output_tokens from responses order by 1",
)
model = pytest.fixture(scripted_model.registered)


@pytest.fixture(params=FROZEN, ids=lambda path: path.parent.name)
def machine(request, tmp_path, monkeypatch):
    history = thaw(request.param, tmp_path / "machine")
    monkeypatch.setenv("AGENT_HISTORY_HOST_ID", HOST)
    # A source's id comes from its folder, which is not where it was.
    monkeypatch.setattr(Source, "id_on", lambda source, host: history.expected["sources"][source.runtime])
    return history


def carry_on(machine):
    """The agents finish their turns."""
    for path, rest in machine.expected["rests"].items():
        with (machine.folder / path).open("ab") as file:
            file.write(rest.encode())
    return machine.sync(save=False)


def test_a_half_read_transcript_is_finished_from_its_checkpoint(machine, tmp_path):
    read_by = machine.rows(
        "select runtime, reader_version from ingest_ledger join provenance using (source_id)"
    )
    left = machine.value("select sum(size - watermark) from ingest_ledger")
    report = carry_on(machine)
    assert report.problems == []
    if all(reader_for(runtime).version == version for runtime, version in read_by):
        assert report.bytes_read == left + sum(
            len(rest.encode()) for rest in machine.expected["rests"].values()
        )
    afresh = History(tmp_path)
    afresh.sync({name: machine.folder / name for name in ("claude", "codex")})
    afresh.json("forget", "--project", "private", "--yes")
    assert [machine.rows(sql) for sql in CONTENT] == [afresh.rows(sql) for sql in CONTENT]
    assert machine.value("select count(*) from item_blobs where output like 'queue restarted%'") == 2


def test_what_was_forgotten_stays_out_of_a_rebuild(machine):
    assert any(b"resignation" in path.read_bytes() for path in machine.folder.rglob("*.jsonl"))
    machine.db.unlink()
    machine.sync(save=False, full=True)
    assert answers("--db", machine.db) == machine.expected["answers"]


@pytest.mark.parametrize("name", ["team.duckdb", "team"])
def test_a_target_answers_and_takes_further_pushes(machine, name):
    target = machine.folder / name
    assert answers("--from", target) == machine.expected["answers"]
    succeeds("ask", "cost_by_day", "--from", target)
    carry_on(machine)
    machine.json("push", target, "--level", "full")
    assert answers("--from", target) == answers("--db", machine.db) != machine.expected["answers"]


@pytest.mark.parametrize("name", ["team.duckdb", "team"])
def test_a_target_keeps_its_rows_when_another_machine_joins(machine, name, tmp_path, monkeypatch):
    monkeypatch.setattr(Source, "id_on", lambda source, host: f"desk{source.runtime}")
    other = History(tmp_path / "other")
    session = other.claude.session(cwd="/work/blog")
    session.prompt("Fix the feed")
    session.reply("Fixed.", output=7)
    other.sync()
    other.json("push", target := machine.folder / name)
    with duckdb.connect(target if target.is_file() else ":memory:") as db:
        if target.is_dir():
            db.execute((target / "views.sql").read_text("utf-8"))
        responses, _, output = db.execute(BILL).fetchone()
    ((before,), _) = machine.expected["answers"]
    assert (responses, output) == (before["responses"] + 1, before["output"] + 7)


async def test_a_published_copy_is_served_as_it_is(machine):
    copy = machine.folder / "published" / "history.db"
    assert answers("--db", copy) == machine.expected["answers"]
    client = (await serve(immutables=[str(copy)])).client
    found = (await client.get("/-/history/history/search.json?q=invoice")).json()["results"]
    assert found[0]["title"] == "Why is the invoice late?"
    for page in ("", "sessions", f"session/{found[0]['id']}", f"lineage/{found[0]['id']}", "health"):
        assert (await client.get(f"/-/history/history/{page}", follow_redirects=True)).status_code == 200
    assert (await client.get("/history/cost_by_day.json")).json()["rows"]


def test_a_profile_is_still_shown_and_not_paid_for_again(machine, model):
    machine.sync(save=False)
    assert machine.json("profile", "show", "profile").items() >= machine.expected["profile"].items()
    machine.json("profile", "--model", "scripted", "--yes")
    assert model.runs() == (0, 0)


def test_an_installed_hook_still_syncs_and_can_be_removed(machine, tmp_path):
    settings = machine.folder / "claude" / "settings.json"
    ((entry,),) = (group["hooks"] for group in json.loads(settings.read_bytes())["hooks"]["SessionEnd"])
    command = (
        entry["command"].replace(PYTHON, sys.executable).replace(machine.expected["folder"], str(tmp_path))
    )
    event = {"transcript_path": str(machine.folder / next(iter(machine.expected["rests"])))}
    subprocess.run(
        ["sh", "-c", command.replace("exit 0", "wait")], input=json.dumps(event).encode(), check=True
    )
    assert "Then restart it" in History(tmp_path).column("select text from items")
    succeeds("hook", "uninstall", "--claude", settings.parent, "--db", machine.db)
    assert json.loads(settings.read_bytes()) == {"model": "opus"}


def test_the_copy_through_which_an_old_history_is_read_goes_with_the_upgrade(machine):
    before, copy = machine.db.read_bytes(), in_todays_schema(machine.db)
    assert machine.db.read_bytes() == before
    machine.sync(save=False)

    assert in_todays_schema(machine.db) == machine.db
    assert copy == machine.db or not copy.exists()
