-- title: Tool adoption
-- group: Tools
-- about: Shell commands that contain one pattern or another, for each local week from its Monday. A pattern matches
--   whole words between spaces, so `rg` does not match `git merge`; a command that holds both counts for both.
-- param: pattern (text, default rg) The words of the command being adopted, such as uv run.
-- param: against (text, default grep) The words of the command that it replaces.
-- chart: bar x=week y=uses color=pattern
-- columns: week text, pattern text, uses integer, week_share number

with candidates as (
  select ts, ' ' || replace(replace(replace(command, char(10), ' '), ';', ' '), '|', ' | ') || ' ' as line
  from items
  where command is not null and (instr(command, :pattern) > 0 or instr(command, :against) > 0)
    and items.origin <> 'copied-context' and in_period(ts) and is_of_chosen(thread_id)
  -- A limit keeps SQLite from working out the line again for each use of it.
  limit -1
),
quarters as (
  select
    min(ts) as ts,
    count(*) filter (
      where instr(line, ' ' || trim(replace(replace(:pattern, ';', ' '), '|', ' | ')) || ' ') > 0
    ) as adopted_uses,
    count(*) filter (
      where instr(line, ' ' || trim(replace(replace(:against, ';', ' '), '|', ' | ')) || ' ') > 0
    ) as replaced_uses
  from candidates
  group by substr(ts, 1, 14) || (cast(substr(ts, 15, 2) as integer) / 15)
),
weeks as materialized (
  select local_week(ts) as week, sum(adopted_uses) as adopted_uses, sum(replaced_uses) as replaced_uses
  from quarters
  where adopted_uses + replaced_uses > 0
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
