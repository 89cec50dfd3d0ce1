-- title: Threads on which Codex's catalogue and transcripts differ
-- kind: info
-- about: Threads that only one of the two has, or whose tokens in the catalogue match no sample of the transcript's
--   counter.
-- fix: Sync again once Codex is idle. A thread without a transcript was deleted or not read, and is in no answer.

with catalogues as materialized (select source_id, path from coverage where format = 'catalogue' and modelled = 1),
listed as materialized (
  select sightings.thread_id, sightings.source_id, sightings.listed_tokens
  from sightings
  join catalogues on catalogues.source_id = sightings.source_id and catalogues.path = sightings.path
  where in_scope(sightings.thread_id)
)
select thread_id, 'no rollout' as problem, listed_tokens
from listed
where thread_id not in (select thread_id from threads)
union all
select thread_id, 'not in the catalogue', null
from threads
where in_scope(thread_id) and source_gone = 0
  and source_id in (select source_id from catalogues)
  and thread_id not in (select thread_id from listed)
union all
select thread_id, 'tokens differ', listed_tokens
from listed
where listed_tokens > 0
  and exists (select 1 from token_counts where token_counts.thread_id = listed.thread_id)
  and not exists (
    select 1 from token_counts
    where token_counts.thread_id = listed.thread_id and total_input_tokens + total_output_tokens = listed_tokens
  )
  -- After a reset, the catalogue's figure includes the size of the context window.
  and not exists (select 1 from events where events.thread_id = listed.thread_id and kind = 'counter_decrease')
order by 1, 2, 3
