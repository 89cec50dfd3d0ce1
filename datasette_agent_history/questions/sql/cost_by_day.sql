-- title: Cost by day
-- group: Spend
-- about: Tokens and list-price dollars for each local day. The usage is counted from a record of
--   the response, from a running counter, or from a side request such as a compaction.
-- chart: bar x=day y=usd color=runtime
-- columns: day text, runtime text, basis text, source_group text, responses integer, input_tokens integer,
--   cached_input_tokens integer, cache_write_input_tokens integer, output_tokens integer, usd number,
--   unpriced_share number, pricing_version text, missing_usd number

select
  local_day(used.ts) as day,
  chosen.runtime,
  used.basis,
  source_group() as source_group,
  sum(used.response_count) as responses,
  sum(used.input_tokens) as input_tokens,
  sum(used.cached_input_tokens) as cached_input_tokens,
  sum(used.cache_write_input_tokens) as cache_write_input_tokens,
  sum(used.output_tokens) as output_tokens,
  round(sum(used.usd), 8) as usd,
  1.0 * sum(used.unpriced_responses) / sum(used.response_count) as unpriced_share,
  pricing_version() as pricing_version,
  round(sum(used.missing_usd), 8) as missing_usd
from usage_totals as used
join chosen using (thread_id)
where in_period(used.ts) and is_chosen(used)
group by 1, 2, 3, 4
order by 1 desc, 2, 3, 4
