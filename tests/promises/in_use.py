"""Write fixtures/VERSION/in-use: a machine in mid-use, with all that a release puts outside the history."""

import gzip
import json
import shutil
from contextlib import contextmanager

import pytest

from scripted_model import registered
from support import History, run

HOST = "laptop-1"
PYTHON = "/opt/agent-history/bin/python"
BILL = (
    "select count(*) as responses, sum(input_tokens) as input, sum(output_tokens) as output from usage_events"
)
PROMPTS = "select text from items where kind = 'prompt' order by ts, text"
LITTER = ("*-lock", "*.lock", "*-shm", "*-wal", "*.whl")


def answers(*where):
    return [json.loads(succeeds("sql", sql, "--json", *where))["results"] for sql in (BILL, PROMPTS)]


def succeeds(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def _half_written_sessions(history):
    """Each file stops inside a line, while a call is open. Returns the rest of each, by path."""
    sessions = [history.claude.session(), history.codex.session()]
    for session in sessions:
        session.prompt("Why is the invoice late?")
        session.reply("The queue is stuck.")
        session.prompt("Then restart it")
        session.run("systemctl restart queue", "queue restarted in 4 s")
        session.reply("It runs again.")
    history.save()
    rests = {}
    for session in sessions:
        whole = session.path.read_bytes()
        cut = whole.index(b"queue restarted")
        session.path.write_bytes(whole[:cut])
        rests[session.path.relative_to(history.folder).as_posix()] = whole[cut:].decode()
    return rests


def _forget_a_session(history):
    unwanted = history.claude.session(cwd="/work/private")
    unwanted.prompt("Draft my resignation")
    unwanted.reply("Here it is.")
    unwanted.save()
    history.sync(save=False)
    history.json("forget", unwanted.id, "--yes")


def freeze_in_use(folder, target):
    history = History(folder)
    with pytest.MonkeyPatch.context() as patch, contextmanager(registered)():
        patch.setenv("AGENT_HISTORY_HOST_ID", HOST)
        rests = _half_written_sessions(history)
        _forget_a_session(history)
        for name in ("team.duckdb", "team"):
            history.json("push", folder / name, "--level", "full")
        history.json("publish", folder / "published", "--level", "full")
        history.json("profile", "--model", "scripted", "--yes")
        (folder / "claude" / "settings.json").write_text('{"model": "opus"}\n', "utf-8")
        patch.setattr("sys.executable", PYTHON)
        succeeds("hook", "install", "--claude", folder / "claude", "--db", history.db)
    expected = {
        "folder": str(folder),
        "rests": rests,
        "sources": dict(history.rows("select runtime, source_id from provenance")),
        "answers": answers("--db", history.db),
        "profile": history.json("profile", "show", "profile"),
    }
    history.rows("pragma wal_checkpoint(truncate)")
    shutil.copytree(folder, target, ignore=shutil.ignore_patterns(*LITTER))
    for database in [*target.rglob("*.db"), *target.glob("*.duckdb")]:  # Mostly empty pages.
        database.with_name(f"{database.name}.gz").write_bytes(gzip.compress(database.read_bytes(), mtime=0))
        database.unlink()
    (target / "expected.json").write_text(json.dumps(expected) + "\n", "utf-8")


def thaw(frozen, folder):
    history = History(shutil.copytree(frozen, folder))
    for packed in list(folder.rglob("*.gz")):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    history.expected = json.loads((folder / "expected.json").read_bytes())
    return history
