"""What the status line says. It runs after every response, so this imports little, never waits and never raises."""

import json
import os
import sys
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from agent_history_ingest.machine import limit_spool
from agent_history_ingest.machine.database import connect_read_only
from agent_history_ingest.machine.sqlite_support import sqlite_problem
from agent_history_ingest.model import times

from ..base.formatting import in_minutes, money
from ..base.records import Record

_WINDOWS = {"five_hour": "5h", "seven_day": "week"}
_LONGEST_ID, _MOST_INPUT_BYTES = 200, 4 * 1024**2
_NOT_UNDERSTOOD = "The status input is not a JSON object."
_STALE_MS = 3_600_000
_OF_SESSION = """
    with recursive own (thread_id) as (
        select ? union select threads.thread_id from own
        join threads on parent_thread_id = own.thread_id and relation = 'subagent'
    )
    select sum(usd), max(updated_at) from own join threads using (thread_id)
"""
_TODAY = "select total(usd) from usage_totals where ts >= ?"


def print_line(named: str | None = None) -> None:
    database = None
    with suppress(Exception):  # With a config file that is wrong, the line still has what Claude Code sent.
        if named:
            database = Path(named).expanduser()
        else:
            from agent_history_ingest.machine.config import load_config

            database = load_config().database()
    line = sqlite_problem() or figures(database, standard_input())["line"]
    with suppress(OSError):  # Claude Code stops listening when it has newer figures.
        os.write(1, f"{line}\n".encode())


def standard_input() -> bytes:
    with suppress(OSError):
        if sys.stdin and not sys.stdin.isatty():
            return sys.stdin.buffer.read(_MOST_INPUT_BYTES)
    return b""


def figures(database: Path | None, shown: bytes) -> Record:
    """Also keeps the limits. `shown` is what Claude Code sent, of which any part may be missing or wrong."""
    warnings: list[str] = []
    try:
        given = json.loads(shown) if shown.strip() else {}
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        warnings.append(_NOT_UNDERSTOOD)
    session_id, cost = _part(given, "session_id"), _part(given, "cost")
    if not (isinstance(session_id, str) and session_id.isprintable() and len(session_id) <= _LONGEST_ID):
        session_id = ""
    limits = _open_limits(_part(given, "rate_limits"))
    found: Record = {"session_usd": _number(cost, "total_cost_usd"), "today_usd": None, "synced_at": None}
    if database and session_id and limits:
        try:
            folder = limit_spool.of_database(database)
            limit_spool.keep(folder, session_id, limits, _number(cost, "total_api_duration_ms"))
        except (OSError, RuntimeError) as error:
            warnings.append(f"The limits were not kept: {error}.")
    if database:
        try:
            found |= _costs(database, session_id, found["session_usd"], _number(cost, "total_duration_ms"))
        except Exception as error:
            warnings.append(f"The history was not read: {str(error).rstrip('.')}.")
    windows = [
        {
            "window": name,
            "used_share": each["used_percentage"] / 100,
            "resets_at": times.from_epoch_ms(1000 * (each["resets_at"] or -1)),
        }
        for name, each in limits.items()
    ]
    found |= {"limits": windows, "warnings": warnings}
    return {"line": _line(found)} | found


def _now() -> datetime:
    """By the local clock and with no fixed offset, which midnight may not share."""
    return datetime.fromtimestamp(datetime.fromisoformat(times.now()).timestamp())


def _part(value: object, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _number(value: object, name: str) -> float | None:
    number = _part(value, name)
    return number if type(number) in (int, float) and 0 <= number < 1e15 else None


def _open_limits(given: object) -> dict[str, Record]:
    """An idle session may still be shown a window that has reset, whose figure is no longer true."""
    limits = {}
    for name in _WINDOWS:
        used, resets_at = (_number(_part(given, name), key) for key in ("used_percentage", "resets_at"))
        if used is not None and (not resets_at or resets_at > _now().timestamp()):
            limits[name] = {"used_percentage": round(used, 2), "resets_at": resets_at}
    return limits


def _costs(database: Path, session_id: str, live_usd: float | None, age_ms: float | None) -> Record:
    """The history's figures, with what this session has spent since the last sync."""
    start_of_day = _now().replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    midnight = times.stamp(start_of_day)
    with closing(connect_read_only(database, wait=0)) as db:
        stored_usd, updated_at = db.execute(_OF_SESSION, [session_id]).fetchone()
        (today_usd,) = db.execute(_TODAY, [midnight]).fetchone()
        (synced_at,) = db.execute("select max(synced_at) from provenance").fetchone()
    unsynced_usd = max((live_usd or 0) - (stored_usd or 0), 0)
    began_today = age_ms is not None and _now().timestamp() - age_ms / 1000 >= start_of_day.timestamp()
    # Otherwise some of it may be yesterday's.
    if began_today or max(updated_at or "", synced_at or "") >= midnight:
        today_usd += unsynced_usd
    known = [usd for usd in (live_usd, stored_usd) if usd is not None]
    return {"session_usd": max(known, default=None), "today_usd": round(today_usd, 8), "synced_at": synced_at}


def _line(found: Record) -> str:
    parts, now = [], times.now()
    if found["session_usd"] is not None:
        parts.append(f"{money(found['session_usd'])} session")
    if found["today_usd"] is not None:
        age_ms = times.ms_between(found["synced_at"], now) or 0
        stale = f" (synced {in_minutes(age_ms)} ago)" if age_ms > _STALE_MS else ""
        parts.append(f"{money(found['today_usd'])} today{stale}")
    for each in found["limits"]:
        left_ms = times.ms_between(now, each["resets_at"])
        reset = f" (resets in {in_minutes(left_ms)})" if left_ms else ""
        # Only a limit that is reached reads 100%.
        used = 0.99 if 0.99 < each["used_share"] < 1 else each["used_share"]
        parts.append(f"{_WINDOWS[each['window']]} {used:.0%}{reset}")
    parts += [_NOT_UNDERSTOOD] * (_NOT_UNDERSTOOD in found["warnings"])
    return " · ".join(parts) or "No cost or limits yet"
