-- title: Rows whose owner is missing
-- kind: zero
-- about: Rows that belong to a thread, turn or item that does not exist. A parent, a sub-agent or the subject of a
--   log line that was never seen does not count.
-- fix: Run `agent-history sync --full`. If the rows remain, report a bug.

-- Each row is checked against its nearest owner, which is checked in its turn.
select 'turns' as table_name, thread_id, turn_id as row_key, thread_id as missing from turns
where in_scope(thread_id) and thread_id not in (select thread_id from threads)
union all
select 'responses', thread_id, response_id, coalesce(turn_id, thread_id) from responses
where in_scope(thread_id) and case
  when turn_id is null then thread_id not in (select thread_id from threads)
  else turn_id not in (select turn_id from turns)
end
union all
select 'items', thread_id, item_id, coalesce(turn_id, thread_id) from items
where in_scope(thread_id) and case
  when turn_id is null then thread_id not in (select thread_id from threads)
  else turn_id not in (select turn_id from turns)
end
union all
select 'token_counts', thread_id, sample_id, coalesce(turn_id, thread_id) from token_counts
where in_scope(thread_id) and case
  when turn_id is null then thread_id not in (select thread_id from threads)
  else turn_id not in (select turn_id from turns)
end
union all
select 'events', thread_id, event_id, coalesce(turn_id, thread_id) from events
where in_scope(thread_id) and case
  when turn_id is null then thread_id not in (select thread_id from threads)
  else turn_id not in (select turn_id from turns)
end
union all
select 'file_touches', thread_id, path, coalesce(item_id, thread_id) from file_touches
where in_scope(thread_id) and case
  when item_id is null then thread_id not in (select thread_id from threads)
  else item_id not in (select item_id from items)
end
union all
select 'git_refs', thread_id, ref_id, coalesce(item_id, thread_id) from git_refs
where in_scope(thread_id) and case
  when item_id is null then thread_id not in (select thread_id from threads)
  else item_id not in (select item_id from items)
end
union all
select 'items', thread_id, item_id, enclosing_item_id from items
where in_scope(thread_id) and enclosing_item_id is not null and enclosing_item_id not in (select item_id from items)
union all
select 'fork_edges', child_thread_id, child_thread_id, child_thread_id from fork_edges
where in_scope(child_thread_id) and child_thread_id not in (select thread_id from threads)
union all
-- A blob without its item is in no thread, so only a check of everything looks for one.
select 'item_blobs', null, item_id, item_id
from (select 1 where in_scope(null)) as everything cross join item_blobs
where item_id not in (select item_id from items)
order by 1, 2, 3, 4
