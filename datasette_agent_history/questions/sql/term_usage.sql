-- title: Where a term is used
-- group: The data itself
-- about: How many items and threads match a term in each project, in dialogue and in the commands, input and output
--   of tool calls. An item counts once, however often it has the term.
-- param: term (text, default error) A word or phrase, written as for search.
-- chart: bar x=matches:quantitative y=project:nominal color=place
-- columns: project text, place text, matches integer, threads integer, first_at text, last_at text

with matched as materialized (
  select
    items.thread_id, case when items.kind = 'tool_call' then 'tool text' else 'dialogue' end as place,
    count(*) as matches, min(items.ts) as first_at, max(items.ts) as last_at
  -- A contentless index gives nothing back but its rowid, which is items.id.
  from items_fts cross join items
  where items_fts match as_search(:term)
    and items.id = items_fts.rowid
    and items.kind in ('prompt', 'brief', 'message', 'unknown', 'tool_call')
    and items.origin <> 'copied-context'
    and in_period(items.ts)
  group by items.thread_id || (items.kind = 'tool_call')
)
select
  chosen.project,
  matched.place,
  sum(matches) as matches,
  count(*) as threads,
  min(first_at) as first_at,
  max(last_at) as last_at
from matched
join chosen using (thread_id)
group by 1, 2
order by 3 desc, 1, 2
