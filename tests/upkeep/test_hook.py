import json
import subprocess
import sys
import time

import pytest

from agent_history_ingest.machine.locking import write_lock
from agent_history_ingest.model import times
from datasette_agent_history.upkeep import hook
from datasette_agent_history.upkeep.jobs import log_file
from support import run

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell, modes and links")
THEIRS = {"model": "é", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}


@pytest.fixture
def settings(home):
    (home / ".claude").mkdir()
    return home / ".claude/settings.json"


def fire(command, event):
    done = subprocess.run(command, shell=True, input=event, capture_output=True, text=True, timeout=10)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@posix
def test_other_settings_the_mode_and_a_link_are_kept(home, settings):
    target, original = home / "dotfile.json", json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n"
    target.write_text(original, "utf-8")
    target.chmod(0o640)
    settings.symlink_to(target)
    run("hook", "install", "--db", home / "old.db")
    run("hook", "install")
    assert "already" in run("hook", "install").stdout
    hooks = json.loads(target.read_bytes())["hooks"]
    assert (len(hooks["Stop"]), len(hooks["SessionEnd"])) == (2, 1)
    assert "old.db" not in str(hooks)
    run("hook", "uninstall")
    assert target.read_text("utf-8") == original
    assert settings.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o640


def test_without_a_settings_file(settings):
    run("hook", "uninstall")
    assert not settings.exists()
    run("hook", "install")
    run("hook", "uninstall")
    assert json.loads(settings.read_bytes()) == {}


@pytest.mark.parametrize("content", [b"{,}", b"[]", b"\xff", b'{"hooks": []}', b'{"hooks": {"Stop": [1]}}'])
def test_a_file_that_cannot_be_parsed_is_left_alone(settings, content):
    settings.write_bytes(content)
    result = run("hook", "install")
    assert (result.exit_code, settings.read_bytes()) == (1, content)
    assert str(settings) in result.stderr


@posix
def test_the_hook_returns_at_once_and_syncs_when_the_lock_is_free(history):
    history.db = history.folder / "it's $a 5%.db"
    history.claude.session().prompt("One")
    history.sync()
    history.claude.session().prompt("Two")
    transcript = next(history.claude.save().glob("projects/*/*.jsonl"))
    with write_lock(history.db, "test"):
        fire(hook.shell_command(history.db), json.dumps({"transcript_path": str(transcript)}))
        time.sleep(5)
    deadline = time.monotonic() + 30
    while history.value("select count(*) from threads") < 2:
        assert time.monotonic() < deadline
        time.sleep(0.1)


@posix
def test_the_hook_is_silent_when_python_is_gone(home, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(home / "gone"))
    fire(hook.shell_command(home / "h.db"), "not JSON")


def test_a_failure_is_logged(history, settings, monkeypatch):
    monkeypatch.setattr(hook, "SETTLE_SECONDS", 0)
    monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(history.folder / "missing.yaml"))
    hook.run(b"[]", history.db)
    assert "missing.yaml" in log_file("hook").read_text()


@pytest.mark.parametrize(
    ("content", "age", "days"),
    [
        (None, 0, None),
        (None, 25, 30),
        ("{", 40, 30),
        ('{"cleanupPeriodDays": 3}', 0, 3),
        ('{"cleanupPeriodDays": 3.0}', 0, 3),
        ('{"cleanupPeriodDays": 0}', 0, 0),
        ('{"cleanupPeriodDays": 365}', 40, None),
    ],
)
def test_status_warns_before_cleanup_could_lose_history(history, content, age, days):
    history.claude.session().prompt("Hello")
    history.sync()
    if content:
        (history.folder / "claude/settings.json").write_text(content)
    history.rows("update provenance set synced_at = ?", times.days_ago(age))
    warnings = [each for each in history.json("status")["warnings"] if "cleanupPeriodDays" in each]
    assert [f"after {days} days" in each for each in warnings] == ([] if days is None else [True])
