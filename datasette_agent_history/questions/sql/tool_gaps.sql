-- title: Tool gaps
-- group: Tools
-- about: The filters that agents pipe a program into, without their arguments: a frequent one points to a flag that
--   the program lacks. Only a command's first pipeline counts, and `first_seen_week` (a Monday) also looks before
--   the period.
-- param: program (text) Only this program, such as git or git log.
-- param: limit (integer, default 30) How many rows.
-- chart: bar x=uses:quantitative y=program:nominal color=filters
-- columns: program text, filters text, uses integer, threads integer, first_seen_week text, last_used_at text,
--   example text, item_id text

with pipes as (
  select
    command_pipe,
    count(*) filter (where in_period(ts)) as uses,
    count(distinct thread_id) filter (where in_period(ts)) as threads,
    min(ts) as first_at,
    max(ts) filter (where in_period(ts)) as last_used_at,
    min(item_id) filter (where in_period(ts)) as item_id
  from items
  cross join chosen using (thread_id)
  where command_pipe is not null and items.origin <> 'copied-context'
    and (:program = '' or instr(command_pipe, :program || ' ') = 1)
  group by command_pipe
)
select
  substr(pipes.command_pipe, 1, instr(pipes.command_pipe, ' | ') - 1) as program,
  substr(pipes.command_pipe, instr(pipes.command_pipe, ' | ') + 3) as filters,
  uses,
  threads,
  local_week(first_at) as first_seen_week,
  last_used_at,
  items.command as example,
  item_id
from pipes
join items using (item_id)
order by uses desc, 1, 2
limit :limit
