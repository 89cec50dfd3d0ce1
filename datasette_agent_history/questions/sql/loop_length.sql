-- title: Loop length
-- group: Time and flow
-- about: Ended turns by how many responses they took, and how many of them were interrupted. The length is unknown
--   for a turn that called tools but has no recorded usage.
-- chart: bar x=responses_from y=turns color=runtime
-- columns: responses_from integer, responses_to integer, runtime text, turns integer, runtime_share number,
--   interrupted integer, interrupted_share number, responses integer

with bands (responses_from, responses_to) as (
  values (0, 0), (1, 1), (2, 2), (3, 4), (5, 9), (10, 19), (20, 49), (50, 99), (100, null)
),
loops as (
  select
    chosen.runtime, turns.status,
    case when turns.response_count > 0 or turns.tool_calls = 0 then turns.response_count end as responses
  from turns
  join chosen using (thread_id)
  where turns.status <> 'running' and turns.origin <> 'copied-context' and in_period(turns.started_at)
)
select
  responses_from,
  responses_to,
  runtime,
  count(*) as turns,
  1.0 * count(*) / sum(count(*)) over (partition by runtime) as runtime_share,
  count(*) filter (where status = 'interrupted') as interrupted,
  1.0 * count(*) filter (where status = 'interrupted') / count(*) as interrupted_share,
  sum(responses) as responses
from loops
left join bands on responses between responses_from and coalesce(responses_to, responses)
group by 1, 2, 3
order by 1 nulls last, 3
