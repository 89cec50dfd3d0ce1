-- title: Command patterns
-- group: Tools
-- about: Shell commands by their main program. A repeat is the very same command run again within one turn, and
--   `truncated` counts outputs that the agent marks as shown to the model only in part.
-- param: limit (integer, default 30) How many programs.
-- chart: bar x=runs:quantitative y=program:nominal
-- columns: program text, runs integer, repeats integer, repeat_share number, truncated integer,
--   failure_share number, total_ms integer

with ran as materialized (
  select thread_id, command_program, commands, repeats, finished, errors, truncated, total_ms
  from summed_calls() where commands > 0
),
-- Each tool's repeats are summed apart, so a thread that ran one program through two tools is counted afresh.
mixed as materialized (select thread_id from ran group by thread_id, command_program having count(*) > 1),
counts as (
  select
    command_program, commands, case when thread_id in (select thread_id from mixed) then 0 else repeats end as repeats,
    finished, errors, truncated, total_ms
  from ran
  union all
  select
    command_program, 0, count(*) - count(distinct coalesce(turn_id, item_id) || ' ' || command), 0, 0, null, null
  from items
  where thread_id in (select thread_id from mixed) and command is not null and origin <> 'copied-context'
    and in_period(ts)
  group by 1
),
programs as (
  select
    command_program as program,
    sum(commands) as runs,
    sum(repeats) as repeats,
    sum(finished) as finished,
    sum(errors) as errors,
    sum(truncated) as truncated,
    sum(total_ms) as total_ms
  from counts
  group by 1
)
select
  program,
  runs,
  repeats,
  1.0 * repeats / runs as repeat_share,
  truncated,
  1.0 * errors / nullif(finished, 0) as failure_share,
  total_ms
from programs
order by runs desc, program
limit :limit
