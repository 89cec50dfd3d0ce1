import json
import os
import plistlib
import shutil
import subprocess
import sys

import pytest

from agent_history_ingest.model.errors import HistoryError
from datasette_agent_history.upkeep import service
from datasette_agent_history.upkeep.launchd import Launchd
from datasette_agent_history.upkeep.systemd import Systemd
from support import run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")
ANALYZE = shutil.which("systemd-analyze")
STAND_IN = """#!/bin/sh
echo "$*" >> "$HOME/calls"
[ -e "$HOME/broken" ] && { echo "Failed to connect to bus" >&2; exit 1; }
[ "$1" = --user ] && shift
case "$*" in *digest*) up="$HOME/digest-up" ;; *) up="$HOME/watch-up" ;; esac
case "$1" in
  start|restart|bootstrap) touch "$up" ;;
  stop|disable|bootout) rm -f "$up" ;;
  is-active) [ -e "$up" ] && echo active || { echo inactive; exit 3; } ;;
  print) [ -e "$up" ] && echo "state = running" || exit 113 ;;
esac
"""
either = pytest.mark.parametrize("supervisor", [Systemd, Launchd], indirect=True)


@pytest.fixture(autouse=True)
def supervisor(request, home, monkeypatch):
    (home / "bin").mkdir()
    for name in ("systemctl", "launchctl"):
        (home / "bin" / name).write_text(STAND_IN)
        (home / "bin" / name).chmod(0o700)
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(service, "this_supervisor", chosen := getattr(request, "param", Systemd))
    monkeypatch.chdir(home)
    (home / "config.yaml").write_text("notify: cat")
    return chosen()


def install(*more):
    return run("service", "install", "--config", "config.yaml", *more)


def status():
    return json.loads(run("service", "status", "--json").stdout)


@either
def test_from_install_to_uninstall(home):
    assert "not installed" in run("service", "start").stderr
    assert install("--db", "h.db", "--weekly-digest").exit_code == 0
    found = status()
    assert (found["running"], found["database"]) == (True, str(home / "h.db"))
    assert {(home / path).stat().st_mode & 0o777 for path in found["files"] + found["logs"]} == {0o600}
    assert run("service", "stop", "--db", "other.db").exit_code == 2
    run("service", "stop")
    assert (status()["watch"], status()["digest"]) == ("stopped", "stopped")
    run("service", "start")
    assert status()["running"]
    install()
    assert status()["digest"] is None
    run("service", "uninstall")
    assert not any((home / path).exists() for path in [*found["files"], "watch-up", "digest-up"])
    assert run("service", "uninstall").exit_code == 0


@pytest.mark.parametrize("python", ["py 50%", "it's $py"])
def test_units_quote_odd_paths(home, supervisor, monkeypatch, python):
    (home / python).symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(home / python))
    monkeypatch.setenv("CODEX_HOME", "a $b %h")
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "log %z"))
    monkeypatch.setenv("AGENT_HISTORY_TOKEN", "hunter2")
    install("--db", '100%h ${HOME} "q" \\.db', "--weekly-digest")
    unit = supervisor.paths("watch")[0].read_text()
    assert f'"watch" "--db" "{home}/100%%h $${{HOME}} \\"q\\" \\\\.db"\n' in unit
    assert f'Environment="CODEX_HOME={home}/a $b %%h"\n' in unit
    assert f'Environment="AGENT_HISTORY_CONFIG={home}/config.yaml"\n' in unit
    assert "hunter2" not in unit
    if not ANALYZE:
        pytest.skip("systemd-analyze is not installed")
    done = subprocess.run([ANALYZE, "verify", *status()["files"]], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "agent-history" not in done.stderr


@pytest.mark.parametrize("supervisor", [Launchd], indirect=True)
def test_property_lists(home, supervisor):
    install("--db", "<a> & $b%.db", "--weekly-digest")
    watch, digest = (plistlib.loads(supervisor.paths(part)[0].read_bytes()) for part in ("watch", "digest"))
    assert watch["ProgramArguments"][3:] == ["watch", "--db", f"{home}/<a> & $b%.db"]
    assert digest["ProgramArguments"][3:5] == ["digest", "--send"]
    assert digest["StartCalendarInterval"] == {"Weekday": 1, "Hour": 9, "Minute": 0}


def test_a_refused_install_writes_nothing(home, supervisor):
    assert install("--db", "a\nExecStartPre=b").exit_code == 2
    assert "notify" in run("service", "install", "--weekly-digest").stderr
    (home / "broken").touch()
    assert "Failed to connect to bus" in install().stderr
    assert not supervisor.paths("watch")[0].exists()


@either
def test_reindex_reads_the_services_sources_and_always_resumes(home, history, monkeypatch):
    history.claude.session().prompt("Hello")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(history.claude.save()))
    install("--db", history.db)
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    (home / "calls").unlink()
    assert run("service", "reindex").exit_code == 0
    assert history.value("select count(*) from threads") == 1
    assert {"stop", "bootout"} & set((home / "calls").read_text().split())
    (home / "config.yaml").write_text("nonsense: 1")
    assert run("service", "reindex").exit_code == 2
    assert status()["running"]


@either
def test_pushes_get_their_credentials_from_one_private_file(home, history, supervisor, monkeypatch):
    given = {
        "motherduck_token": "md-hunter2",
        "AWS_SECRET_ACCESS_KEY": "aws-hunter2",
        "AWS_CONFIG_FILE": "aws",
    }
    seen = []
    monkeypatch.setattr(os, "environ", os.environ | given)
    (home / "config.yaml").write_text("push: ['md:team', 's3://bucket/history']")
    installed = install("--db", history.db)
    (kept,) = [path for path in home.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]

    assert "hunter2" not in installed.output and str(kept) in installed.output
    assert kept not in supervisor.paths("watch") and kept.stat().st_mode & 0o777 == 0o600

    def push(*_):
        seen.append({name: os.environ.get(name) for name in given})
        raise HistoryError("Not sent.")

    job = supervisor.parse(supervisor.paths("watch")[0].read_bytes())
    monkeypatch.setattr(os, "environ", job.environment | {"HOME": str(home)})
    monkeypatch.setattr("datasette_agent_history.warehouse.pushing.push", push)
    history.run("push")
    assert seen == [given | {"AWS_CONFIG_FILE": str(home / "aws")}] * 2

    run("service", "uninstall")
    assert not kept.exists()


def test_credentials_that_no_target_needs_are_not_kept(home, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    for config, is_kept in (("push: ['s3://bucket/history']", True), ("push: [team.duckdb]", False)):
        (home / "config.yaml").write_text(config)
        install()
        assert any(b"hunter2" in path.read_bytes() for path in home.rglob("*") if path.is_file()) == is_kept
