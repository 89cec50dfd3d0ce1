-- title: Session scores
-- group: Time and flow
-- about: How smoothly each session that started in the period ran, out of 100: 50 for tool calls that succeed, 30 for
--   turns that complete and 20 for input read from the cache. A part that is unknown is left out, and the score
--   says nothing about whether the work was good.
-- param: order (latest|worst|best, default latest) Which sessions come first.
-- param: limit (integer, default 100) How many sessions.
-- chart: circle x=score:quantitative y=title:nominal color=grade
-- columns: lineage_id text, title text, score integer, grade text, turns integer, tool_calls integer,
--   failure_rate number, cache_rate number, web_searches integer, active_ms integer

with members as materialized (
  select chosen.*
  from chosen
  join session_totals using (lineage_id)
  where in_period(session_totals.started_at)
    -- Claude Code 2.0 primes its cache with sub-agents that have no task.
    and not (chosen.prompts = 0 and chosen.role <> 'main' and coalesce(chosen.title, '') = 'Warmup')
),
endings as (
  select
    members.lineage_id,
    1.0 * count(*) filter (where status = 'completed' and undone = 0) / count(*) as completion_rate
  from turns
  join members using (thread_id)
  where status <> 'running' and turns.origin <> 'copied-context'
  group by 1
),
searches as (
  select members.lineage_id, count(*) as web_searches
  from items
  cross join members using (thread_id)
  where tool in ('WebSearch', 'web_search') and items.origin <> 'copied-context'
  group by 1
),
totals as (
  select
    lineage_id,
    sum(turn_count) as turns,
    sum(tool_calls) as tool_calls,
    1.0 * sum(tool_errors) / nullif(sum(tool_calls), 0) as failure_rate,
    1.0 * sum(cached_input_tokens) / nullif(sum(input_tokens), 0) as cache_rate,
    coalesce(sum(active_ms) filter (where role = 'main'), sum(active_ms)) as active_ms
  from members
  group by 1
  having sum(turn_count) > 0
),
scored as (
  select
    totals.*,
    cast(round(
      100 * (coalesce(50 * (1 - failure_rate), 0) + coalesce(30 * completion_rate, 0) + coalesce(20 * cache_rate, 0))
      / nullif(
        case when failure_rate is null then 0 else 50 end
        + case when completion_rate is null then 0 else 30 end
        + case when cache_rate is null then 0 else 20 end,
        0
      )
    ) as integer) as score
  from totals
  left join endings using (lineage_id)
)
select
  lineage_id,
  session_totals.title,
  score,
  case
    when score >= 90 then 'A' when score >= 80 then 'B' when score >= 70 then 'C' when score >= 60 then 'D'
    when score < 60 then 'F'
  end as grade,
  scored.turns,
  scored.tool_calls,
  failure_rate,
  cache_rate,
  coalesce(web_searches, 0) as web_searches,
  scored.active_ms
from scored
join session_totals using (lineage_id)
left join searches using (lineage_id)
order by
  case :order when 'worst' then score when 'best' then -score end nulls last,
  session_totals.started_at desc,
  lineage_id
limit :limit
