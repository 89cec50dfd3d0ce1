-- title: Rhythm
-- group: Time and flow
-- about: The turns that a person started, by local weekday and hour. Thinking time runs from the end of the thread's
--   previous turn to the prompt; a longer gap than `idle_minutes` is a break instead.
-- param: idle_minutes (integer, default 30) The longest gap that counts as thinking.
-- chart: circle x=hour y=weekday:ordinal size=turns
-- columns: weekday text, hour integer, turns integer, median_thinking_ms integer, total_thinking_ms integer,
--   after_a_break integer

with in_order as (
  select
    turns.started_by, turns.started_at,
    lag(turns.ended_at) over (partition by thread_id order by turns.seq) as previous_end
  from turns
  join chosen using (thread_id)
  where turns.origin <> 'copied-context'
),
prompted as materialized (
  select
    local_weekday(started_at) as day_number,
    local_hour(started_at) as hour,
    ms_between(previous_end, started_at) as gap_ms
  from in_order
  where started_by = 'person' and started_at is not null and in_period(started_at)
),
thinking as (
  select *, case when gap_ms between 0 and :idle_minutes * 60000 then gap_ms end as thinking_ms
  from prompted
),
ranked as (
  select
    *,
    count(thinking_ms) over (partition by day_number, hour order by thinking_ms) as so_far,
    count(thinking_ms) over (partition by day_number, hour) as pauses
  from thinking
)
select
  day_number || ' ' || substr('MonTueWedThuFriSatSun', day_number * 3 - 2, 3) as weekday,
  hour,
  count(*) as turns,
  min(thinking_ms) filter (where so_far * 2 >= pauses) as median_thinking_ms,
  sum(thinking_ms) as total_thinking_ms,
  count(*) filter (where gap_ms > :idle_minutes * 60000) as after_a_break
from ranked
group by day_number, hour
order by day_number, hour
