-- title: Round trips
-- group: Time and flow
-- about: Sub-agents spawned on each local day, and the further messages that their parents sent them. Many follow-ups
--   suggest briefs that left something out; they are counted in the sub-agent's transcript, so it must be there.
-- chart: bar x=day y=spawned color=runtime
-- columns: day text, runtime text, spawned integer, follow_ups integer, agents_followed_up integer,
--   parents integer, longest_exchange integer

with briefs as (
  select
    thread_id, chosen.parent_thread_id, chosen.runtime, ts,
    row_number() over (partition by thread_id order by seq) as nth
  from items
  join chosen using (thread_id)
  where chosen.role <> 'main' and kind = 'brief' and items.origin <> 'copied-context'
)
select
  local_day(ts) as day,
  runtime,
  count(*) filter (where nth = 1) as spawned,
  count(*) filter (where nth > 1) as follow_ups,
  count(distinct thread_id) filter (where nth > 1) as agents_followed_up,
  count(distinct parent_thread_id) as parents,
  max(nth) - 1 as longest_exchange
from briefs
where in_period(ts)
group by 1, 2
order by 1 desc, 2
