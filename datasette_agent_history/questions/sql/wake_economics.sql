-- title: What starts a turn
-- group: Spend
-- about: Turns by what started them (a person, a parent, a finished task, a hook), with their responses and list-price
--   dollars. A turn counts whole in the period in which it started.
-- chart: bar x=usd:quantitative y=started_by:nominal color=runtime
-- columns: started_by text, runtime text, usd number, turns integer, responses integer,
--   responses_per_turn number, usd_per_turn number, input_tokens integer, unpriced_share number,
--   pricing_version text

select
  used.started_by,
  chosen.runtime,
  round(sum(used.usd), 8) as usd,
  count(*) as turns,
  sum(used.response_count) as responses,
  1.0 * sum(used.response_count) / count(*) as responses_per_turn,
  round(avg(used.usd), 8) as usd_per_turn,
  sum(used.input_tokens) as input_tokens,
  1.0 * sum(used.unpriced_responses) / nullif(sum(used.response_count), 0) as unpriced_share,
  pricing_version() as pricing_version
from turns as used
join chosen using (thread_id)
where used.origin <> 'copied-context' and in_period(used.started_at)
group by 1, 2
order by 3 desc nulls last, 1, 2
