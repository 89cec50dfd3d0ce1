-- title: Records with text or usage that gave no row
-- kind: info
-- about: Records of a known type that hold text or token counts, and were neither stored, nor a copy, nor left out for
--   a reason that `coverage.ignored_records` names. What they hold is missing from every answer.
-- fix: Upgrade agent-history and sync. If the records remain, report their types with the version of the agent.

select
  provenance.runtime,
  left_over.key as record_type,
  sum(cast(left_over.value as bigint)) as records,
  count(*) as units,
  max(coverage.last_at) as last_at,
  min(coverage.path) as example_path
from coverage
join provenance on provenance.source_id = coverage.source_id
cross join json_each(coverage.unaccounted_records) as left_over
where coverage.unaccounted_records <> '{}'
group by 1, 2
order by 3 desc, 1, 2
