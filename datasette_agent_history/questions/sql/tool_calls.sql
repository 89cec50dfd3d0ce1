-- title: Tool calls
-- group: Tools
-- about: How often each tool, MCP server and skill is called, also from within scripts, and the share of finished
--   calls that failed, were denied or were aborted. Times run from call to output, so they include any wait for
--   permission, and percentiles are good to two figures; a tool that the provider runs has no times.
-- chart: bar x=calls:quantitative y=tool:nominal color=action
-- columns: tool text, calls integer, errors integer, failure_share number, median_ms integer, p95_ms integer,
--   total_ms integer, action text, mcp_server text, skill text

with tools as materialized (
  select
    tool, mcp_server, skill, action, sum(calls) as calls, sum(finished) as finished, sum(errors) as errors,
    sum(total_ms) as total_ms, group_concat(durations) as durations
  from summed_calls()
  group by tool, mcp_server, skill, action
)
select
  tool,
  calls,
  errors,
  1.0 * errors / nullif(finished, 0) as failure_share,
  percentile_ms(durations, 50) as median_ms,
  percentile_ms(durations, 95) as p95_ms,
  total_ms,
  action,
  mcp_server,
  skill
from tools
order by 2 desc, tool, mcp_server, skill, action
