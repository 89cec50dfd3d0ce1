-- title: Tool calls without a result
-- kind: info
-- about: Calls that are still running, or whose agent stopped before it wrote the result.
-- fix: Sync again once the agent has finished. An old one needs nothing.

select item_id, thread_id, ts as called_at, tool, command
from items
-- SQLite uses a partial index only when its condition is spelled out.
where in_scope(thread_id) and status <> 'ok' and status = 'running' and origin <> 'copied-context'
order by ts desc, item_id
