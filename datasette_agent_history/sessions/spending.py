"""The sessions that a period and its filters hold, and what each cost within them.

The overview and the list both count from here, so that they cannot disagree.
"""

from collections.abc import Collection, Iterable

from ..base.records import Record

# A cost, and what shows that it is too low.
COST_FIGURES = (
    "usd",
    "output_tokens",
    "missing_usd",
    "missing_output_tokens",
    "unpriced_responses",
    "sessions_without_input",
)
LACKS_INPUT = "case when chosen.input_tokens is null and used.usd > 0 then chosen.lineage_id end"
SUMS = """
    sum(used.usd) as usd, sum(used.input_tokens) as input_tokens, sum(used.output_tokens) as output_tokens,
    1.0 * sum(used.cached_input_tokens) / nullif(sum(used.input_tokens), 0) as cache_share,
    sum(used.missing_output_tokens) as missing_output_tokens, sum(used.missing_usd) as missing_usd,
    count(distinct {}) as sessions_without_input, coalesce(sum(used.unpriced_responses), 0) as unpriced_responses
"""
USED = "usage_totals as used join chosen using (thread_id) where in_period(used.ts) and is_chosen(used)"
SPENT = f"{SUMS.format(LACKS_INPUT)} from {USED}\n"
# A condition on `chosen`. A thread that lay idle throughout a period is no part of it. Only a response says when
# a model or a branch was in use, unless the thread has none.
WORKED = """(
    (chosen.response_count = 0 or is_any_usage()) and (
        in_period(chosen.started_at) or in_period(chosen.updated_at) or exists (
            select 1 from turns
            where turns.thread_id = chosen.thread_id and turns.origin <> 'copied-context'
                and in_period(turns.started_at)
        )
    )
    or chosen.thread_id in (select thread_id from usage_totals as used where in_period(used.ts) and is_chosen(used))
)"""


def known_sum(figures: Iterable[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return round(sum(known), 10) if known else None


def cost_of_all(rows: Collection[Record]) -> Record:
    return {name: known_sum(row[name] for row in rows) for name in COST_FIGURES}
