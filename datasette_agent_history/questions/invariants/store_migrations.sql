-- title: Databases at an unfamiliar version
-- kind: info
-- about: An agent's own databases whose latest migration is not the one that the reader was checked against.
-- fix: If the store is newer, upgrade agent-history. An older one needs nothing.

select
  provenance.root, coverage.path, coverage.store_version, coverage.known_store_version,
  case when coverage.store_version > coverage.known_store_version then 'newer' else 'older' end as store_is
from coverage
join provenance on provenance.source_id = coverage.source_id
where coverage.store_version <> coverage.known_store_version
order by coverage.source_id, coverage.path
