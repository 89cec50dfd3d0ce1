-- title: Threads with usage known only from a counter
-- kind: info
-- about: The share of responses in each thread that have no usage record of their own. A counter misses compactions
--   done by the server.
-- fix: Read their totals as a lower bound. Newer releases of Codex record every response.

select
  thread_id,
  sum(response_count) as responses,
  sum(response_count) filter (where basis = 'counter') as counter_responses,
  1.0 * sum(response_count) filter (where basis = 'counter') / sum(response_count) as counter_share
from usage_totals
where in_scope(thread_id)
group by thread_id
having count(*) filter (where basis = 'counter') > 0
order by 3 desc, 1
