-- title: Threads whose parent was never seen
-- kind: info
-- about: Forks, continuations and sub-agents that name a parent which is not in this file.
-- fix: If the parent's file exists elsewhere, sync that folder too.

select child_thread_id, parent_thread_id as missing_parent, kind, evidence
from fork_edges
where in_scope(child_thread_id) and parent_thread_id not in (select thread_id from threads)
order by child_thread_id
