-- title: Threads whose files have vanished
-- kind: info
-- about: Threads that the agent or a person has deleted since they were read. Their rows are kept.
-- fix: Back up this database: it may be the only copy.

select thread_id, title, runtime, project, updated_at
from threads
where in_scope(thread_id) and source_gone = 1
order by updated_at desc, thread_id
