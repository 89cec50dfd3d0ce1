"""Sums that questions would otherwise work out from every call or response, which is slow in a large history.

They are stored only for threads with many rows. Questions add the same sums of the other threads, and of
those that their period cuts through, so an answer never depends on what is stored.
"""

import sqlite3
from typing import NamedTuple

# Of fewer rows, the sums would be nearly as many.
_MANY = 20
_SPAN = "case when count(ts) = count(*) then min(ts) end as first_at, max(ts) as last_at"


class Sums(NamedTuple):
    table: str
    counted_by: str
    """The column of `threads` that says whether a thread has many rows."""
    select: str
    """Format it with a condition on the rows, which are called `used`."""


CALLS = Sums(
    "call_totals",
    "tool_calls",
    f"""
    select
        thread_id, tool, mcp_server, skill, action, command_program, {_SPAN},
        count(*) as calls, count(command) as commands,
        count(command) - count(distinct command || ' ' || coalesce(turn_id, item_id)) as repeats,
        count(*) filter (where status <> 'running') as finished,
        count(*) filter (where status in ('failed', 'denied', 'aborted')) as errors,
        sum(output_truncated) as truncated, sum(duration_ms) as total_ms, group_concat(duration_ms) as durations
    from items as used
    where kind = 'tool_call' and origin <> 'copied-context' and {{}}
    group by thread_id, tool, mcp_server, skill, action, command_program, command is null
    """,
)
COMMANDS = Sums(
    "command_totals",
    "tool_calls",
    f"""
    select
        thread_id, turn_id, status, exit_code, {_SPAN}, count(*) as commands,
        count(reported_duration_ms) as with_reported_duration,
        count(*) filter (where reported_duration_ms = 0) as zero_duration
    from items as used
    where command is not null and origin <> 'copied-context' and {{}}
    group by turn_id, thread_id, status, exit_code
    """,
)
STEPS = Sums(
    "step_totals",
    "response_count",
    f"""
    select
        thread_id, model, git_branch, action, previous_input_tokens is null as is_start,
        case
            when basis in ('side_request', 'turn') then null
            when turn_position <= 5 then turn_position
            when turn_position <= 10 then 6
            when turn_position <= 20 then 11
            when turn_position <= 50 then 21
            when turn_position > 50 then 51
            else 0
        end as from_position,
        {_SPAN}, count(*) as responses, count(usd) as priced, sum(usd) as usd, sum(missing_usd) as missing_usd,
        sum(input_tokens) as input_tokens, sum(cached_input_tokens) as cached_input_tokens,
        sum(output_tokens) as output_tokens, count(input_tokens) as with_input,
        sum(input_tokens - cached_input_tokens) as uncached_tokens,
        count(input_tokens - cached_input_tokens) as with_uncached,
        sum(input_tokens - previous_input_tokens) filter (where input_tokens >= previous_input_tokens) as growth_tokens,
        count(*) filter (where input_tokens >= previous_input_tokens) as with_growth
    from usage_events as used
    where {{}}
    group by 1, 2, 3, 4, 5, 6
    """,
)


def store(db: sqlite3.Connection) -> None:
    """For the threads in `temp.chosen`, whose own totals are up to date."""
    for table, counted_by, select in (CALLS, COMMANDS, STEPS):
        large = f"select thread_id from threads where thread_id in chosen and {counted_by} >= {_MANY}"
        db.execute(f"delete from {table} where thread_id in chosen")
        db.execute(f"insert into {table} {select.format(f'thread_id in ({large})')}")
