"""Comparing a history, synced from one recording alone, with the bill in that recording's expected.json."""

import json
import sqlite3
from contextlib import closing

TOKENS = (
    "input_tokens",
    "cached_input_tokens",
    "cache_write_input_tokens",
    "cache_write_1h_input_tokens",
    "output_tokens",
    "reasoning_output_tokens",
)
# expected.json keeps requests that have no assistant line out of its totals.
USAGE = f"""
    select count(*) as responses, {", ".join(f"coalesce(sum({c}), 0) as {c}" for c in TOKENS)}
    from usage_events
    where basis <> 'side_request' and (:thread is null or thread_id = :thread)
"""
THREAD = """
    select parent_thread_id as parent, relation, prompts as human_prompts, tool_calls, tool_errors
    from threads where thread_id = :thread
"""
# Some recordings spell two of the columns differently.
SPELLINGS = {"cache_write_tokens": "cache_write_input_tokens", "reasoning_tokens": "reasoning_output_tokens"}


def _mismatches(label, want, got):
    want = {SPELLINGS.get(key, key): value for key, value in want.items()}
    for key, value in got.items():
        if key in want and want[key] != value:
            yield f"{label}: {key} is {value!r}, expected {want[key]!r}"


def departures(history, expected_file):
    """A line for each figure that differs."""
    with closing(sqlite3.connect(history.db)) as db:
        db.row_factory = sqlite3.Row
        return list(_departures(db, json.loads(expected_file.read_bytes())))


def _departures(db, expected):
    def one(sql, thread):
        return dict(db.execute(sql, {"thread": thread}).fetchone() or {})

    yield from _mismatches("totals", expected["totals"], one(USAGE, None))
    if "threads" not in expected:
        return
    known = {thread["id"] for thread in expected["threads"]}
    for (thread_id,) in db.execute("select thread_id from threads").fetchall():
        if thread_id not in known:
            yield f"{thread_id}: a thread that the recording does not have"
    for thread in expected["threads"]:
        label, row = f"{thread['id']} ({thread['scenario']})", one(THREAD, thread["id"])
        if not row:
            yield f"{label}: missing"
            continue
        want = thread | {"tool_errors": thread["tool_errors"] + thread.get("tool_aborts", 0)}
        yield from _mismatches(label, want, row | one(USAGE, thread["id"]))
