-- title: Where a term is used
-- group: The data itself
-- about: How many items and threads match a term in each project, in dialogue and in the commands, input and output
--   of tool calls. An item counts once, however often it has the term.
-- param: term (text, default error) A word or phrase, written as for search.
-- chart: bar x=matches:quantitative y=project:nominal color=place
-- columns: project text, place text, matches integer, threads integer, first_at text, last_at text

with matched as materialized (
  select items.thread_id, items.ts, case when items.kind = 'tool_call' then 'tool text' else 'dialogue' end as place
  -- A contentless index gives nothing back but its rowid, which is items.id.
  from items_fts cross join items
  where items_fts match as_search(:term)
    and items.id = items_fts.rowid
    and items.kind in ('prompt', 'brief', 'message', 'unknown', 'tool_call')
    and items.origin <> 'copied-context'
    and in_period(items.ts)
)
select
  chosen.project,
  matched.place,
  count(*) as matches,
  count(distinct matched.thread_id) as threads,
  min(matched.ts) as first_at,
  max(matched.ts) as last_at
from matched
join chosen using (thread_id)
group by 1, 2
order by 3 desc, 1, 2
