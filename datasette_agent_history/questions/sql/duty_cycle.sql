-- title: Duty cycle
-- group: Time and flow
-- about: How each thread's elapsed time divides into active work within turns, pauses of up to 30 minutes between
--   turns, and idle time, which is every longer gap. Sub-agents run within their parent's time, so they are
--   listed only when a role is asked for.
-- param: limit (integer, default 100) How many threads, the most active first.
-- chart: circle x=started_at:temporal y=active_share size=active_ms
-- columns: thread_id text, title text, active_ms integer, elapsed_ms integer, active_share number,
--   pause_ms integer, idle_ms integer, turns integer, project text, started_at text

with in_order as (
  select
    thread_id, turns.started_at, turns.ended_at, turns.active_ms,
    lag(turns.ended_at) over (partition by thread_id order by turns.seq) as previous_end
  from turns
  join chosen using (thread_id)
  where (chosen.role = 'main' or :role <> '') and turns.origin <> 'copied-context' and in_period(turns.started_at)
),
spans as (
  select
    thread_id,
    count(*) as turns,
    min(started_at) as first_at,
    max(ended_at) as last_at,
    sum(active_ms) as worked_ms,
    coalesce(
      sum(ms_between(previous_end, started_at)) filter (
        where ms_between(previous_end, started_at) between 0 and 1800000
      ),
      0
    ) as pause_ms
  from in_order
  group by thread_id
)
select
  thread_id,
  chosen.title,
  worked_ms as active_ms,
  ms_between(first_at, last_at) as elapsed_ms,
  1.0 * worked_ms / nullif(ms_between(first_at, last_at), 0) as active_share,
  pause_ms,
  max(ms_between(first_at, last_at) - worked_ms - pause_ms, 0) as idle_ms,
  turns,
  chosen.project,
  first_at as started_at
from spans
join chosen using (thread_id)
where worked_ms is not null
order by worked_ms desc, thread_id
limit :limit
