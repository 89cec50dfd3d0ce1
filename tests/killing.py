"""Kill syncs at seeded moments: `python tests/killing.py FOLDER COUNT`, with a temporary HOME.

The next sync must give the rows of a clean run, and so must a rebuild from the archive that it leaves.
"""

import os
import random
import shutil
import signal
import sqlite3
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from unittest.mock import patch

import psutil

from agent_history_ingest import sync
from agent_history_ingest.archive import capturing
from agent_history_ingest.archive.catalogue import Archive
from agent_history_ingest.demo.transcripts import ClaudeHome, CodexHome
from agent_history_ingest.syncing import parsing, tasks
from snapshots import differences, snapshot

PRESENCE = ("source_gone", "state", "size", "problem")


def write_stages(folder):
    """The same homes, early and late."""
    claude, codex = ClaudeHome(folder / "live/claude"), CodexHome(folder / "live/codex")
    sessions = [claude.session(), codex.session(), codex.session(legacy=True)]
    for stage in ("early", "late"):
        for session in sessions:
            session.prompt(f"Take the {stage} step")
            session.run("make", "built a target")
            if stage == "early":
                helper = session.subagent("Check it")
                helper.reply("Checked.")
                helper.finish()
            session.reply("Done.")
            if stage == "late":
                session.fork().prompt("Try another way")
        claude.save()
        codex.save()
        with closing(sqlite3.connect(codex.folder / "state_5.sqlite")) as db, db:
            db.execute("create table if not exists threads (id primary key, name)")
            db.execute("replace into threads values (?, ?)", [sessions[1].id, f"The {stage} name"])
        shutil.copytree(folder / "live", folder / stage)


def in_small_steps(db, sources, **options):
    """With many commits and pieces, some in the middle of a file, as a large history has."""
    with (
        patch.object(tasks, "_TASK_UNITS", 3),
        patch.object(capturing, "PIECE_BYTES", 4096),
        patch.object(parsing, "BATCH_BYTES", 0),
    ):
        sync(db, sources, **options)


def start(work):
    """Forked, so that the kill falls in the sync and not in Python's start-up."""
    if pid := os.fork():
        return pid
    try:
        os.setsid()
        work()
    finally:
        os._exit(0)


def require_no_worker_of(pid):
    def is_left(process):
        with suppress(OSError, psutil.Error):
            return os.getsid(process.pid) == pid and process.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + 10
    while any(map(is_left, psutil.process_iter())):
        assert time.monotonic() < deadline, "a worker outlived its writer"
        time.sleep(0.05)


def main(folder, count):
    write_stages(folder)
    db = folder / "ours/history.db"
    sources = {name: folder / "live" / name for name in ("claude", "codex")}

    def prepare(kind):
        shutil.rmtree(db.parent, ignore_errors=True)
        for stage in ("late",) if kind == "first" else ("early", "late"):
            shutil.rmtree(folder / "live")
            shutil.copytree(folder / stage, folder / "live")
            if stage == "early":
                sync(db, sources)

    prepare("first")
    sync(db, sources)
    clean, rebuilt = snapshot(db), snapshot(db, PRESENCE)
    seconds, killed, seed = {}, 0, 0
    while killed < count:
        seed += 1
        way = kind, workers = (
            ("first", "incremental", "first", "incremental", "full")[seed % 5],
            seed % 7 == 3,
        )

        def work(kind=kind, workers=workers):
            in_small_steps(db, sources, full=kind == "full", workers=int(workers))

        if way not in seconds:
            prepare(kind)
            started = time.monotonic()
            work()
            seconds[way] = time.monotonic() - started
        prepare(kind)
        pid = start(work)
        time.sleep(random.Random(seed).uniform(0, seconds[way]))
        os.kill(pid, signal.SIGKILL)
        killed += os.WIFSIGNALED(os.waitpid(pid, 0)[1])
        require_no_worker_of(pid)

        wrong = [*sync(db, sources).problems, *differences(clean, snapshot(db)), *Archive(db).verify()[1]]
        for path in db.parent.glob("history.db*"):
            path.unlink()
        wrong += [*sync(db, {}, full=True).problems, *differences(rebuilt, snapshot(db, PRESENCE))]
        if wrong:
            sys.exit("\n".join(map(str, [f"Seed {seed}, {kind} sync:", *wrong])))
    print(f"{killed} kills")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
