-- title: Reasoning's share of output
-- group: Spend
-- about: How much of each model's output went on reasoning, at each effort. The share is unknown where the agent
--   does not count reasoning apart from other output.
-- chart: circle x=reasoning_share:quantitative y=model:nominal color=reasoning_effort
-- columns: model text, reasoning_effort text, reasoning_share number, reasoning_tokens integer,
--   output_tokens integer, responses integer, missing_output_tokens integer

select
  used.model,
  used.reasoning_effort,
  1.0 * sum(used.reasoning_output_tokens)
    / nullif(sum(used.output_tokens) filter (where used.reasoning_output_tokens is not null), 0) as reasoning_share,
  sum(used.reasoning_output_tokens) as reasoning_tokens,
  sum(used.output_tokens) as output_tokens,
  sum(used.response_count) as responses,
  sum(used.missing_output_tokens) as missing_output_tokens
from usage_totals as used
join chosen using (thread_id)
where in_period(used.ts) and is_chosen(used)
group by 1, 2
order by 3 desc nulls last, 1, 2
