-- title: Sources synced under another schema
-- kind: zero
-- about: Sources last synced under a schema version that this release does not know.
-- fix: Upgrade agent-history, then run `agent-history sync`.

select source_id, root, schema_version, ingester_version
from provenance
-- A source that is no longer synced keeps its older version when the file is migrated, so any up to ours is known.
where schema_version is null or schema_version not between 1 and known_schema()
order by source_id
