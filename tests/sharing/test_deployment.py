"""The Dockerfile and the wheel that go with a copy, and what is said where SQLite is too old for them."""

import json
import os
import sqlite3
import subprocess
import sys
import zipfile
from importlib.metadata import PathDistribution

import click
import pytest

import agent_history_ingest
import datasette_agent_history
from datasette_agent_history.cli import cli
from datasette_agent_history.sharing.deployment import WHEEL
from datasette_agent_history.upkeep import hook, status_figures
from support import ROOT, run, serve

TOO_OLD = "needs SQLite 3.39 or later with FTS5 and JSON, but this Python has SQLite 3.34.1, so install"


@pytest.fixture
def copy(history, said, publish):
    said("Hello")
    history.sync()
    return publish(history)


def test_the_wheel_has_every_file_of_the_product_and_no_path_of_this_machine(copy):
    tops = {
        "ingest/agent_history_ingest": "",
        "datasette_agent_history": "",
        "templates": "datasette_agent_history/",
    }
    expected = {
        prefix + path.relative_to((ROOT / top).parent).as_posix()
        for top, prefix in tops.items()
        for path in (ROOT / top).rglob("[!.]*")
        if path.is_file() and path.suffix != ".pyc"
    }

    with zipfile.ZipFile(copy.folder / WHEEL) as wheel:
        names = set(wheel.namelist())
        everything = b"".join(map(wheel.read, names))

    assert {name for name in names if ".dist-info/" not in name} == {
        *expected,
        "datasette_agent_history/metadata.yaml",
    }
    assert not any(f"{path}{os.sep}".encode() in everything for path in (ROOT / "ingest", sys.prefix))
    assert not any("direct_url" in name for name in names)


def test_the_wheel_alone_answers_for_the_copy(copy, tmp_path):
    with zipfile.ZipFile(copy.folder / WHEEL) as wheel:
        wheel.extractall(installed := tmp_path / "installed")
    described = PathDistribution(next(installed.glob("*.dist-info")))
    code = "import datasette_agent_history.__main__ as m; print(m.__file__); m.main()"
    command = [sys.executable, "-c", code, "recent", "--db", copy.db]

    printed = subprocess.check_output(command, cwd=installed, text=True)

    assert printed.startswith(str(installed)) and "Hello" in printed
    assert described.version == agent_history_ingest.__version__
    assert {each.group for each in described.entry_points} == {"console_scripts", "datasette"}
    assert any(each.startswith("datasette") for each in described.requires)
    steps = (copy.folder / "Dockerfile").read_text()
    assert f"pip install --no-cache-dir ./{WHEEL}" in steps
    assert json.loads(steps.partition("CMD ")[2])[-1] == "./history.db"


async def test_on_an_old_sqlite_every_entry_point_says_so(copy, history, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    monkeypatch.setattr(hook, "SETTLE_SECONDS", 0)

    commands = [[name] for name in cli.list_commands(None)]
    for words in [*commands, ["hook", "run", "--db", history.db]]:
        result = run(*words, input="{}")
        assert (result.exit_code, TOO_OLD in result.stderr, result.stderr.count("\n")) == (1, True, 1), words
    status_figures.print_line(str(history.db))
    assert TOO_OLD in capfd.readouterr().out
    for call in (history.sync, agent_history_ingest.load_sessions, datasette_agent_history.list_units):
        with pytest.raises(agent_history_ingest.HistoryError, match=TOO_OLD):
            call()
    with pytest.raises(click.ClickException, match=TOO_OLD):
        await serve(copy.db)

    assert run("sync", "--help").exit_code == run("hook", "uninstall").exit_code == 0
    (other := tmp_path / "other.db").touch()
    assert (await (await serve(other)).client.get("/other")).status_code == 200
