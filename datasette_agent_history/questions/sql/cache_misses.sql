-- title: The costliest cache misses
-- group: Cache and context
-- about: Responses that read less than half of the context they could have from the cache, with the likely cause and the
--   list-price dollars paid over a hit. A changed request shape shows only where the agent records shapes.
-- param: min_tokens (integer, default 2000) The smallest rebuild to list.
-- param: limit (integer, default 50) How many misses.
-- chart: bar x=extra_usd:quantitative y=cause:nominal color=model
-- columns: thread_id text, title text, cause text, extra_usd number, rebuilt_tokens integer, gap_ms integer,
--   missed_at text, model text, unpriced_share number, pricing_version text

with candidates as (
  select
    used.*,
    case when previous_input_tokens < input_tokens then previous_input_tokens else input_tokens end as reusable,
    coalesce(cache_write_input_tokens, 0) as written,
    coalesce(cache_write_1h_input_tokens, 0) as written_1h
  from usage_events as used
  where 2 * cached_input_tokens < previous_input_tokens and 2 * cached_input_tokens < input_tokens
    and basis not in ('side_request', 'turn') and in_period(ts) and is_chosen(used)
    and thread_id in (select thread_id from chosen where may_have_spent(thread_id))
),
misses as materialized (
  select
    miss.thread_id, chosen.title, miss.response_id, miss.ts, miss.model, miss.previous_model, miss.shape_id,
    miss.previous_shape_id, miss.gap_ms, miss.action, miss.written_1h, miss.turn_id, miss.turn_position,
    miss.input_tokens, miss.previous_input_tokens,
    reusable - miss.cached_input_tokens as rebuilt_tokens,
    round((reusable - miss.cached_input_tokens) * (
      (
        (miss.input_tokens - miss.cached_input_tokens - written) * rates.input
        + (written - written_1h) * rates.cache_write + written_1h * rates.cache_write_1h
      ) / (miss.input_tokens - miss.cached_input_tokens) - rates.cache_read
    ) / 1e6, 8) as extra_usd
  from candidates as miss
  join chosen using (thread_id)
  left join model_rates as rates on rates.model = miss.model
  where reusable - miss.cached_input_tokens >= :min_tokens
  order by extra_usd desc nulls last, rebuilt_tokens desc, miss.thread_id, miss.response_id
  limit :limit
)
select
  thread_id,
  title,
  case
    when previous_model <> model then 'model switch'
    when coalesce(action, '') <> 'compact' and exists (
      select 1 from events
      where events.thread_id = misses.thread_id and events.kind = 'compaction'
        and ms_between(events.ts, misses.ts) between 0 and misses.gap_ms
    ) then 'compaction'
    when gap_ms > case when written_1h > 0 then 3600000 else 300000 end then 'idle gap'
    when previous_shape_id <> shape_id then 'request shape'
    when gap_ms > 300000 then 'idle gap'
    when 10 * input_tokens < 9 * previous_input_tokens then 'context trimmed'
    when exists (
      select 1 from items
      where items.turn_id = misses.turn_id and items.action = 'skill'
        and ms_between(items.ts, misses.ts) between 1 and misses.gap_ms
    ) then 'skill loaded'
    when turn_position = 1 then 'new prompt'
    else 'unknown'
  end as cause,
  extra_usd,
  rebuilt_tokens,
  gap_ms,
  ts as missed_at,
  model,
  case when extra_usd is null then 1.0 else 0.0 end as unpriced_share,
  pricing_version() as pricing_version
from misses
order by extra_usd desc nulls last, rebuilt_tokens desc, thread_id, response_id
