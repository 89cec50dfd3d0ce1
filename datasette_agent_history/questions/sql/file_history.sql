-- title: File history
-- group: Tools
-- about: Every thread that read or changed a file, latest first. A shell command counts only where the agent
--   itself names the file that it read.
-- param: path (text) A path, or any part of one, in any case. Default: all files.
-- param: limit (integer, default 100) How many rows.
-- chart: bar x=edits:quantitative y=path:nominal color=runtime
-- columns: path text, thread_id text, title text, reads integer, edits integer, lines_added integer,
--   lines_deleted integer, first_at text, last_at text, runtime text

with touched as (
  select
    path, thread_id,
    count(*) filter (where access = 'read') as reads,
    count(*) filter (where access = 'write') as edits,
    sum(lines_added) as lines_added,
    sum(lines_deleted) as lines_deleted,
    min(ts) as first_at,
    max(ts) as last_at
  from file_touches
  join chosen using (thread_id)
  where instr(folded(path), folded(:path)) > 0 and file_touches.origin <> 'copied-context' and in_period(ts)
  group by thread_id, path
  order by last_at desc, path, thread_id
  limit :limit
)
select path, thread_id, chosen.title, reads, edits, lines_added, lines_deleted, first_at, last_at, chosen.runtime
from touched
join chosen using (thread_id)
order by last_at desc, path, thread_id
