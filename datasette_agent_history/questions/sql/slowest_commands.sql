-- title: Slowest commands
-- group: Tools
-- about: The shell commands that took longest from call to output, which includes any wait for permission.
--   `reported_ms` is the agent's own timing, where it gives one.
-- param: program (text) Only commands whose main program is this, such as pytest.
-- param: limit (integer, default 25) How many commands.
-- chart: circle x=duration_ms:quantitative y=command:nominal color=status
-- columns: duration_ms integer, command text, status text, exit_code integer, reported_ms integer,
--   started_at text, project text, thread_id text, title text, item_id text

with slowest as materialized (
  select item_id
  from items
  where command is not null and duration_ms is not null and :program in ('', command_program)
    and origin <> 'copied-context' and in_period(ts) and is_of_chosen(thread_id)
  order by duration_ms desc, item_id
  limit :limit
)
select
  duration_ms,
  command,
  status,
  exit_code,
  reported_duration_ms as reported_ms,
  ts as started_at,
  chosen.project,
  thread_id,
  chosen.title,
  item_id
from slowest
cross join items using (item_id)
join chosen using (thread_id)
order by duration_ms desc, item_id
