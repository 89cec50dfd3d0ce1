-- title: Plan value
-- group: Spend
-- about: Each billing month's usage at list prices, against what the plan costs. A month that the period touches is
--   counted whole.
-- chart: line x=billing_month y=value_share color=runtime
-- columns: runtime text, billing_month text, first_day text, renews_on text, state text, usd number, plan_usd number,
--   saving_usd number, value_share number, unpriced_share number, pricing_version text, missing_usd number

with recursive plans as (
  select runtime, plan_usd(runtime) as plan_usd, billing_day(runtime) as billing_day
  from (select distinct runtime from chosen) as agents
  where plan_usd(runtime) is not null
),
present as (select minutes_ago(0) as ts),
moments as (
  select
    chosen.runtime, local_day(used.ts) as day, case when in_period(used.ts) then 1 else 0 end as is_wanted, used.usd,
    used.missing_usd, used.response_count, used.unpriced_responses
  from usage_totals as used join chosen using (thread_id) cross join present
  where chosen.runtime in (select runtime from plans) and is_chosen(used) and used.ts <= present.ts
  union all
  select runtime, local_day(ts), case when in_period(ts) then 1 else 0 end, 0, null, 0, 0 from plans cross join present
),
-- A month's number counts from January of the year 0.
days as (
  select
    runtime, day, cast(substr(day, 1, 4) as integer) * 12 + cast(substr(day, 6, 2) as integer) - 1 as month,
    max(is_wanted) as is_wanted, sum(usd) as usd, sum(missing_usd) as missing_usd,
    sum(response_count) as responses, sum(unpriced_responses) as unpriced
  from moments group by 1, 2
),
months (month, last_month) as (
  select min(month) - 1, max(month) + 1 from days
  union all
  select month + 1, last_month from months where month < last_month and month < 2100 * 12
),
lengths as (
  select month, case
    when month % 12 = 1 then case when month / 12 % 4 = 0 then 29 else 28 end
    when month % 12 in (3, 5, 8, 10) then 30
    else 31
  end as length
  from months
),
-- A month without the billing day is billed on its last.
renewals as (
  select runtime, plan_usd, month, printf(
    '%04d-%02d-%02d', month / 12, month % 12 + 1, case when billing_day < length then billing_day else length end
  ) as day
  from plans cross join lengths
),
billed as (
  select this.runtime, this.plan_usd, this.day as first_day, next.day as renews_on
  from renewals as this join renewals as next on next.runtime = this.runtime and next.month = this.month + 1
),
wanted as (select runtime, min(day) as first_day, max(day) as last_day from days where is_wanted = 1 group by 1),
totals as (
  select
    billed.runtime, billed.first_day, renews_on, plan_usd, coalesce(sum(usd), 0.0) as usd,
    1.0 * sum(unpriced) / nullif(sum(responses), 0) as unpriced_share, sum(missing_usd) as missing_usd
  from billed
  join wanted on wanted.runtime = billed.runtime and renews_on > wanted.first_day and billed.first_day <= last_day
  left join days on days.runtime = billed.runtime and day >= billed.first_day and day < renews_on
  group by 1, 2, 3, 4
)
select
  runtime,
  substr(first_day, 1, 7) as billing_month,
  first_day,
  renews_on,
  case when renews_on > local_day(ts) then 'so far' else 'ended' end as state,
  round(usd, 8) as usd,
  plan_usd,
  round(usd - plan_usd, 8) as saving_usd,
  round(usd / nullif(plan_usd, 0), 8) as value_share,
  unpriced_share,
  pricing_version() as pricing_version,
  round(missing_usd, 8) as missing_usd
from totals cross join present
order by 2 desc, 1
