-- title: Threads whose turns differ from Codex's index
-- kind: info
-- about: Threads for which Codex's history database lists another number of turns than their transcripts hold. Rewound
--   threads are left out, since that database counts by file.
-- fix: Sync again once the thread is idle. Answers follow the transcripts.

select threads.thread_id, threads.title, listed.listed_turns, threads.turn_count
from sightings as listed
join threads on threads.thread_id = listed.thread_id
where in_scope(listed.thread_id)
  -- The database may list a review twice: as the request and as the reviewer's own turn.
  and listed.listed_turns - threads.turn_count not between 0 and (
    select count(*) from turns where turns.thread_id = threads.thread_id and started_by = 'review'
  )
  and listed.listed_turns <> (select count(*) from turns where turns.thread_id = threads.thread_id)
  and not exists (select 1 from events where events.thread_id = threads.thread_id and kind = 'undo')
order by threads.thread_id, listed.source_id, listed.path
