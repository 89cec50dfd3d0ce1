"""The register of the files beside a database. `NAME.db` has `NAME-notes.db`, `NAME.archive` and so on."""

from pathlib import Path
from typing import Literal, NamedTuple


class Companion(NamedTuple):
    ending: str
    holds: str
    on_forget: Literal["cleaned", "deleted", "added to", "kept"]
    """One that is `deleted` quotes many sessions at once, and is made again when next asked for."""
    on_merge: Literal["taken in", "left"] = "left"
    on_publish: Literal["chosen tags go", "left"] = "left"

    def beside(self, database: Path) -> Path:
        return database.with_name(database.stem + self.ending)


ARCHIVE = Companion(".archive", "The bytes that were read", "cleaned", "taken in")
NOTES = Companion("-notes.db", "Tags and the playbook", "cleaned", "taken in", "chosen tags go")
FORGOTTEN = Companion("-forgotten.jsonl", "Ids and hashes of what was forgotten", "added to", "taken in")
EXCLUDED = Companion("-excluded.json", "Ids of the chats that ran in excluded folders", "kept")
TRACES = Companion(".traces", "Agents SDK traces that were sent to the server", "cleaned")
LIMITS = Companion(".limits", "The rate limits that the status line was shown", "cleaned")
ERRORS = Companion("-errors.db", "Groups of recurring errors", "deleted")
VECTORS = Companion("-vectors.db", "What `embed` made of each request and conclusion", "cleaned")
REDACTION = Companion("-redaction.json", "Where secrets and names were found", "deleted")
PROFILE = Companion(".profile", "The model-written profile", "deleted")
DIGEST = Companion("-digest.json", "When the last digest was sent", "kept")
ALL = (ARCHIVE, NOTES, FORGOTTEN, EXCLUDED, TRACES, LIMITS, ERRORS, VECTORS, REDACTION, PROFILE, DIGEST)


def with_journals(path: Path) -> list[Path]:
    return [path.with_name(path.name + ending) for ending in ("", "-journal", "-wal", "-shm")]


def is_part_of(database: Path, path: Path) -> bool:
    """Whether the path is the database, one of its companions, or inside one."""
    files = [database, *(kind.beside(database) for kind in ALL)]
    ours = [each for file in files for each in with_journals(file)]
    places = [place for place in (path.resolve(), *path.resolve().parents) if place.exists()]
    return any(own.exists() and place.samefile(own) for own in ours for place in places)
