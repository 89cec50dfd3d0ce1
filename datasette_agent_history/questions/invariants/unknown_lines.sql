-- title: Lines of an unknown kind
-- kind: zero
-- about: Unknown types of record in files active within the supported window. Whatever they hold is missing from
--   every answer.
-- fix: Upgrade agent-history and sync. If the types remain, report them with the version of the agent.

select
  provenance.runtime,
  coverage.format,
  unknown_type.key as record_type,
  sum(cast(unknown_type.value as bigint)) as lines,
  count(*) as units,
  max(coverage.last_at) as last_at,
  min(coverage.path) as example_path
from coverage
join provenance on provenance.source_id = coverage.source_id
cross join json_each(coverage.unknown_types) as unknown_type
-- A unit that gives no time cannot be shown to be old.
where coverage.unknown_types <> '{}' and coalesce(coverage.last_at >= provenance.window_cutoff, true)
group by 1, 2, 3
order by 4 desc, 1, 2, 3
