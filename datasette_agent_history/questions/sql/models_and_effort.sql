-- title: Models and effort
-- group: Spend
-- about: Use and list-price dollars for each model and reasoning effort. A turn counts under the model of its last
--   response, and effort is unknown where the agent does not record it.
-- chart: bar x=usd:quantitative y=model:nominal color=reasoning_effort
-- columns: model text, reasoning_effort text, usd number, turns integer, responses integer,
--   input_tokens integer, output_tokens integer, cache_share number, unpriced_share number,
--   pricing_version text,
--   missing_usd number

with facts as (
  select
    thread_id, ts, model, reasoning_effort, 0 as turn_count, response_count, unpriced_responses, input_tokens,
    cached_input_tokens, output_tokens, usd, missing_usd, git_branch
  from usage_totals
  union all
  select
    thread_id, turns.started_at, turns.model, reasoning_effort, 1, 0, 0, null, null, null, null, null, threads.git_branch
  from turns
  join threads using (thread_id)
  where turns.origin <> 'copied-context' and turns.model is not null
)
select
  used.model,
  used.reasoning_effort,
  round(sum(used.usd), 8) as usd,
  sum(used.turn_count) as turns,
  sum(used.response_count) as responses,
  sum(used.input_tokens) as input_tokens,
  sum(used.output_tokens) as output_tokens,
  1.0 * sum(used.cached_input_tokens) / nullif(sum(used.input_tokens), 0) as cache_share,
  1.0 * sum(used.unpriced_responses) / nullif(sum(used.response_count), 0) as unpriced_share,
  pricing_version() as pricing_version,
  round(sum(used.missing_usd), 8) as missing_usd
from facts as used
join chosen using (thread_id)
where in_period(used.ts) and is_chosen(used)
group by 1, 2
order by 3 desc nulls last, 1, 2
