-- title: Cache share through a turn
-- group: Cache and context
-- about: The share of input read from the cache, by a response's place in its turn. Later places are pooled: each row
--   runs from `from_position` up to the next row's.
-- chart: line x=from_position y=cache_share color=runtime
-- columns: from_position integer, runtime text, cache_share number, responses integer,
--   mean_input_tokens number, mean_uncached_tokens number

select
  from_position,
  chosen.runtime,
  1.0 * sum(used.cached_input_tokens) / nullif(sum(used.input_tokens), 0) as cache_share,
  sum(responses) as responses,
  1.0 * sum(used.input_tokens) / nullif(sum(with_input), 0) as mean_input_tokens,
  1.0 * sum(uncached_tokens) / nullif(sum(with_uncached), 0) as mean_uncached_tokens
from summed_steps() as used
join chosen using (thread_id)
where from_position > 0
group by 1, 2
order by 1, 2
