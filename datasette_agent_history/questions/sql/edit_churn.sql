-- title: Edit churn
-- group: Tools
-- about: Files that one thread edited again and again, beside the lines it added and deleted in all its files.
--   Changes made by a shell command, such as sed or a formatter, are not recorded.
-- param: min_edits (integer, default 3) The fewest edits of a file in one thread.
-- param: limit (integer, default 50) How many rows.
-- chart: bar x=edits:quantitative y=path:nominal
-- columns: path text, edits integer, lines_added integer, lines_deleted integer, thread_id text, title text,
--   project text, thread_lines_added integer, thread_lines_deleted integer

with files as materialized (
  select
    thread_id, path,
    count(*) as edits,
    sum(lines_added) as lines_added,
    sum(lines_deleted) as lines_deleted
  from file_touches
  join chosen using (thread_id)
  where access = 'write' and file_touches.origin <> 'copied-context' and in_period(ts)
  group by thread_id, path
),
whole as (
  select thread_id, sum(lines_added) as thread_lines_added, sum(lines_deleted) as thread_lines_deleted
  from files
  group by thread_id
)
select
  path, edits, lines_added, lines_deleted, thread_id, chosen.title, chosen.project,
  thread_lines_added, thread_lines_deleted
from files
join whole using (thread_id)
join chosen using (thread_id)
where edits >= :min_edits
order by edits desc, thread_id, path
limit :limit
