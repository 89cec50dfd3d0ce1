-- title: Threads in which nothing happened
-- kind: info
-- about: Threads with no turn, prompt or response of their own, such as a fork that was never used.
-- fix: Nothing, unless you remember work there: then see whether its file is damaged.

select thread_id, title, runtime, relation, started_at
from threads
where in_scope(thread_id) and turn_count = 0 and prompts = 0 and response_count = 0
order by thread_id
