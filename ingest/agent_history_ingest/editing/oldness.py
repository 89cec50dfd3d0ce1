"""Which outputs `keep_tool_text` moves to the archive, as conditions on `items`."""

from ..archive.outputs import SHORT_CHARACTERS

# Errors, to-do lists and commits' subjects are worked out from the outputs that stay.
IS_OLD = f"""(
    output_chars > {SHORT_CHARACTERS} and status = 'ok' and action is not 'plan'
    and coalesce(items.ts, (select updated_at from threads where thread_id = items.thread_id)) < :before
    and items.item_id not in (select item_id from git_refs where item_id is not null and sha is not null)
)"""
# Then `sync --full` is a second way to get the text back.
IS_ARCHIVED = """(
    select min(coalesce(ledger.archived, false))
    from sightings left join ingest_ledger as ledger using (source_id, path)
    where thread_id = items.thread_id and holds
)"""
