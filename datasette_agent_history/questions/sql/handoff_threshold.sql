-- title: When to hand off to a fresh thread
-- group: Cache and context
-- about: A model of the context size beyond which a fresh thread costs less, at list prices, than reading the old context
--   again with every response. It weighs money only, not what a fresh thread forgets.
-- param: brief_tokens (integer, default 2000) The length of the brief that the old thread writes for the new.
-- param: reread_tokens (integer, default 20000) What the new thread must read again to catch up.
-- chart: circle x=threshold_tokens:quantitative y=role:nominal color=model
-- columns: role text, model text, threshold_tokens number, threads integer, startup_tokens number,
--   growth_tokens number, startup_usd number, handoff_usd number, unpriced_share number, pricing_version text

with measured as (
  select
    chosen.role,
    used.model,
    sum(responses) filter (where is_start) as starts,
    1.0 * sum(used.input_tokens) filter (where is_start)
      / nullif(sum(with_input) filter (where is_start), 0) as startup_tokens,
    sum(used.usd) filter (where is_start) / nullif(sum(priced) filter (where is_start), 0) as startup_usd,
    1.0 * sum(growth_tokens) / nullif(sum(with_growth), 0) as growth_tokens,
    1.0 * (sum(responses) - sum(priced)) / sum(responses) as unpriced_share
  from summed_steps() as used
  join chosen using (thread_id)
  where from_position is not null
  group by 1, 2
),
costed as (
  select
    measured.*,
    rates.cache_read / 1e6 as read_price,
    startup_usd
      + (:brief_tokens * rates.output + (:brief_tokens + :reread_tokens) * rates.cache_write) / 1e6 as handoff_usd
  from measured
  left join model_rates as rates on rates.model = measured.model
  where starts > 0
)
select
  role,
  model,
  round(
    startup_tokens + :brief_tokens + :reread_tokens + sqrt(2 * handoff_usd * growth_tokens / nullif(read_price, 0))
  ) as threshold_tokens,
  starts as threads,
  startup_tokens,
  growth_tokens,
  round(startup_usd, 8) as startup_usd,
  round(handoff_usd, 8) as handoff_usd,
  unpriced_share,
  pricing_version() as pricing_version
from costed
order by 4 desc, 1, 2
