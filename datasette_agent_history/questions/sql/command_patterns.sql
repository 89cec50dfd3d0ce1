-- title: Command patterns
-- group: Tools
-- about: Shell commands by their main program. A repeat is the very same command run again within one turn, and
--   `truncated` counts outputs that the agent marks as shown to the model only in part.
-- param: limit (integer, default 30) How many programs.
-- chart: bar x=runs:quantitative y=program:nominal
-- columns: program text, runs integer, repeats integer, repeat_share number, truncated integer,
--   failure_share number, total_ms integer

with programs as (
  select
    command_program as program,
    count(*) as runs,
    count(*) - count(distinct coalesce(turn_id, item_id) || ' ' || command) as repeats,
    count(*) filter (where status <> 'running') as finished,
    count(*) filter (where status in ('failed', 'denied', 'aborted')) as errors,
    sum(output_truncated) as truncated,
    sum(duration_ms) as total_ms
  from items
  join chosen using (thread_id)
  where command is not null and items.origin <> 'copied-context' and in_period(ts)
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
