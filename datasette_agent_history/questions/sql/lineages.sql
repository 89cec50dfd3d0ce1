-- title: The costliest sessions
-- group: Spend
-- about: List-price dollars for each session: a first thread with all its sub-agents, forks and continuations. Only usage that passes
--   the filters counts, and threads, depth and span describe the threads that had such usage.
-- param: limit (integer) How many sessions. Default: all.
-- chart: circle x=usd:quantitative y=title:nominal
-- columns: lineage_id text, title text, usd number, threads integer, depth integer, span_ms integer,
--   input_tokens integer, output_tokens integer, unpriced_share number, pricing_version text,
--   missing_usd number

with spent as (
  select
    chosen.lineage_id,
    round(sum(used.usd), 8) as usd,
    round(sum(used.missing_usd), 8) as missing_usd,
    count(distinct used.thread_id) as threads,
    max(chosen.lineage_depth) as depth,
    min(chosen.started_at) as started_at,
    max(chosen.updated_at) as updated_at,
    sum(used.input_tokens) as input_tokens,
    sum(used.output_tokens) as output_tokens,
    1.0 * sum(used.unpriced_responses) / sum(used.response_count) as unpriced_share
  from usage_totals as used
  join chosen using (thread_id)
  where in_period(used.ts) and is_chosen(used)
  group by 1
)
select
  spent.lineage_id,
  root.title,
  spent.usd,
  spent.threads,
  spent.depth,
  ms_between(spent.started_at, spent.updated_at) as span_ms,
  spent.input_tokens,
  spent.output_tokens,
  spent.unpriced_share,
  pricing_version() as pricing_version,
  spent.missing_usd
from spent
left join threads as root on root.thread_id = spent.lineage_id
order by 3 desc nulls last, 1
limit coalesce(:limit, 1000000000)
