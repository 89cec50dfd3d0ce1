"""The columns in which a history records its sources, and how far each was read."""

from typing import Annotated

from .columns import Count, Text, Time
from .rules import GREATEST, KEEP, NAME, SOURCE, Policy

_HostId = Annotated[
    str,
    "The machine's id, minted once or taken from AGENT_HISTORY_HOST_ID.",
    Policy("replace", stand_in="machine"),
]


class Provenance:
    """One row per source, which is one agent's store on one machine."""

    source_id: Annotated[str, "A short, stable id made from the host id, agent and root.", SOURCE]
    runtime: str
    root: Annotated[Text, "The folder or file that is read."]
    host_id: _HostId
    hostname: Annotated[Text, "The machine's name. A label, never a key.", Policy("replace", stand_in="host")]
    os_user: Annotated[Text, "The account that ran the sync.", Policy("replace", stand_in="user")]
    labels: Annotated[str, "Labels of the source, as a JSON object.", Policy("redact", "dialogue", "'{}'")]
    versions_seen: Annotated[str, "Releases of the agent found in it, as a JSON array.", NAME]
    window_cutoff: Annotated[Time, "Where the supported window began at the last sync (UTC).", KEEP]
    schema_version: Annotated[Count, "The schema version at the last sync.", KEEP]
    ingester_version: Text
    synced_at: Annotated[Time, "When it was last synced (UTC).", KEEP]
    problem: Annotated[Text, "Why it could not be listed in full at the last sync."]
    cannot_say: Annotated[Text, "What this agent's store does not record.", KEEP]


class OfUnit:
    source_id: str
    path: Annotated[str, "The file's path within its source."]


class UnitCoverage(OfUnit):
    """How much of each file of a store was understood."""

    format: Annotated[Text, "The format it was recognised as."]
    lines: Annotated[Count, "Lines or records read."]
    bad_lines: Annotated[Count, "Lines that could not be read."]
    bad_positions: Annotated[
        Text, "The line number, byte offset and problem of the first bad lines, as JSON."
    ]
    unknown_types: Annotated[Text, "Counts of unknown record types by name, as JSON."]
    modelled: Annotated[bool, "1 if it was turned into rows, 0 if it was only counted."]
    reason: Annotated[Text, "Why it was not modelled."]
    last_at: Time
    store_version: Annotated[Count, "For a database, its own schema version."]
    known_store_version: Annotated[Count, "The newest such version that the reader knows."]
    ignored_records: Annotated[Text, "Counts of the records that were left out, by type and reason, as JSON."]
    unaccounted_records: Annotated[
        Text, "Counts by type of the other records with text or usage that gave no row, as JSON."
    ]
    threads_present: Annotated[Text, "For a store that deletes threads, the ids that it still has, as JSON."]


class UnitProgress(OfUnit):
    """How far each file has been read, so that a sync reads only what is new."""

    state: Annotated[str, "How the last reading left it, such as read, counted or gone."]
    size: Annotated[Count, "Its size in bytes when last read."]
    mtime_ns: Annotated[Count, "Its modification time when last read, in nanoseconds."]
    reader_version: Annotated[
        Count, "The version of the reader that read it. Another version reads it again."
    ]
    rewritten: Annotated[bool, "1 if it was ever changed other than by appending.", GREATEST]
    archived: Annotated[bool, "Whether the archive has the file as it was last read."]
    side_files: Annotated[Text, "The sizes of the other files read with it, as JSON."]
    watermark: Annotated[Count, "The byte offset from which reading resumes."]
    hashed_bytes: Annotated[Count, "Bytes that prefix_hash covers."]
    prefix_hash: Annotated[Text, "The hash of each megabyte, one after another."]
    checkpoint: Annotated[Text, "The reader's state at the watermark."]


class Run:
    """The last 2,000 syncs."""

    run_id: Annotated[int, "The run's number."]
    started_at: Time
    finished_at: Annotated[Time, "When it finished (UTC)."]
    duration_ms: int
    mode: Annotated[str, "The kind of sync, such as full."]
    sources: Annotated[int, "Sources looked at."]
    units_found: Annotated[int, "Files found."]
    units_read: Annotated[int, "Files read."]
    units_failed: Annotated[int, "Files that could not be read."]
    units_gone: Annotated[int, "Files that had vanished."]
    bytes_read: Annotated[int, "Bytes read."]
    threads_changed: Annotated[int, "Threads added or changed."]
    ingester_version: str


class KnownFolder:
    """The repository of each working folder, kept once known."""

    host_id: _HostId
    folder: str
    repo: str
    evidence: Annotated[str, "How it is known: git, origin (the transcript) or pull request."]


class ArchivedOutput:
    """The calls whose output `keep_tool_text` has moved from item_blobs to the archive."""

    item_id: Annotated[str, "The call."]
    thread_id: Annotated[str, "Its thread."]
    piece: Annotated[str, "The hash that names the file in which the output is."]
    piece_outputs: Annotated[int, "How many outputs that file holds."]


class Setting:
    """Facts about this file, such as the version of its prices."""

    key: Annotated[str, "The setting's name.", KEEP]
    value: Annotated[Text, "Its value.", KEEP]
