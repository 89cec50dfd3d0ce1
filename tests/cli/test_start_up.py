"""Imports are most of the time that a quick command takes, so the costly ones wait until they are needed."""

import subprocess
import sys

COSTLY = {"datasette", "re2", "multiprocessing", "msgspec"}


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "datasette_agent_history", *map(str, arguments)]
    timings = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    found = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    assert "click" in found
    return found


def test_help_loads_nothing_costly():
    assert not imported_by("--help") & COSTLY


def test_nor_does_a_sync_with_nothing_new(history):
    history.claude.session().prompt("Hello")
    history.sync()
    assert not imported_by("sync", "--db", history.db, "--claude", history.folder / "claude") & COSTLY
