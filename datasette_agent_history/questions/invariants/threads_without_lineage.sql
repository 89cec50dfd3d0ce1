-- title: Threads that belong to no session
-- kind: zero
-- about: Threads whose session is unset, or names a thread that does not exist.
-- fix: Run `agent-history sync --full`.

select thread_id, title, lineage_id
from threads
where in_scope(thread_id)
  and (lineage_depth is null or not exists (select 1 from threads as root where root.thread_id = threads.lineage_id))
order by thread_id
