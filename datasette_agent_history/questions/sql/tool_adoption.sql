-- title: Tool adoption
-- group: Tools
-- about: Shell commands that contain one pattern or another, for each local week from its Monday. A pattern matches
--   whole words between spaces, so `rg` does not match `git merge`; a command that holds both counts for both.
-- param: pattern (text, default rg) The words of the command being adopted, such as uv run.
-- param: against (text, default grep) The words of the command that it replaces.
-- chart: bar x=week y=uses color=pattern
-- columns: week text, pattern text, uses integer, week_share number

with candidates as materialized (
  select ts, ' ' || replace(replace(replace(command, char(10), ' '), ';', ' '), '|', ' | ') || ' ' as line
  from items
  cross join chosen using (thread_id)
  where command is not null and (instr(command, :pattern) > 0 or instr(command, :against) > 0)
    and items.origin <> 'copied-context' and in_period(ts)
),
words as (
  select
    ' ' || trim(replace(replace(:pattern, ';', ' '), '|', ' | ')) || ' ' as adopted,
    ' ' || trim(replace(replace(:against, ';', ' '), '|', ' | ')) || ' ' as replaced
),
weeks as materialized (
  select
    local_week(ts) as week,
    count(*) filter (where instr(line, adopted) > 0) as adopted_uses,
    count(*) filter (where instr(line, replaced) > 0) as replaced_uses
  from candidates cross join words
  where instr(line, adopted) > 0 or instr(line, replaced) > 0
  group by 1
)
select
  week, :pattern as pattern, adopted_uses as uses,
  1.0 * adopted_uses / (adopted_uses + replaced_uses) as week_share
from weeks
union all
select week, :against, replaced_uses, 1.0 * replaced_uses / (adopted_uses + replaced_uses)
from weeks
order by 1 desc, 2
