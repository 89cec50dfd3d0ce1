-- title: Forks whose direction is inferred
-- kind: info
-- about: Threads linked only by the rows they share. The shared work is counted once, but may be credited to the
--   wrong one of the two.
-- fix: Nothing. Where it matters which came first, use the totals of the session.

select child_thread_id, parent_thread_id, kind, evidence, shared_rows
from fork_edges
where in_scope(child_thread_id) and ambiguous = 1
order by child_thread_id
