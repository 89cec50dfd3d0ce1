-- title: Forks older than their parents
-- kind: zero
-- about: Forks and continuations that started before there was any sign of the thread they descend from, so the
--   link may run the wrong way.
-- fix: Run `agent-history sync --full`. If the rows remain and the machine's clock was right, report a bug.

select child.thread_id, child.relation, child.started_at, child.parent_thread_id, parent.started_at as parent_started_at
from threads as child
join threads as parent on parent.thread_id = child.parent_thread_id
where in_scope(child.thread_id)
  and child.relation in ('fork', 'continued')
  and child.turn_count > 0 and parent.turn_count > 0
  and child.started_at < parent.started_at
  -- A second-hand telling may reach further back than the first-hand one that it overlaps.
  and (select coalesce(min(stand_in), 0) from sightings where sightings.thread_id = child.thread_id and holds) = 0
  -- A fork can be forked before its own first turn. Then only the opening of its file dates it.
  and (parent.parent_thread_id is null or child.started_at < (
    select min(opened_at) from sightings where sightings.thread_id = parent.thread_id
  ))
order by child.thread_id
