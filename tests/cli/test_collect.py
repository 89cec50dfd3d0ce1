import json
import subprocess
import sys

import pytest

from agent_history_ingest.demo.transcripts import ClaudeHome
from agent_history_ingest.machine.locking import write_lock
from support import run


def talk(home, **options):
    thread = home.session(**options)
    thread.prompt("Hello")
    thread.reply("Hi")
    home.save()
    return thread


def test_sync_finds_the_standard_places_and_then_has_nothing_to_do(home):
    talk(ClaudeHome(home / ".claude"))

    assert "1 thread new or changed" in run("sync").stdout
    assert "Nothing new in 1 file in 1 source" in run("sync").stdout
    assert json.loads(run("status", "--json").stdout)["totals"]["prompts"] == 1
    states = {
        (row["runtime"], row["state"]) for row in json.loads(run("sources", "--json").stdout)["results"]
    }
    assert {("claude", "synced"), ("codex", "absent")} <= states


def test_no_history_is_no_error(history):
    result = history.run("sync")
    assert (result.exit_code, result.stderr) == (0, "")
    assert "Found no history" in result.stdout


def test_a_named_folder_that_is_missing_fails_but_the_others_sync(history):
    talk(history.claude)

    result = history.run("sync", "--claude", history.folder / "claude", "--codex", history.folder / "typo")

    assert result.exit_code == 1
    assert "typo" in result.stderr
    assert history.value("select count(*) from threads") == 1


def test_a_second_writer_exits_75_and_names_the_first(history):
    with write_lock(history.db, "sync"):
        result = history.run("sync")
    assert result.exit_code == 75
    assert "being written by process" in result.stderr


def test_an_unknown_model_is_reported_and_can_be_priced(history, tmp_path):
    talk(history.claude, model="claude-future-9")
    result = history.run("sync", "--claude", history.folder / "claude")
    assert "1 response unpriced" in result.stdout
    assert "No price is known for claude-future-9" in result.stderr

    rate = {
        "input_cost_per_token": 1e-6,
        "output_cost_per_token": 2e-6,
        "litellm_provider": "anthropic",
        "mode": "chat",
    }
    (tmp_path / "table.json").write_text(json.dumps({"claude-future-9": rate}))
    updated = history.json("prices", "update", tmp_path / "table.json")

    assert (updated["rates_changed"], updated["totals"]["unpriced_responses"]) == (1, 0)
    assert [
        (row["input"], row["output"]) for row in history.json("prices", "--model", "future")["results"]
    ] == [(1, 2)]
    assert history.json("prices", "--model", "claude-opus-5-6")["results"]


def test_reading_a_missing_database_says_what_to_do_and_makes_nothing(history):
    result = history.run("status")
    assert result.exit_code == 1
    assert "Run `agent-history sync` first" in result.stderr
    assert not history.db.exists()


def test_a_history_in_the_working_folder_is_pointed_out_when_the_usual_one_is_missing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("sync", "--db", "history.db")
    result = run("recent")
    assert result.exit_code == 1
    assert "This folder has a history.db: name it with --db" in result.stderr


def test_the_demo_touches_nothing_of_the_person(tmp_path, home, monkeypatch):
    monkeypatch.setenv("AGENT_HISTORY_DB", str(home / "mine.db"))

    assert run("demo", "--out", tmp_path / "demo").exit_code == 0

    assert (tmp_path / "demo/history.db").exists()
    assert list(home.iterdir()) == []


def test_the_demo_is_billed_exactly(demo):
    billed = demo.written.billed
    assert demo.rows("select count(*), sum(input_tokens), sum(output_tokens) from usage_events") == [
        (billed.responses, billed.full_input, billed.output)
    ]


@pytest.mark.parametrize("command", ["sync", "status"])
def test_commands_that_do_not_serve_never_import_datasette(history, command):
    history.run("sync")
    arguments = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "datasette_agent_history",
        command,
        "--db",
        history.db,
    ]
    imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert " agent_history_ingest.machine.database\n" in imports
    assert " datasette\n" not in imports
