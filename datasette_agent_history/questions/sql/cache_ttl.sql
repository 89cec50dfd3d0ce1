-- title: Five-minute or one-hour caching
-- group: Cache and context
-- about: A model of what input would have cost at list prices under each cache lifetime, from the real gaps between
--   responses; a positive saving favours one hour. Models with one cache price, such as OpenAI's, are left out.
-- chart: bar x=one_hour_saving_usd:quantitative y=role:nominal color=model
-- columns: role text, model text, one_hour_saving_usd number, five_minute_usd number, one_hour_usd number,
--   actual_usd number, responses integer, pauses integer, unpriced_share number, pricing_version text

-- Only after a pause of between five minutes and an hour do the two lifetimes read differently.
with pauses as (
  select
    chosen.role, used.model, count(*) as pauses, sum(used.cached_input_tokens) as lost,
    sum(
      case
        when used.previous_model <> used.model or used.previous_shape_id <> used.shape_id then 0
        when used.previous_input_tokens > used.input_tokens then 0
        when used.previous_input_tokens <= used.cached_input_tokens then 0
        when used.previous_input_tokens - used.cached_input_tokens > used.cache_write_input_tokens
          then used.cache_write_input_tokens
        else coalesce(used.previous_input_tokens - used.cached_input_tokens, 0)
      end
    ) as kept
  from usage_events as used
  join chosen using (thread_id)
  where used.gap_ms > 300000 and used.gap_ms <= 3600000 and in_period(used.ts) and is_chosen(used)
  group by 1, 2
),
totals as (
  select
    chosen.role, used.model, sum(used.response_count) as responses, sum(used.unpriced_responses) as unpriced,
    sum(used.input_tokens) as input_tokens, sum(used.cached_input_tokens) as cached,
    sum(used.cache_write_input_tokens) as written, coalesce(sum(used.cache_write_1h_input_tokens), 0) as written_1h
  from usage_totals as used
  join chosen using (thread_id)
  where in_period(used.ts) and is_chosen(used)
  group by 1, 2
),
costs as (
  select
    totals.role, totals.model, totals.responses, totals.unpriced, coalesce(pauses.pauses, 0) as pauses,
    (input_tokens - cached - written) * rates.input + cached * cache_read as common,
    (written - written_1h) * cache_write + written_1h * cache_write_1h as actual,
    written * cache_write + coalesce(lost, 0) * (cache_write - cache_read) as five_minutes,
    written * cache_write_1h - coalesce(kept, 0) * (cache_write_1h - cache_read) as one_hour
  from totals
  left join pauses on pauses.role = totals.role and pauses.model = totals.model
  left join model_rates as rates on rates.model = totals.model
  where cache_write_1h <> cache_write or (cache_write is null and written > 0)
)
select
  role,
  model,
  round((five_minutes - one_hour) / 1e6, 8) as one_hour_saving_usd,
  round((common + five_minutes) / 1e6, 8) as five_minute_usd,
  round((common + one_hour) / 1e6, 8) as one_hour_usd,
  round((common + actual) / 1e6, 8) as actual_usd,
  responses,
  pauses,
  1.0 * unpriced / responses as unpriced_share,
  pricing_version() as pricing_version
from costs
order by 6 desc nulls last, 1, 2
