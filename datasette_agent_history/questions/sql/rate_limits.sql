-- title: Rate limits
-- group: Spend
-- about: The peak use of each limit's two windows on each local day, the samples that found it reached, and the falls in
--   the credit balance, for each plan. They are the whole account's. Codex records them, and `agent-history statusline`
--   keeps those of Claude Code.
-- chart: line x=day y=primary_peak_share color=limit_id
-- columns: day text, limit_id text, primary_peak_share number, primary_window_ms integer,
--   secondary_peak_share number, secondary_window_ms integer, samples_at_limit integer, credits_used number,
--   plan text

with falls as (
  select
    thread_id, ts, limit_id, plan,
    lag(credit_balance, 1, credit_balance) over (
      partition by source_id, limit_id, plan order by ts, thread_id, sample_id
    ) - credit_balance as fall
  from token_counts
  where credit_balance is not null and origin <> 'copied-context'
),
samples as (
  select
    min(limit_id) as limit_id, min(plan) as plan, min(ts) as ts, max(primary_window_minutes) as primary_minutes,
    max(primary_used_percent) as primary_percent, max(secondary_window_minutes) as secondary_minutes,
    max(secondary_used_percent) as secondary_percent, count(limit_reached) as reached, cast(null as double) as fall
  from token_counts
  where origin <> 'copied-context' and is_of_chosen(thread_id) and in_period(ts)
    and (primary_used_percent is not null or secondary_used_percent is not null or limit_reached is not null)
  -- By quarter hour, limit and plan. SQLite sorts by one text faster than by several.
  group by
    coalesce(substr(ts, 1, 14) || (cast(substr(ts, 15, 2) as integer) / 15), '')
    || coalesce(limit_id, '') || ' ' || coalesce(plan, '')
  union all
  select
    runtime, null, ts, primary_window_minutes, primary_used_percent, secondary_window_minutes, secondary_used_percent,
    case when primary_used_percent >= 100 or secondary_used_percent >= 100 then 1 else 0 end, null
  from limit_samples join chosen using (thread_id)
  where in_period(ts)
  union all
  select limit_id, plan, ts, null, null, null, null, 0, case when fall > 0 then fall else 0 end
  from falls
  where is_of_chosen(thread_id) and in_period(ts)
)
select
  local_day(ts) as day,
  limit_id,
  max(primary_percent) / 100.0 as primary_peak_share,
  cast(max(primary_minutes) as bigint) * 60000 as primary_window_ms,
  max(secondary_percent) / 100.0 as secondary_peak_share,
  cast(max(secondary_minutes) as bigint) * 60000 as secondary_window_ms,
  sum(reached) as samples_at_limit,
  round(sum(fall), 6) as credits_used,
  plan
from samples
group by 1, 2, 9
order by 1 desc, 2, 9
