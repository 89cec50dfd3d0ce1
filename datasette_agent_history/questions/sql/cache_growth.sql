-- title: Cache share through a turn
-- group: Cache and context
-- about: The share of input read from the cache, by a response's place in its turn. Later places are pooled: each row
--   runs from `from_position` up to the next row's.
-- chart: line x=from_position y=cache_share color=runtime
-- columns: from_position integer, runtime text, cache_share number, responses integer,
--   mean_input_tokens number, mean_uncached_tokens number

select
  case
    when used.turn_position <= 5 then used.turn_position
    when used.turn_position <= 10 then 6
    when used.turn_position <= 20 then 11
    when used.turn_position <= 50 then 21
    else 51
  end as from_position,
  chosen.runtime,
  1.0 * sum(used.cached_input_tokens) / nullif(sum(used.input_tokens), 0) as cache_share,
  count(*) as responses,
  avg(used.input_tokens) as mean_input_tokens,
  avg(used.input_tokens - used.cached_input_tokens) as mean_uncached_tokens
from usage_events as used
join chosen using (thread_id)
where used.turn_position is not null and used.basis not in ('side_request', 'turn')
  and in_period(used.ts) and is_chosen(used)
group by 1, 2
order by 1, 2
