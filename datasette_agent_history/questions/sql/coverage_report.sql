-- title: What was read from each source
-- group: The data itself
-- about: The files found in each source, each counted as read, passed over, failed or since deleted.
--   Damaged files were read but for their bad lines, and `cannot_say` is what that store never records.
-- chart: circle x=units_read:quantitative y=root:nominal color=runtime
-- columns: runtime text, hostname text, root text, units_found integer, units_read integer,
--   counted_only integer, failed integer, gone integer, damaged integer, bad_lines integer, threads integer,
--   synced_at text, problem text, cannot_say text

with units as (
  select
    coverage.source_id, coverage.bad_lines,
    case
      when ledger.state in ('gone', 'failed') then ledger.state
      when coverage.modelled = 1 then 'read'
      else 'counted'
    end as outcome
  from coverage
  left join ingest_ledger as ledger on ledger.source_id = coverage.source_id and ledger.path = coverage.path
),
totals as (
  select
    source_id,
    count(*) as units_found,
    count(*) filter (where outcome = 'read') as units_read,
    count(*) filter (where outcome = 'counted') as counted_only,
    count(*) filter (where outcome = 'failed') as failed,
    count(*) filter (where outcome = 'gone') as gone,
    count(*) filter (where units.bad_lines > 0) as damaged,
    sum(units.bad_lines) as bad_lines
  from units
  group by source_id
)
select
  provenance.runtime, hostname, root, units_found, units_read, counted_only, failed, gone, damaged, bad_lines,
  (select count(*) from threads where threads.source_id = provenance.source_id) as threads,
  synced_at, problem, cannot_say
from provenance
left join totals on totals.source_id = provenance.source_id
-- A source may have no threads, so it is filtered by its own columns.
where :runtime in ('', provenance.runtime) and :host in ('', hostname, host_id) and :user in ('', os_user)
order by provenance.runtime, hostname, root, provenance.source_id
