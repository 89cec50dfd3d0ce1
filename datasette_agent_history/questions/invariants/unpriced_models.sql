-- title: Models without a price
-- kind: info
-- about: Responses with no known rate or usage, by model. Every dollar figure leaves them out.
-- fix: Run `agent-history prices update`. If the model is not among those, give it a price in the config file,
--   and run `agent-history sync`.

select model, sum(unpriced_responses) as unpriced_responses, count(distinct thread_id) as threads, max(ts) as last_at
from usage_totals
where in_scope(thread_id) and usage_totals.unpriced_responses > 0
group by model
order by 2 desc, 1
