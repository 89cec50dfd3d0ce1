-- title: Gaps and leftovers in the search index
-- kind: zero
-- about: Items and titles that search cannot find, and index entries for what should not be found.
-- fix: Run `agent-history sync --full`. If the rows remain, report a bug.

-- The index keeps no text, but its docsize table has one row for each entry.
select
  case when entry.id is null then 'item not indexed' else 'copy or context indexed' end as problem,
  items.thread_id, items.item_id, items.id as entry_id
from items left join items_fts_docsize as entry on entry.id = items.id
where in_scope(items.thread_id)
  and (items.origin <> 'copied-context' and items.kind <> 'context') = (entry.id is null)
union all
-- An entry without its item is in no thread, so only a check of everything looks for one.
select 'entry without an item', null, null, entry.id
from (select 1 where in_scope(null)) as everything cross join items_fts_docsize as entry
where entry.id not in (select id from items)
union all
select
  case when entry.id is null then 'word forms not indexed' else 'word forms indexed needlessly' end,
  items.thread_id, items.item_id, items.id
from items left join prose_fts_docsize as entry on entry.id = items.id
where in_scope(items.thread_id)
  and (
    items.origin <> 'copied-context' and items.kind in ('prompt', 'brief', 'message', 'unknown', 'reasoning')
  ) = (entry.id is null)
union all
select 'word forms without an item', null, null, entry.id
from (select 1 where in_scope(null)) as everything cross join prose_fts_docsize as entry
where entry.id not in (select id from items)
union all
select 'title not indexed', thread_id, null, null
from (
  select thread_id, title from threads where in_scope(thread_id) and title <> ''
  except select thread_id, title from titles_fts where in_scope(thread_id)
) as absent
union all
select 'outdated title indexed', thread_id, null, null
from (
  select thread_id, title from titles_fts where in_scope(thread_id)
  except select thread_id, title from threads where in_scope(thread_id)
) as outdated
order by 1, 2, 3, 4
