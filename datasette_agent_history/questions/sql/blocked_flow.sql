-- title: Blocked flow
-- group: Time and flow
-- about: Where each project's work stood still: denied calls, waits for an answer to a question or plan, waits of up to
--   30 minutes for the next prompt, and the time from opening a pull request to its `gh pr merge`. No agent records
--   the wait at a permission prompt, or a merge made elsewhere.
-- chart: bar x=prompt_wait_ms:quantitative y=project:nominal
-- columns: project text, denials integer, questions integer, answer_wait_ms integer, prompt_wait_ms integer,
--   pull_requests integer, merged integer, mean_to_merge_ms number, longest_to_merge_ms integer

with calls as materialized (
  select thread_id, chosen.project, ts, tool, status, duration_ms, command
  from items
  cross join chosen using (thread_id)
  where kind = 'tool_call' and items.origin <> 'copied-context' and (
    status = 'denied'
    or tool in ('AskUserQuestion', 'ExitPlanMode', 'exit_plan_mode', 'request_user_input')
    or instr(command, 'gh pr merge') > 0
  )
),
in_order as (
  select
    chosen.project, turns.started_by, turns.started_at,
    (
      select earlier.ended_at from turns as earlier
      where earlier.thread_id = turns.thread_id and earlier.seq < turns.seq and earlier.origin <> 'copied-context'
      order by earlier.seq desc limit 1
    ) as previous_end
  from turns
  join chosen using (thread_id)
  where turns.origin <> 'copied-context'
),
merge_lines as (
  select
    thread_id, project, ts,
    replace(replace(replace(
      substr(command, instr(command, 'gh pr merge') + 11), char(10), ';'), '&', ';'), '|', ';'
    ) || ';' as rest
  from calls
  where status = 'ok' and instr(command, 'gh pr merge') > 0
),
merges as materialized (
  select thread_id, project, ts, substr(rest, 1, instr(rest, ';') - 1) || ' ' as arguments from merge_lines
),
links as materialized (
  select thread_id, chosen.project, number, url, min(ts) as ts
  from git_refs
  join chosen using (thread_id)
  where kind = 'pull_request' and git_refs.origin <> 'copied-context'
  group by 1, 2, 3, 4
),
-- DuckDB 1 takes no subquery in the condition of an outer join.
dated_links as materialized (
  select *, (select min(ts) from links as later where later.thread_id = links.thread_id and later.ts > links.ts) as next_ts
  from links
),
pulls as (
  select links.project, links.number, links.url, min(links.ts) as opened_at, min(merges.ts) as merged_at
  from dated_links as links
  left join merges on merges.ts >= links.ts and (
    instr(arguments, ' ' || links.url || ' ') > 0
    or (merges.project = links.project and instr(arguments, ' ' || links.number || ' ') > 0)
    -- With no number, gh merges the branch's pull request, which is taken to be the thread's latest.
    or (
      merges.thread_id = links.thread_id and trim(arguments, ' -abcdefghijklmnopqrstuvwxyz') = ''
      and (links.next_ts is null or merges.ts < links.next_ts)
    )
  )
  group by 1, 2, 3
),
waits (project, kind, wait_ms) as (
  select project, 'denial', null from calls where status = 'denied' and in_period(ts)
  union all
  select project, 'question', duration_ms from calls
  where tool in ('AskUserQuestion', 'ExitPlanMode', 'exit_plan_mode', 'request_user_input') and in_period(ts)
  union all
  select project, 'prompt', ms_between(previous_end, started_at) from in_order
  where started_by = 'person' and in_period(started_at)
  union all
  select project, 'pull', ms_between(opened_at, merged_at) from pulls where in_period(opened_at)
)
select
  project,
  count(*) filter (where kind = 'denial') as denials,
  count(*) filter (where kind = 'question') as questions,
  sum(wait_ms) filter (where kind = 'question') as answer_wait_ms,
  sum(wait_ms) filter (where kind = 'prompt' and wait_ms between 0 and 1800000) as prompt_wait_ms,
  count(*) filter (where kind = 'pull') as pull_requests,
  count(wait_ms) filter (where kind = 'pull') as merged,
  avg(wait_ms) filter (where kind = 'pull') as mean_to_merge_ms,
  max(wait_ms) filter (where kind = 'pull') as longest_to_merge_ms
from waits
group by project
order by 2 desc, 5 desc, 1
