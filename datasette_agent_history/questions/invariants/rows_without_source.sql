-- title: Rows without a source
-- kind: zero
-- about: Rows that do not say which source they were read from, or how.
-- fix: Run `agent-history sync --full`. If the rows remain, report a bug.

select 'threads' as table_name, thread_id, thread_id as row_key from threads
where in_scope(thread_id) and (source_id is null or origin is null)
union all
select 'turns', thread_id, turn_id from turns
where in_scope(thread_id) and (source_id is null or origin is null)
union all
select 'responses', thread_id, response_id from responses
where in_scope(thread_id) and (source_id is null or origin is null)
union all
select 'items', thread_id, item_id from items
where in_scope(thread_id) and (source_id is null or origin is null)
union all
select 'file_touches', thread_id, item_id from file_touches
where in_scope(thread_id) and (source_id is null or origin is null)
union all
select 'git_refs', thread_id, ref_id from git_refs
where in_scope(thread_id) and (source_id is null or origin is null)
union all
select 'token_counts', thread_id, sample_id from token_counts
where in_scope(thread_id) and (source_id is null or origin is null)
union all
select 'events', thread_id, event_id from events
where in_scope(thread_id) and (source_id is null or origin is null)
union all
select 'fork_edges', child_thread_id, child_thread_id from fork_edges
where in_scope(child_thread_id) and (source_id is null or origin is null)
union all
select 'logs', thread_id, log_id from logs
where in_scope(thread_id) and (source_id is null or origin is null)
union all
select 'limit_samples', thread_id, ts from limit_samples
where in_scope(thread_id) and (source_id is null or origin is null)
union all
select 'request_shapes', null, shape_id from request_shapes
where source_id is null or origin is null
order by 1, 2, 3
