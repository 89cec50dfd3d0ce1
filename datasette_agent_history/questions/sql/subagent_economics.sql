-- title: Sub-agent economics
-- group: Spend
-- about: Each parent thread with its direct sub-agents: their share of the family's tokens, list-price dollars, and how
--   long the parent spent in calls that delegate or wait, with overlaps counted once. Filters choose the parent.
-- param: limit (integer, default 50) How many parents.
-- chart: circle x=child_usd:quantitative y=title:nominal
-- columns: thread_id text, title text, children integer, child_token_share number, child_tokens integer,
--   child_usd number, parent_usd number, wait_ms integer, unpriced_share number, pricing_version text,
--   missing_usd number

with spent as (
  select
    thread_id, sum(input_tokens + output_tokens) as tokens, sum(usd) as usd, sum(missing_usd) as missing_usd,
    sum(response_count) as responses, sum(unpriced_responses) as unpriced
  from usage_totals as used
  where in_period(ts) and is_chosen(used)
  group by thread_id
),
families as materialized (
  select
    chosen.thread_id, chosen.title, chosen.started_at, count(*) as children, sum(spent.tokens) as tokens,
    sum(spent.usd) as usd, sum(spent.responses) as responses, sum(spent.unpriced) as unpriced,
    sum(spent.missing_usd) as missing_usd
  from chosen
  join threads as child on child.parent_thread_id = chosen.thread_id and child.relation = 'subagent'
  left join spent on spent.thread_id = child.thread_id
  where spent.thread_id is not null or in_period(child.started_at)
  group by 1, 2, 3
  order by 6 desc nulls last, 1
  limit :limit
),
calls as (
  select items.thread_id, items.item_id, items.duration_ms, ms_between(families.started_at, items.ts) as began
  from families
  cross join items
  where items.thread_id = families.thread_id and items.action in ('delegate', 'wait')
    and items.duration_ms is not null and items.origin <> 'copied-context' and in_period(items.ts)
),
spans as (
  select
    thread_id, began, began + duration_ms as ended,
    max(began + duration_ms) over (
      partition by thread_id order by began, item_id rows between unbounded preceding and 1 preceding
    ) as covered
  from calls
),
waits as (
  select
    thread_id,
    sum(case when covered >= ended then 0 when covered > began then ended - covered else ended - began end) as wait_ms
  from spans
  group by thread_id
)
select
  families.thread_id,
  families.title,
  families.children,
  1.0 * families.tokens / nullif(families.tokens + own.tokens, 0) as child_token_share,
  families.tokens as child_tokens,
  round(families.usd, 8) as child_usd,
  round(own.usd, 8) as parent_usd,
  waits.wait_ms,
  1.0 * (coalesce(families.unpriced, 0) + coalesce(own.unpriced, 0))
    / nullif(coalesce(families.responses, 0) + coalesce(own.responses, 0), 0) as unpriced_share,
  pricing_version() as pricing_version,
  round(coalesce(families.missing_usd + own.missing_usd, families.missing_usd, own.missing_usd), 8) as missing_usd
from families
left join spent as own on own.thread_id = families.thread_id
left join waits on waits.thread_id = families.thread_id
order by 6 desc nulls last, 1
