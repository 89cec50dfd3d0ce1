"""What a history holds, where it came from and how fresh it is."""

import sqlite3
from collections.abc import Iterator

from agent_history_ingest.machine.database import setting

from ..base.records import Record, record, records
from ..base.uncounted import BILLED_RUNTIMES, with_uncounted

_TOTALS = f"""
    select
        count(*) as sessions, coalesce(sum(thread_count), 0) as threads, coalesce(sum(prompts), 0) as prompts,
        coalesce(sum(response_count), 0) as responses, coalesce(sum(tool_calls), 0) as tool_calls,
        sum(input_tokens) as input_tokens, sum(output_tokens) as output_tokens, sum(usd) as usd,
        coalesce(sum(unpriced_responses), 0) as unpriced_responses,
        sum(missing_output_tokens) as missing_output_tokens, sum(missing_usd) as missing_usd,
        count(*) filter (where input_tokens is null and usd > 0) as sessions_without_input,
        {BILLED_RUNTIMES.format("sessions")},
        min(started_at) as first_at, max(updated_at) as last_at
    from sessions
"""
_SOURCES = """
    select
        source_id, runtime, root, host_id, hostname, synced_at, problem,
        coalesce(threads, 0) as threads, coalesce(units, 0) as units, coalesce(gone, 0) as gone,
        coalesce(failed, 0) as failed, bytes, reason
    from provenance
    left join (select source_id, count(*) as threads from threads group by 1) using (source_id)
    left join (
        select
            source_id, count(*) as units, sum(state = 'gone') as gone, sum(state = 'failed') as failed,
            sum(size) as bytes, min(iif(state = 'failed', path || ': ' || reason, null)) as reason
        from ingest_ledger left join coverage using (source_id, path) group by 1
    ) using (source_id)
    order by runtime, root
"""


def totals(db: sqlite3.Connection) -> Record:
    unpriced = [
        model for (model,) in db.execute("select model from model_rates where priced_as is null order by 1")
    ]
    return with_uncounted(record(db, _TOTALS) or {}) | {
        "unpriced_models": unpriced,
        "pricing_version": setting(db, "pricing_version"),
    }


def sources(db: sqlite3.Connection) -> list[Record]:
    found = records(db, _SOURCES)
    for source in found:
        reason = source.pop("reason")
        source["problem"] = source["problem"] or reason
    return found


def last_sync(db: sqlite3.Connection) -> Record | None:
    return record(db, "select * from ingest_runs order by run_id desc limit 1")


def status(db: sqlite3.Connection) -> Record:
    return {"totals": totals(db), "last_sync": last_sync(db), "sources": sources(db)}


def problems(db: sqlite3.Connection) -> Record:
    """What can be said of the data's health without reading the facts."""
    sql = """
        select
            coalesce(sum(has_failed), 0) as failed_units,
            coalesce(sum(bad_lines) filter (where not has_failed), 0) as bad_lines,
            coalesce(sum(unknown_types <> '{}'), 0) as units_with_unknown_types,
            (select count(*) from provenance where problem is not null) as sources_with_problems
        from (
            select bad_lines, unknown_types,
                (source_id, path) in (select source_id, path from ingest_ledger where state = 'failed') as has_failed
            from coverage limit -1
        )
    """
    return record(db, sql) or {}


def unpriced_warning(totals: Record) -> Iterator[str]:
    if totals["unpriced_models"] and totals["unpriced_responses"]:
        yield (
            f"No price is known for {', '.join(totals['unpriced_models'])}, so the dollars leave that out. Run "
            "`agent-history prices update`, or give a rate under `prices:` in the config file."
        )


def source_warnings(sources: list[Record]) -> list[str]:
    return [f"{source['root']}: {source['problem']}." for source in sources if source["problem"]]
