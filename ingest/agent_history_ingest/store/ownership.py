"""Telling a row's producer from its copies, so that each is billed, counted and found once."""

import sqlite3
from collections.abc import Iterable, Sequence

from . import search_index
from .statements import choose, column, run
from .tables import USAGE_COLUMNS

_USAGE = ", ".join(USAGE_COLUMNS)
# A copy can hold the only whole figures, and an original a placeholder.
_SHARE_FULLEST_USAGE = f"""
    update main.responses as own set ({_USAGE}) = (
        select {_USAGE} from main.responses where copy_key = own.copy_key
        order by output_tokens desc, input_tokens desc, thread_id limit 1
    )
    where thread_id in (select thread_id from sharing) and exists (
        select 1 from main.responses where copy_key = own.copy_key
        and (coalesce(output_tokens, -1), coalesce(input_tokens, -1))
            > (coalesce(own.output_tokens, -1), coalesce(own.input_tokens, -1))
    )
"""
# A response without a key is told for a copy by its turn, and a damaged file may put it into another turn. Its id
# alone would not do either: a relay or a reader may give two responses the same one.
_SAME_RESPONSE = "partition by lineage_id, response_id, responses.input_tokens, responses.output_tokens"
_REPEATING = f"""
    select thread_id from (
        select thread_id, count(*) over same as holders, count(copy_key) over same as keys
        from main.threads cross join main.responses using (thread_id)
        where lineage_id in (
            select lineage_id from main.threads where thread_id in chosen group by 1
            having count(*) > 1 and max(
                exists (select 1 from main.responses where thread_id = threads.thread_id and copy_key is null)
            )
        )
        window same as ({_SAME_RESPONSE})
    )
    where holders > 1 and keys < holders
"""
_MARK_REPEATED = f"""
    update main.responses set origin = 'copied-context' where rowid in (
        select row from (
            select responses.rowid as row, row_number() over same as holder,
                count(copy_key) over same < count(*) over same as lacks_key
            from sharing cross join main.threads using (thread_id) cross join main.responses using (thread_id)
            window same as ({_SAME_RESPONSE} order by rank)
        )
        where holder > 1 and lacks_key
    )
"""
# A response read from a running counter has no id but its turn's and the counter's totals. Copies are written as
# the fork opens, which tells them from its own responses that reach the same totals as the parent's.
_COUNTED = "substr(response_id, length(rtrim(response_id, '0123456789+')) + 1), input_tokens, output_tokens"
_INHERITED = f"""
    with forks as materialized (
        select own.thread_id, parent.thread_id as parent_id, (
            select strftime('%Y-%m-%dT%H:%M:%fZ', min(opened_at), '+1 second') from main.sightings
            where thread_id = own.thread_id
        ) as copied_by
        from main.lineage_claims as claim
        cross join main.threads as own using (thread_id)
        cross join main.threads as parent on parent.thread_id = claim.parent_thread_id
        where claim.thread_id in chosen and kind = 'fork' and parent.lineage_depth < own.lineage_depth
    )
    select responses.rowid as row, thread_id from forks cross join main.responses using (thread_id)
    where basis = 'counter' and ts < copied_by and (parent_id, {_COUNTED}) in (
        select thread_id, {_COUNTED} from main.responses
        where thread_id in (select parent_id from forks) and basis = 'counter'
    )
"""


def repeating_responses(db: sqlite3.Connection, thread_ids: Iterable[str]) -> set[str]:
    """The threads, in the lineages of these, that hold a response which another holds too without a key."""
    choose(db, thread_ids)
    return column(db, _REPEATING) | column(db, f"select thread_id from ({_INHERITED})")


def assign(db: sqlite3.Connection, in_order: Sequence[str], indexed_up_to: int) -> set[str]:
    """Give each shared row to the first of these threads that holds it, and mark the others' as copies."""
    if not in_order:
        return set()
    db.execute(
        "create temp table if not exists sharing (thread_id text primary key, rank integer, origin text)"
    )
    db.execute("delete from sharing")
    db.executemany(
        "insert into sharing select thread_id, ?, origin from threads where thread_id = ?",
        list(enumerate(in_order)),
    )
    db.execute(_SHARE_FULLEST_USAGE)
    run(db, "owners")
    db.execute(_MARK_REPEATED)
    choose(db, in_order)
    db.execute(
        f"update main.responses set origin = 'copied-context' where rowid in (select row from ({_INHERITED}))"
    )
    indexed = f"id in (select id from changing) and id <= {indexed_up_to:d}"
    search_index.remove_stored(db, indexed)
    db.execute("update main.items set origin = changing.origin from changing where changing.id = items.id")
    search_index.add_stored(db, indexed)
    db.execute(
        """
        update main.file_touches set origin = items.origin from main.items
        where file_touches.thread_id in (select thread_id from sharing)
            and items.item_id = file_touches.item_id and items.origin <> file_touches.origin
        """
    )
    return set(in_order)
