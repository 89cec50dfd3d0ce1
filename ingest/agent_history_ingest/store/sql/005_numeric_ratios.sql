-- Datasette sends a filter's value as text, and SQLite reads it as a number only beside a column that has a type.
-- A cast gives a computed column one. It is to `double`, since a target's `real` has only four bytes.
drop view session_metrics;

create view session_metrics as
select
  lineage_id, title, runtime, project, started_at, turn_count, prompts, tool_calls, tool_errors,
  cast(1.0 * tool_errors / nullif(tool_calls, 0) as double) as failure_rate,
  cast(1.0 * cached_input_tokens / nullif(input_tokens, 0) as double) as cache_rate,
  cast(1.0 * tool_calls / nullif(turn_count, 0) as double) as tools_per_turn,
  cast(usd / nullif(prompts, 0) as double) as usd_per_prompt,
  active_ms, usd, unpriced_responses
from session_totals;
