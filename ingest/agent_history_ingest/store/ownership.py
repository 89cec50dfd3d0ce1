"""Telling a row's producer from its copies, so that each is billed, counted and found once."""

import sqlite3
from collections.abc import Iterable, Sequence

from . import search_index
from .statements import choose, column
from .tables import USAGE_COLUMNS, facts

_TEMPORARY = {
    "sharing": "(thread_id text primary key, rank integer, origin text)",
    "owners": "(copy_key text primary key, thread_id text) without rowid",
    "copied_turns": "(turn_id text primary key) without rowid",
    "changing": "(row integer primary key, thread_id text, origin text)",
}
# A copy can hold the only whole figures, and an original a placeholder.
_SHARE_FULLEST_USAGE = f"""
    with fullest as materialized (
        select * from main.responses where rowid in (
            select (
                select rowid from main.responses where copy_key = held.copy_key
                order by output_tokens desc, input_tokens desc, thread_id limit 1
            )
            from sharing cross join main.responses as held using (thread_id)
            where copy_key is not null group by copy_key
            having min(coalesce(output_tokens, -1)) < max(output_tokens)
                or min(coalesce(input_tokens, -1)) < max(input_tokens)
        )
    )
    update main.responses set {", ".join(f"{name} = fullest.{name}" for name in USAGE_COLUMNS)}
    from fullest where responses.copy_key = fullest.copy_key
        and (coalesce(responses.output_tokens, -1), coalesce(responses.input_tokens, -1))
            < (coalesce(fullest.output_tokens, -1), coalesce(fullest.input_tokens, -1))
    returning thread_id
"""
_FIND_OWNERS = """
    insert or ignore into owners select copy_key, ?1 from ({}) where copy_key is not null
""".format(
    " union all ".join(
        f"select copy_key from main.{table} where thread_id = ?1" for table in facts("copy_key")
    )
)
_HAS_KEYLESS = "select 1 from sharing cross join main.responses using (thread_id) where copy_key is null"
# A response without a key is known by its place in its turn, so one that a cut original lacks is still billed.
_PLACE = "(select copy_key from main.turns where turn_id = own.turn_id) || ' ' || turn_position"
_FIND_PLACES = f"""
    insert or ignore into owners select {_PLACE}, thread_id from main.responses as own where thread_id = ?
"""
# A successor that answers an inherited prompt has made that turn its own.
_FIND_COPIED_TURNS = """
    insert into copied_turns
    select turn_id from sharing cross join main.turns using (thread_id) cross join owners using (copy_key)
    where owners.thread_id <> turns.thread_id
    except
    select turn_id from sharing cross join main.responses using (thread_id) cross join owners using (copy_key)
    where owners.thread_id = +responses.thread_id
"""
_IN_COPIED_TURN = "turn_id in copied_turns"
_HAS_OTHER_OWNER = "(select owners.thread_id <> own.thread_id from owners where owners.copy_key = {})"
_BY_KEY = f"coalesce({_HAS_OTHER_OWNER.format('own.copy_key')}, {_IN_COPIED_TURN})"
_IS_COPY = {
    "turns": _IN_COPIED_TURN,
    "responses": f"coalesce({_HAS_OTHER_OWNER.format(f'coalesce(own.copy_key, {_PLACE})')}, {_IN_COPIED_TURN})",
    "events": _BY_KEY,
    "git_refs": _HAS_OTHER_OWNER.format("own.copy_key"),
    "items": _BY_KEY,
    "file_touches": "(select origin = 'copied-context' from main.items where item_id = own.item_id)",
}
_FIND_CHANGING = """
    insert into changing
    select own.rowid, thread_id, iif({1}, 'copied-context', sharing.origin) as settled
    from sharing cross join main.{0} as own using (thread_id) where own.origin <> settled
"""
_SETTLE_COUNTERS = f"""
    update main.token_counts set origin = iif({_IN_COPIED_TURN}, 'copied-context', ?2)
    where thread_id = ?1 and origin <> iif({_IN_COPIED_TURN}, 'copied-context', ?2)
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
_REPEATED = f"""
    select row from (
        select responses.rowid as row, responses.origin, row_number() over same as holder,
            count(copy_key) over same < count(*) over same as lacks_key
        from sharing cross join main.threads using (thread_id) cross join main.responses using (thread_id)
        where response_id in (
            select response_id from sharing cross join main.responses using (thread_id)
            where responses.origin <> 'copied-context'
        )
        window same as ({_SAME_RESPONSE} order by rank)
    )
    where holder > 1 and lacks_key and origin <> 'copied-context'
"""
# A response read from a running counter has no id but its turn's and the counter's totals. Copies are written as
# the fork opens, which tells them from its own responses that reach the same totals as the parent's.
COPIED_BY = "strftime('%Y-%m-%dT%H:%M:%fZ', opened_at, '+1 second')"
_COUNTED = "substr(response_id, length(rtrim(response_id, '0123456789+')) + 1), input_tokens, output_tokens"
_INHERITED = f"""
    with early as materialized (
        select responses.rowid as row, thread_id, response_id, input_tokens, output_tokens
        from (
            select thread_id, min({COPIED_BY}) as copied_by
            from main.sightings where thread_id in chosen
                and exists (select 1 from main.lineage_claims where thread_id = sightings.thread_id and kind = 'fork')
            group by 1
        )
        cross join main.responses using (thread_id)
        where basis = 'counter' and ts < copied_by and {{}}
    ),
    forks as materialized (
        select own.thread_id, parent.thread_id as parent_id
        from main.lineage_claims as claim
        cross join main.threads as own using (thread_id)
        cross join main.threads as parent on parent.thread_id = claim.parent_thread_id
        where claim.thread_id in (select thread_id from early)
            and kind = 'fork' and parent.lineage_depth < own.lineage_depth
    )
    select row, thread_id from forks cross join early using (thread_id)
    where (parent_id, {_COUNTED}) in (
        select thread_id, {_COUNTED} from main.responses
        where thread_id in (select parent_id from forks) and basis = 'counter'
    )
"""


def repeating_responses(db: sqlite3.Connection, thread_ids: Iterable[str]) -> set[str]:
    """The threads, in the lineages of these, that hold a response which another holds too without a key."""
    choose(db, thread_ids)
    return column(db, _REPEATING) | column(db, f"select thread_id from ({_INHERITED.format('true')})")


def assign(db: sqlite3.Connection, in_order: Sequence[str], indexed_up_to: int) -> set[str]:
    """Give each shared row to the first of these threads that holds it, and mark the others' as copies.

    Returns the threads in which a row changed.
    """
    if not in_order:
        return set()
    for name, declaration in _TEMPORARY.items():
        db.execute(f"create temp table if not exists {name} {declaration}")
        db.execute(f"delete from {name}")
    db.executemany(
        "insert into sharing select thread_id, ?, origin from threads where thread_id = ?",
        list(enumerate(in_order)),
    )
    changed = column(db, _SHARE_FULLEST_USAGE)
    has_keyless = db.execute(_HAS_KEYLESS).fetchone()
    for sql in (_FIND_OWNERS, _FIND_PLACES) if has_keyless else (_FIND_OWNERS,):
        db.executemany(sql, [(thread_id,) for thread_id in in_order])
    db.execute(_FIND_COPIED_TURNS)
    db.executemany(_SETTLE_COUNTERS, db.execute("select thread_id, origin from sharing").fetchall())
    for table, is_copy in _IS_COPY.items():
        db.execute("delete from changing")
        db.execute(_FIND_CHANGING.format(table, is_copy))
        changed |= column(db, "select distinct thread_id from changing")
        _change_origins(db, table, indexed_up_to)
    if has_keyless:
        choose(db, in_order)
        marking = (
            "update main.responses set origin = 'copied-context' where rowid in ({}) returning thread_id"
        )
        changed |= column(db, marking.format(_REPEATED))
        inherited = _INHERITED.format("origin <> 'copied-context'")
        changed |= column(db, marking.format(f"select row from ({inherited})"))
    return changed


def _change_origins(db: sqlite3.Connection, table: str, indexed_up_to: int) -> None:
    indexed = f"items.rowid in (select row from changing) and +id <= {indexed_up_to:d}"
    if table == "items":
        search_index.remove_stored(db, indexed)
    db.execute(
        f"update main.{table} set origin = (select origin from changing where row = {table}.rowid) "
        "where rowid in (select row from changing)"
    )
    if table == "items":
        search_index.add_stored(db, indexed)
