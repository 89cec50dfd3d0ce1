-- title: Threads on which Codex's server and catalogue differ
-- kind: info
-- about: Threads that only one of the two lists, on a machine where both were read. Sub-agents missing from the
--   server's list are left out, since it hides some.
-- fix: Sync both sources again. If the rows remain, see whether the server uses another Codex home.

with listings as materialized (
  select coverage.source_id, coverage.path, coverage.format, provenance.host_id
  from coverage join provenance on provenance.source_id = coverage.source_id
  where coverage.format in ('catalogue', 'app-server') and coverage.modelled = 1
),
hosts as materialized (select host_id from listings group by host_id having count(distinct format) = 2),
seen as (
  select sightings.thread_id, case when sightings.origin = 'server' then 'server' else 'catalogue' end as lister
  from sightings
  join provenance on provenance.source_id = sightings.source_id
  where in_scope(sightings.thread_id)
    and provenance.host_id in (select host_id from hosts)
    and (
      sightings.origin = 'server'
      or (sightings.source_id, sightings.path) in (select source_id, path from listings where format = 'catalogue')
    )
)
select seen.thread_id, threads.title, min(seen.lister) as only_in
from seen left join threads on threads.thread_id = seen.thread_id
group by seen.thread_id, threads.title, threads.role
having count(distinct seen.lister) = 1 and (min(seen.lister) = 'server' or coalesce(threads.role, 'main') = 'main')
order by seen.thread_id
