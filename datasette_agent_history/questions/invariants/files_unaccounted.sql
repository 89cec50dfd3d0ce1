-- title: Files that are unaccounted for
-- kind: zero
-- about: Files that a sync found but of which `coverage` says nothing, not even why they were passed over.
-- fix: Run `agent-history sync --full`. If the rows remain, report a bug.

select source_id, path, state, size
from ingest_ledger as ledger
where not exists (select 1 from coverage where coverage.source_id = ledger.source_id and coverage.path = ledger.path)
order by source_id, path
