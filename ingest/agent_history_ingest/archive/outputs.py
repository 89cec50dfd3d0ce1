"""Old tool output that has left the database.

It is kept as it stood there, apart from the transcripts, so that getting it back takes no reader of any version.
"""

import json
import sqlite3
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ..machine.companions import ARCHIVE
from .pieces import DamagedArchiveError, Pieces

SHORT_CHARACTERS = 1200
"""An output of up to this length stays in the database, so that a session's page opens without the archive."""
MISSING = (
    "[This output was moved to the archive by keep_tool_text, and is missing or damaged there. "
    "`agent-history status --verify` says what to do.]"
)
REMEDY = (
    "Put the archive's `outputs` folder back from a backup, or run `agent-history sync --full`, which reads the "
    "text again from the transcripts that are left."
)
_LEVEL = 6
_PIECES_IN_MEMORY = 8


def whole_output(schema: str = "main") -> str:
    """The SQL for `item_blobs.output` wherever it is, on a connection that `Outputs.lend_to` was given."""
    return (
        f"coalesce(output, (select archived_output(piece, item_id) from {schema}.archived_outputs as archived "
        "where archived.item_id = item_blobs.item_id))"
    )


def has_any(db: sqlite3.Connection) -> bool:
    return db.execute("select 1 from archived_outputs").fetchone() is not None


class Outputs:
    def __init__(self, database: Path) -> None:
        self.folder = ARCHIVE.beside(database) / "outputs"
        self.pieces = Pieces(self.folder)

    def put(self, texts: dict[str, str]) -> str:
        """`texts` are by item. The piece is safe only once `pieces.flush` is called."""
        import zstandard

        content = json.dumps(texts, ensure_ascii=False).encode()
        return self.pieces.put_compressed(zstandard.compress(content, _LEVEL))

    def texts(self, piece: str) -> dict[str, str]:
        (content,) = self.pieces.contents([piece])
        texts: dict[str, str] = json.loads(content)
        return texts

    def lend_to(self, db: sqlite3.Connection, missing: str | None = MISSING) -> None:
        """Give SQL the function `archived_output(piece, item_id)`."""
        texts = lru_cache(_PIECES_IN_MEMORY)(self.texts)

        def archived_output(piece: object, item_id: str) -> str | None:
            try:
                return texts(str(piece)).get(item_id, missing)
            except DamagedArchiveError:
                return missing

        db.create_function("archived_output", 2, archived_output)

    def lost(self, db: sqlite3.Connection, thread_ids: Iterable[str] | None = None) -> dict[str, int]:
        """The pieces that are missing or damaged, of these threads or of all, with how many outputs each held."""
        where = "?1 is null" if thread_ids is None else "thread_id in (select value from json_each(?1))"
        listed = None if thread_ids is None else json.dumps(list(thread_ids))
        sql = f"select piece, count(*) from archived_outputs where {where} group by 1"
        held = db.execute(sql, [listed]).fetchall()
        return {piece: count for piece, count in held if not self.pieces.is_sound(piece)}

    def losses(self, db: sqlite3.Connection, thread_ids: Iterable[str] | None = None) -> list[str]:
        """One sentence if any is lost, to be followed by the `REMEDY`."""
        count = sum(self.lost(db, thread_ids).values())
        return [f"{self.folder} has lost {count:,} of the outputs that keep_tool_text moved there."] * bool(
            count
        )
