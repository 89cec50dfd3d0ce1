-- title: Tool errors
-- group: Tools
-- about: Tool calls that failed, were denied or were aborted, for each local day. The class of a failure is guessed
--   from its output, and `item_id` leads to one example.
-- param: tool (text) Calls of this tool, such as Bash.
-- chart: bar x=day y=errors color=error_class
-- columns: day text, tool text, error_class text, errors integer, denials integer, threads integer,
--   item_id text

select
  local_day(ts) as day,
  tool,
  error_class,
  count(*) as errors,
  count(*) filter (where status = 'denied') as denials,
  count(distinct thread_id) as threads,
  min(item_id) as item_id
from items
cross join chosen using (thread_id)
where status <> 'ok' and status <> 'running' and lower(:tool) in ('', lower(tool))
  and items.origin <> 'copied-context' and in_period(ts)
group by 1, 2, 3
order by 1 desc, 4 desc, 2, 3
