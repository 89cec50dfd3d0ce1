-- title: Detectors
-- group: Time and flow
-- about: What may need a look now, as of the last sync: silent open turns, open tool calls, one command repeated in a
--   turn, a context over 90% full where the window is known, and fresh errors. An agent that was killed looks the
--   same as one that is stuck.
-- param: lookback_minutes (integer, default 120) Only threads and findings as recent as this.
-- param: silent_minutes (integer, default 5) How long an open turn must have been silent.
-- param: open_minutes (integer, default 1) How long a tool call must have been open.
-- param: repeats (integer, default 5) How many runs of one command in a turn.
-- param: fresh_minutes (integer, default 15) How long an error stays fresh.
-- chart: bar y=detector:nominal color=project
-- columns: detector text, thread_id text, title text, project text, item_id text, detail text, since_at text

with recent as materialized (
  select thread_id, title, project from chosen where updated_at >= minutes_ago(:lookback_minutes)
),
recent_turns as materialized (
  select turn_id, thread_id, status, ended_at
  from turns
  where thread_id in (select thread_id from recent) and origin <> 'copied-context'
    and ended_at >= minutes_ago(:lookback_minutes)
),
calls as materialized (
  select item_id, thread_id, turn_id, seq, ts, tool, status, error_class, command,
    coalesce(command, path, tool) as subject
  from items
  where turn_id in (select turn_id from recent_turns) and kind = 'tool_call' and origin <> 'copied-context'
    and ts <= minutes_ago(0)
),
-- A parent writes nothing while it waits for a sub-agent that is at work.
stalled_turns as materialized (
  select turn_id, thread_id, ended_at
  from recent_turns
  where status = 'running' and not exists (
    select 1 from threads
    where parent_thread_id = recent_turns.thread_id and relation = 'subagent'
      and updated_at > minutes_ago(:silent_minutes)
  )
),
runs as (
  select
    thread_id, item_id, ts, subject,
    row_number() over (partition by turn_id, command order by seq, item_id) as nth,
    count(*) over (partition by turn_id, command) as times,
    max(ts) over (partition by turn_id, command) as last_at
  from calls
  where command is not null
),
contexts as materialized (
  select
    used.thread_id, used.ts,
    1.0 * used.input_tokens / nullif(coalesce(turns.context_window, model_rates.context_window), 0) as filled
  from usage_events as used
  left join turns on turns.turn_id = used.turn_id
  left join model_rates on model_rates.model = used.model
  where used.thread_id in (select thread_id from recent) and used.basis not in ('side_request', 'turn')
    and used.input_tokens is not null and used.ts <= minutes_ago(0)
),
last_roomy as materialized (
  select thread_id, max(ts) as ts
  from (
    select thread_id, ts from contexts where coalesce(filled, 0) <= 0.9
    union all
    select thread_id, ts from events
    where thread_id in (select thread_id from recent) and kind = 'compaction' and ts <= minutes_ago(0)
  ) as roomy
  group by thread_id
),
findings (detector, thread_id, item_id, detail, since_at) as (
  select 'silent_turn', thread_id, null, 'The turn is open, and nothing has been written since.', ended_at
  from stalled_turns
  where ended_at <= minutes_ago(:silent_minutes)
  union all
  select 'open_tool_call', thread_id, item_id, 'No result yet: ' || subject, ts
  from calls
  where status = 'running' and turn_id in (select turn_id from stalled_turns)
    and ts between minutes_ago(:lookback_minutes) and minutes_ago(:open_minutes)
  union all
  select 'repeated_command', thread_id, item_id, times || ' times in one turn: ' || subject, ts
  from runs
  where nth = :repeats and last_at >= minutes_ago(:lookback_minutes)
  union all
  select
    'context_full', contexts.thread_id, null,
    'The context reached ' || cast(round(100 * max(filled)) as integer) || '% of the window.', min(contexts.ts)
  from contexts
  left join last_roomy on last_roomy.thread_id = contexts.thread_id
  where filled > 0.9 and contexts.ts > coalesce(last_roomy.ts, '')
  group by contexts.thread_id
  having max(contexts.ts) >= minutes_ago(:lookback_minutes)
  union all
  select 'fresh_error', thread_id, item_id, coalesce(error_class, status) || ': ' || subject, ts
  from calls
  where status in ('failed', 'denied') and ts >= minutes_ago(:fresh_minutes)
  union all
  select 'fresh_error', thread_id, null, coalesce(max(message), max(cause), 'A request failed.'), ts
  from events
  where thread_id in (select thread_id from recent) and kind = 'api_error' and origin <> 'copied-context'
    and ts between minutes_ago(:fresh_minutes) and minutes_ago(0)
  group by thread_id, ts
)
select detector, thread_id, title, project, item_id,
  -- Cut between words, since half a secret would no longer be recognised as one.
  case when length(detail) <= 230 then detail
    else rtrim(substr(detail, 1, 230), replace(substr(detail, 1, 230), ' ', '')) || '…' end as detail,
  since_at
from findings
join recent using (thread_id)
order by since_at desc, detector, thread_id, item_id
