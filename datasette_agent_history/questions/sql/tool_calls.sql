-- title: Tool calls
-- group: Tools
-- about: How often each tool, MCP server and skill is called, also from within scripts, and the share of finished
--   calls that failed, were denied or were aborted. Times run from call to output, so they include any wait for
--   permission, and percentiles are good to two figures; a tool that the provider runs has no times.
-- chart: bar x=calls:quantitative y=tool:nominal color=action
-- columns: tool text, calls integer, errors integer, failure_share number, median_ms integer, p95_ms integer,
--   total_ms integer, action text, mcp_server text, skill text

with by_duration as (
  select
    tool, mcp_server, skill, action,
    max(duration_ms) as longest_ms,
    sum(duration_ms) as total_ms,
    count(*) as calls,
    count(*) filter (where status <> 'running') as finished,
    count(*) filter (where status in ('failed', 'denied', 'aborted')) as errors,
    count(duration_ms) as timed
  from items
  join chosen using (thread_id)
  where kind = 'tool_call' and items.origin <> 'copied-context' and in_period(ts)
  -- Times are told apart only as finely as they are shown, which leaves far fewer rows to rank.
  group by
    duration_ms - duration_ms % case when duration_ms < 1000 then 1 when duration_ms < 10000 then 100 else 1000 end,
    tool, mcp_server, skill, action
),
running as (
  select
    *,
    sum(timed) over (
      partition by tool, mcp_server, skill, action order by longest_ms rows unbounded preceding
    ) as timed_so_far,
    sum(timed) over (partition by tool, mcp_server, skill, action) as all_timed
  from by_duration
)
select
  tool,
  sum(calls) as calls,
  sum(errors) as errors,
  1.0 * sum(errors) / nullif(sum(finished), 0) as failure_share,
  min(longest_ms) filter (where timed_so_far * 2 >= all_timed) as median_ms,
  min(longest_ms) filter (where timed_so_far * 100 >= all_timed * 95) as p95_ms,
  sum(total_ms) as total_ms,
  action,
  mcp_server,
  skill
from running
group by tool, mcp_server, skill, action
order by 2 desc, tool, mcp_server, skill, action
