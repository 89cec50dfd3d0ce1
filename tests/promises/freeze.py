"""Write fixtures/VERSION: what this release stores, and what it promises. `make freeze` runs it."""

import asyncio
import hashlib
import json
import shutil
import tempfile
from pathlib import Path

import pytest

from agent_history_ingest import __version__
from isolation import isolate
from promises.in_use import freeze_in_use
from promises.surface import surface
from support import ROOT, History

CONFIG = """\
db: history.db
sources:
  claude: [~/profiles/*/.claude]
window_days: 36500
prices:
  house-model: {input: 3, output: 15}
archive: true
exclude: [~/clients]
allowed_hosts: [history.example.com]
writers: [dev]
trace_origins: [https://app.example.com]
notify: [cat]
push:
  - {target: copy.duckdb, level: dialogue}
redact: {patterns: ['TICKET-[0-9]+'], literals: [Project Heron], exceptions: [dev@example.com]}
mcp: {sql: false, redact: true}
profile: {model: house-model, chunk_tokens: 8000}
"""


def write_sessions(history):
    """Returns the first, which has a sub-agent and a fork."""
    sessions = [history.claude.session(), history.codex.session()]
    for session in sessions:
        session.prompt("The discount is a cent out. Why?")
        session.run("pytest tests/test_cart.py", "AssertionError: 8.99 != 9.00", exit_code=1)
        session.edit("cart.py", "int(total)", "round(total)")
        session.run("pytest tests/test_cart.py", "3 passed")
        helper = session.subagent("Look for other rounding")
        helper.reply("There is none.")
        helper.finish()
        session.commit("Round the discount")
        session.reply("The discount was truncated. It is rounded now.")
        fork = session.fork()
        fork.prompt("Use decimals instead")
        fork.reply("Done.")
    return sessions[0]


def stored(history):
    """What a later release must still find. It may find more."""
    return {
        "items": history.rows("select item_id, kind, text from items order by 1"),
        "outputs": history.rows("select item_id, output from item_blobs order by 1"),
        "threads": history.rows("select thread_id, parent_thread_id, lineage_id from threads order by 1"),
        "tokens": history.rows("select sum(input_tokens), sum(output_tokens) from usage_events"),
        "hits": [[each["id"]] for each in history.json("search", "discount")["results"]],
        "tags": [[each["key"], each["value"]] for each in history.json("tags")["results"]],
        "rules": [[each["text"]] for each in history.json("playbook", "list")["results"]],
    }


def freeze(folder, target):
    history = History(folder / "agents")
    history.db = folder / "kept" / "history.db"
    session = write_sessions(history)
    history.sync()
    history.json("tag", "thread", session.id, "title=The rounding fix")
    history.json(
        "playbook", "add", "Use decimals for rounding money", "--tag", "cart", "--session", session.id
    )
    (history.db.parent / "config.yaml").write_text(CONFIG, "utf-8")
    transcript = hashlib.sha256(session.path.read_bytes()).hexdigest()
    expected = {"session": session.id, "transcript": transcript, "stored": stored(history)}
    shutil.rmtree(history.folder)
    history.rows("pragma wal_checkpoint(truncate)")
    shutil.copytree(history.db.parent, target, ignore=shutil.ignore_patterns("*-lock", "*-shm", "*-wal"))
    (target / "expected.json").write_text(json.dumps(expected) + "\n", "utf-8")
    names = asyncio.run(surface(history.db, session.id))
    (target / "surface.txt").write_text("".join(f"{name}\n" for name in sorted(names)), "utf-8")


if __name__ == "__main__":
    if (target := ROOT / "fixtures" / __version__).exists():
        raise SystemExit(f"{target} exists. A release's fixtures never change: raise the version first.")
    with tempfile.TemporaryDirectory(prefix="release-") as scratch, pytest.MonkeyPatch.context() as patch:
        isolate(patch, Path(scratch))
        patch.setattr("platform.node", lambda: "laptop")
        patch.setenv("LOGNAME", "dev")
        freeze(Path(scratch), target)
        freeze_in_use(Path(scratch) / "in-use", target / "in-use")
