-- title: Cost by branch
-- group: Spend
-- about: List-price dollars for each git branch of each project. A response counts under the branch that was checked
--   out when it was made, so one session can count under several.
-- chart: bar x=usd:quantitative y=branch:nominal color=project
-- columns: project text, branch text, source_group text, usd number, sessions integer, responses integer,
--   input_tokens integer, output_tokens integer, first_day text, last_day text, unpriced_share number,
--   missing_usd number, pricing_version text

select
  chosen.project,
  used.git_branch as branch,
  source_group() as source_group,
  round(sum(used.usd), 8) as usd,
  count(distinct chosen.lineage_id) as sessions,
  sum(used.response_count) as responses,
  sum(used.input_tokens) as input_tokens,
  sum(used.output_tokens) as output_tokens,
  min(local_day(used.ts)) as first_day,
  max(local_day(used.ts)) as last_day,
  1.0 * sum(used.unpriced_responses) / sum(used.response_count) as unpriced_share,
  round(sum(used.missing_usd), 8) as missing_usd,
  pricing_version() as pricing_version
from usage_totals as used
join chosen using (thread_id)
where in_period(used.ts) and is_chosen(used)
group by 1, 2, 3
order by 4 desc nulls last, 1, 2, 3
