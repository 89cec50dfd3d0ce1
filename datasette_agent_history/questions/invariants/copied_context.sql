-- title: Threads that hold another's history
-- kind: info
-- about: Threads whose files repeat turns or responses of an ancestor. The copies are kept, but left out of totals
--   and search.
-- fix: Nothing. In your own SQL, sum `usage_events`, which leaves the copies out.

select
  thread_id,
  count(*) filter (where kind = 'turn') as copied_turns,
  count(*) filter (where kind = 'response') as copied_responses
from (
  select thread_id, 'turn' as kind from turns where in_scope(thread_id) and origin = 'copied-context'
  union all
  select thread_id, 'response' from responses where in_scope(thread_id) and origin = 'copied-context'
) as copies
group by thread_id
order by 3 desc, 1
