-- title: Sources whose machine and folder are unknown
-- kind: zero
-- about: Sources that rows name but that `provenance` does not describe, so their machine and folder are unknown.
-- fix: Sync that source again, with `agent-history sync --full`.

select source_id, table_name
from (
  select distinct source_id, 'threads' as table_name from threads where in_scope(thread_id)
  union all select distinct source_id, 'turns' from turns where in_scope(thread_id)
  union all select distinct source_id, 'responses' from responses where in_scope(thread_id)
  union all select distinct source_id, 'items' from items where in_scope(thread_id)
  union all select distinct source_id, 'file_touches' from file_touches where in_scope(thread_id)
  union all select distinct source_id, 'git_refs' from git_refs where in_scope(thread_id)
  union all select distinct source_id, 'token_counts' from token_counts where in_scope(thread_id)
  union all select distinct source_id, 'limit_samples' from limit_samples where in_scope(thread_id)
  union all select distinct source_id, 'events' from events where in_scope(thread_id)
  union all select distinct source_id, 'logs' from logs where in_scope(thread_id)
  union all select distinct source_id, 'request_shapes' from request_shapes
  union all select distinct source_id, 'coverage' from coverage
) as named
where source_id is not null and source_id not in (select source_id from provenance)
order by 1, 2
