import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from agent_history_ingest.machine import limit_spool
from agent_history_ingest.machine.companions import with_journals
from given.spending import spend
from given.status_lines import status_input
from support import History, run

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
FIVE_HOURS, WEEK = (23.4, "2026-03-08T18:10Z"), (61, "2026-03-11T20:00Z")
SAMPLES = "select thread_id, ts, primary_used_percent, secondary_resets_at from limit_samples order by 1, 2"


def spool(history):
    return limit_spool.of_database(history.db) / limit_spool.FILE


def worked(history, at, output):
    """A million output tokens cost $15."""
    session = history.claude.session(at=at)
    session.prompt(f"Work from {at}")
    spend(session, output)
    return session


@pytest.fixture
def new_york(monkeypatch):
    monkeypatch.setenv("TZ", "America/New_York")
    time.tzset()
    yield
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()


@posix
def test_today_starts_at_midnight_on_the_day_that_the_clocks_change(history, show, new_york):
    worked(history, "2026-03-08T04:30:00Z", 1_000_000)  # 23:30 the day before.
    worked(history, "2026-03-08T05:30:00Z", 200_000)
    session = worked(history, "2026-03-08T15:00:00Z", 100_000)
    history.sync()

    # The history has $3.00 and $1.50 for today, and this session has spent $0.50 since.
    assert show(history, "2026-03-08T16:00Z", session.id, FIVE_HOURS, WEEK, total_cost_usd=2) == (
        "$2.00 session · $5.00 today · 5h 23% (resets in 2h 10m) · week 61% (resets in 3d 4h)"
    )
    # A resumed session may count from nothing again, and a window that has reset is not shown.
    assert show(history, "2026-03-08T19:00Z", session.id, FIVE_HOURS, total_cost_usd=0) == (
        "$1.50 session · $4.50 today"
    )


def test_an_old_sync_is_owned_up_to_and_yesterdays_spend_is_not_todays(history, show):
    worked(history, "2026-03-07T09:00:00Z", 0)
    history.sync()
    history.rows("update provenance set synced_at = '2026-03-07T10:00:00.000Z'")

    def line(hours):
        return show(
            history, "2026-03-08T16:00Z", "new", total_cost_usd=2, total_duration_ms=hours * 3_600_000
        )

    assert line(1) == "$2.00 session · $2.00 today (synced 1d 6h ago)"
    assert line(17) == "$2.00 session · $0.00 today (synced 1d 6h ago)"


@pytest.mark.parametrize(
    "given",
    [
        *(b"", b"{", b"[]", b"null", b"\xff\xfe\x00", b'{"a":' * 20_000, b'{"cost": 3, "rate_limits": []}'),
        b'{"session_id": 7, "cost": {"total_cost_usd": NaN}, "rate_limits": {"five_hour": null}}',
        b'{"session_id": "a", "rate_limits": {"five_hour": {"used_percentage": "9"}, "seven_day": {"resets_at": 1}}}',
        b'{"session_id": "\\ud800", "cost": {"total_cost_usd": true}, "rate_limits": {"five_hour": {}}}',
    ],
    ids=range(10),
)
def test_missing_or_malformed_input_gives_a_line_and_no_sample(history, given):
    result = history.run("statusline", input=given)
    is_object = not given or given.endswith(b"}")
    line = "No cost or limits yet" if is_object else "The status input is not a JSON object."

    assert (result.exit_code, result.output) == (0, f"{line}\n")
    assert list(history.folder.iterdir()) == []


def test_a_locked_or_damaged_history_and_a_spool_that_cannot_be_written(history):
    given = status_input("a", (5, "2099-01-01T00:00Z"), total_cost_usd=1)
    spool(history).parent.touch()
    with closing(sqlite3.connect(history.db)) as db:
        db.execute("begin exclusive")
        locked = json.loads(history.run("statusline", "--json", input=given).stdout)
    history.db.write_bytes(b"not a database" * 100)

    assert locked["line"].startswith("$1.00 session · 5h 5% ")
    assert "not kept" in locked["warnings"][0] and "locked" in locked["warnings"][1]
    assert history.run("statusline", input=given).stdout.startswith("$1.00 session · 5h 5% ")


def test_the_plain_command_imports_little_and_outlives_a_bad_config_file(tmp_path):
    (config := tmp_path / "config.yaml").write_text("db: [")
    command = [sys.executable, "-X", "importtime", "-m", "datasette_agent_history", "statusline"]
    given, environment = (
        status_input("a", total_cost_usd=1),
        os.environ | {"AGENT_HISTORY_CONFIG": str(config)},
    )
    for flags, costly in ((["--db", tmp_path / "h.db"], {"yaml", "dataclasses"}), ([], set())):
        done = subprocess.run(
            [*command, *flags], input=given, capture_output=True, text=True, env=environment
        )
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

        assert (done.returncode, done.stdout) == (0, "$1.00 session\n")
        assert not imported & {"click", "msgspec", *costly}


def test_only_news_is_kept_and_the_file_is_bounded(history, show, monkeypatch):
    for minute, api_ms in ((10, 900), (11, 900), (12, 1800), (40, 1800)):
        show(history, f"2026-03-08T16:{minute}Z", "a", FIVE_HOURS, total_api_duration_ms=api_ms)
    history.sync({"claude": history.folder})
    assert [ts[11:16] for ts in history.column("select ts from limit_samples")] == ["16:10", "16:12"]

    monkeypatch.setattr(limit_spool, "MOST_BYTES", 1000)
    for minute in range(10, 30):
        show(history, f"2026-03-08T17:{minute}Z", "a", FIVE_HOURS, total_api_duration_ms=minute)
        assert spool(history).stat().st_size < 1200
    spool(history).write_bytes(spool(history).read_bytes() + b'{"session_id": "a", "time')
    show(history, "2026-03-08T17:45Z", "a", FIVE_HOURS)
    assert history.sync({"claude": history.folder}).bad_lines == 1
    kept = [ts[11:16] for ts in history.column("select ts from limit_samples order by 1")]
    assert kept[:2] + kept[-2:] == ["16:10", "16:12", "17:29", "17:45"]


def test_samples_are_rebuilt_merged_pushed_published_and_forgotten(laptop, desktop, show, tmp_path):
    kept, private = (worked(laptop, f"2026-03-08T{hour}:00:00Z", 1000) for hour in (14, 15))
    for session in (kept, private):
        show(laptop, "2026-03-08T16:00Z", session.id, FIVE_HOURS, WEEK)
    laptop.sync()
    both = sorted(
        (each.id, "2026-03-08T16:00:00.000Z", 23.4, "2026-03-11T20:00:00.000Z") for each in (kept, private)
    )
    one = [row for row in both if row[0] == kept.id]
    assert laptop.rows(SAMPLES) == both
    assert [(row["limit_id"], row["secondary_peak_share"]) for row in laptop.ask("rate_limits")] == [
        ("claude", 0.61)
    ]

    desktop.merge(laptop)
    desktop.sync({"claude": desktop.folder}, full=True)
    assert desktop.rows(SAMPLES) == both
    laptop.json("push", tmp_path / "team.duckdb")
    pushed = laptop.json("sql", SAMPLES, "--from", tmp_path / "team.duckdb")["results"]
    assert [tuple(row.values()) for row in pushed] == both

    laptop.json("forget", private.id, "--yes")
    assert laptop.rows(SAMPLES) == one
    assert private.id not in spool(laptop).read_text()
    laptop.json("publish", (copy := History(tmp_path / "copy")).folder)
    assert copy.rows(SAMPLES) == one and copy.json("check")["ok"]

    for path in (spool(laptop), *with_journals(laptop.db), tmp_path / "laptop/history-forgotten.jsonl"):
        path.unlink(missing_ok=True)
    laptop.sync({"codex": laptop.folder}, full=True)
    assert laptop.rows(SAMPLES) == one
    assert laptop.failed_checks() == []


@posix
def test_a_status_line_that_was_there_is_shown_above_and_comes_back(home):
    theirs = {
        "type": "command",
        "command": """echo "it's $(wc -c | tr -d ' ') in ${PWD##*/}" # 'é""",
        "padding": 2,
    }
    original = json.dumps({"model": "opus", "statusLine": theirs}, indent=2, ensure_ascii=False) + "\n"
    (settings := home / "settings.json").write_text(original, "utf-8")
    run("statusline", "--install", "--claude", home, "--db", home / "old.db")
    run("statusline", "--install", "--claude", home)
    assert "already" in run("statusline", "--install", "--claude", home).stdout
    entry = json.loads(settings.read_bytes())["statusLine"]
    given = '{"cost": {"total_cost_usd": 3}}'
    done = subprocess.run(entry["command"], shell=True, input=given, capture_output=True, text=True, cwd=home)

    assert (done.returncode, done.stdout) == (0, f"it's 31 in {home.name}\n$3.00 session\n")
    assert entry["padding"] == 2 and "old.db" not in entry["command"]
    run("statusline", "--uninstall", "--claude", home)
    assert "is not in" in run("statusline", "--uninstall", "--claude", home).stdout
    assert settings.read_text("utf-8") == original


def test_installing_alone_and_refusing_what_is_not_understood(home):
    settings = home / ".claude/settings.json"
    run("statusline", "--install")
    run("statusline", "--uninstall")
    assert settings.read_text() == "{}\n"

    settings.write_text('{"statusLine": "date"}')
    refused = run("statusline", "--install")
    assert refused.exit_code == 1 and "`statusLine` must be like" in refused.stderr
    assert settings.read_text() == '{"statusLine": "date"}'


def test_an_excluded_sessions_samples_stay_out(history, show, tmp_path):
    (config := tmp_path / "config.yaml").write_text("exclude: [/work/private]")
    (session := history.claude.session(cwd="/work/private")).prompt("Hello")
    show(history, "2026-03-08T16:00Z", session.id, FIVE_HOURS)
    history.sync(config=config)

    assert history.rows(SAMPLES) == []


@pytest.mark.parametrize("flag", ["--install", "--uninstall"])
@pytest.mark.parametrize(
    "command", ["agent-history statusline", "date; python -m datasette_agent_history statusline --db a.db"]
)
def test_a_command_of_ones_own_that_runs_ours_is_neither_doubled_nor_lost(home, flag, command):
    (settings := home / "settings.json").write_text(text := json.dumps({"statusLine": {"command": command}}))

    assert "a command of your own" in run("statusline", flag, "--claude", home).stderr
    assert settings.read_text() == text


def test_only_a_limit_that_is_reached_reads_as_full(history, show):
    line = show(history, "2026-03-08T16:00Z", "a", (99.6, FIVE_HOURS[1]), (100, WEEK[1]))

    assert "5h 99% " in line and "week 100% " in line
