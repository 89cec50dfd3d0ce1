"""What could have been saved, and where. docs/advice.md gives the method, and why no dollar is claimed twice."""

import sqlite3
from collections.abc import Iterator, Mapping

from ..questions.answers import ask
from ..questions.macros import expand
from ..questions.registry import built_in
from .replay import Replay, Saving

_DEAR_SUBAGENTS = """
    with cheapest as (
        select runtime, rates.*, min(rates.input) from usage_totals as used
        join threads using (thread_id) join model_rates as rates on rates.model = used.model
        where rates.input > 0 group by runtime
    )
    select thread_id, used.model, cheapest.model, sum(used.usd - (
        used.input_tokens * input + used.output_tokens * output
        + coalesce(used.cached_input_tokens, 0) * (cache_read - input)
        + coalesce(used.cache_write_input_tokens, 0) * (cache_write - input)
        + coalesce(used.cache_write_1h_input_tokens, 0) * (cache_write_1h - cache_write)
    ) / 1e6) as saved
    from chosen join cheapest using (runtime) join usage_totals as used using (thread_id)
    where chosen.relation = 'subagent' and used.model <> cheapest.model and in_period(used.ts) and is_chosen(used)
        and chosen.tool_calls > 0 and may_have_spent(chosen.thread_id) and not exists (
            select 1 from items where items.thread_id = chosen.thread_id and items.origin <> 'copied-context'
                and items.action in ('edit', 'delegate', 'mcp')
        )
    group by 1, 2 having saved > 0
"""


def savings(db: sqlite3.Connection, filters: Mapping[str, str]) -> Iterator[Saving]:
    subagents = db.execute(expand(_DEAR_SUBAGENTS), filters).fetchall()
    for thread_id, dear, cheap, usd in subagents:
        yield Saving("dear_subagents", thread_id, usd, f"{dear} instead of {cheap}")
    claimed = {thread_id for thread_id, *_ in subagents}
    for miss in ask(db, built_in()["cache_misses"], {**filters, "limit": 10**9}).records:
        if miss["cause"] == "idle gap" and miss["extra_usd"] and miss["thread_id"] not in claimed:
            yield Saving("expired_caches", miss["thread_id"], miss["extra_usd"])
    yield from Replay(db, filters).savings(claimed)
