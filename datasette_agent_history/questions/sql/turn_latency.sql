-- title: Turn latency
-- group: Time and flow
-- about: Each ended turn's wall time, time to first token and time in tools. Claude Code does not record the first
--   token, and calls that run side by side can add up to more than the wall time.
-- param: order (slowest|latest, default slowest) Which turns come first.
-- param: limit (integer, default 100) How many turns.
-- chart: circle x=started_at:temporal y=wall_ms color=runtime
-- columns: wall_ms integer, first_token_ms integer, tool_ms integer, tool_calls integer, status text,
--   started_at text, runtime text, thread_id text, title text, turn_id text

select
  turns.duration_ms as wall_ms,
  turns.first_token_ms,
  case when turns.tool_calls = 0 then 0 else turns.tool_ms end as tool_ms,
  turns.tool_calls,
  turns.status,
  turns.started_at,
  chosen.runtime,
  thread_id,
  chosen.title,
  turns.turn_id
from turns
join chosen using (thread_id)
where turns.status <> 'running' and turns.origin <> 'copied-context' and in_period(turns.started_at)
order by case when :order = 'slowest' then turns.duration_ms end desc, turns.started_at desc, turns.turn_id
limit :limit
