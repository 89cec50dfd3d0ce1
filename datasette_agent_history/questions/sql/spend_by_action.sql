-- title: Spend by action
-- group: Spend
-- about: List-price dollars by what each response went on to do, for main threads and each type of sub-agent. A response
--   counts under its first tool call, or as talk if it made none; Codex reads files by running commands.
-- chart: bar x=usd:quantitative y=action:nominal color=role
-- columns: role text, action text, usd number, share_of_role number, responses integer, input_tokens integer,
--   output_tokens integer, unpriced_share number, pricing_version text, missing_usd number

select
  chosen.role,
  used.action,
  round(sum(used.usd), 8) as usd,
  sum(used.usd) / nullif(sum(sum(used.usd)) over (partition by chosen.role), 0) as share_of_role,
  sum(responses) as responses,
  sum(used.input_tokens) as input_tokens,
  sum(used.output_tokens) as output_tokens,
  1.0 * (sum(responses) - sum(priced)) / sum(responses) as unpriced_share,
  pricing_version() as pricing_version,
  round(sum(used.missing_usd), 8) as missing_usd
from summed_steps() as used
join chosen using (thread_id)
group by 1, 2
order by 3 desc nulls last, 1, 2
