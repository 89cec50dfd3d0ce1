"""What every reading command owes a terminal, a pipe and a running sync."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from agent_history_ingest.machine.locking import write_lock

ESCAPES = "walrus \x1b]0;owned\x07 \x1b[2J \x9b31m \u202e"


def commands(thread_id):
    return [
        ("search", "walrus"),
        ("recent",),
        ("tags",),
        ("show", thread_id, "--include-tools"),
        ("show", thread_id, "--turns"),
        ("lineage", thread_id),
        ("export", thread_id, "--depth", "full"),
        ("resume", thread_id),
    ]


def test_escape_sequences_stay_text_and_a_pipe_gets_no_colour(history, said):
    session = said(ESCAPES, ESCAPES, cwd=f"/work/{ESCAPES}", branch=ESCAPES)
    session.run(ESCAPES, ESCAPES, exit_code=1)
    session.edit(f"/work/{ESCAPES}", "a", ESCAPES)
    history.sync()
    history.json("tag", "thread", session.id, f"note={ESCAPES}")

    for command in commands(session.id):
        for flags in ((), ("--json",)):
            printed = history.run(*command, *flags).stdout
            assert "walrus" in printed
            assert not set(printed) & set("\x1b\x07\x9b\u202e"), command
        assert "\x1b[2J" not in history.run(*command, color=True).stdout


@pytest.mark.parametrize("command", ["search", "export"])
def test_a_closed_pipe_is_quiet(demo, command):
    subject = "the" if command == "search" else demo.value("select min(lineage_id) from sessions")
    program = [sys.executable, "-c", "from datasette_agent_history.cli import main; main()"]
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*program, command, subject, "--db", demo.db], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert done.stderr == b""


def test_all_answer_from_the_last_commit_while_a_writer_stalls(history, said):
    session = said("A walrus")
    history.sync()

    with write_lock(history.db, "sync"), closing(sqlite3.connect(history.db)) as writer:
        writer.execute("begin exclusive")
        writer.execute("delete from items")
        history.json("tag", "thread", session.id, "pin")
        assert [history.run(*command).exit_code for command in commands(session.id)] == [0] * 8
        assert history.json("search", "walrus")["results"][0]["item"]["kind"] == "prompt"
