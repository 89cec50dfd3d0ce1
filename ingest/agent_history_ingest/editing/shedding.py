"""Moving old tool output out of the database and its index, and back. A kill between any two steps loses nothing."""

import json
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from ..archive import accounting
from ..archive.catalogue import Archive
from ..archive.outputs import REMEDY, SHORT_CHARACTERS, Outputs
from ..archive.pieces import DamagedArchiveError
from ..store import search_index
from ..store.connection import transaction
from ..store.statements import add_to_setting, column
from .oldness import IS_ARCHIVED, IS_OLD

FREED = "tool_text_freed"
"""The setting that counts the characters that have left since the file last shrank."""
_PIECE_CHARACTERS = 512 * 1024
_PIECES_IN_A_COMMIT = 64
_TO_SHED = f"""
    select thread_id, item_id, {IS_ARCHIVED} from items cross join item_blobs using (item_id)
    where {IS_OLD} and output is not null order by thread_id, seq, item_id
"""
_TO_BRING_BACK = f"""
    select piece, json_group_array(item_id) from archived_outputs cross join items using (item_id) group by 1
    having count(*) < max(piece_outputs) or not min(coalesce({IS_OLD}, false))
"""
# A merge that was killed can leave these.
_WITHOUT_A_CALL = """
    delete from archived_outputs as archived
    where not exists (select 1 from item_blobs where item_id = archived.item_id and output is null)
"""
_IN_PART = """
    select piece, json_group_array(item_id) from archived_outputs group by 1 having count(*) < max(piece_outputs)
"""


def unsoundness(db: sqlite3.Connection, database: Path) -> str | None:
    """Why no text may be trusted to this archive, with the remedy."""
    archive = Archive(database)
    if lost := Outputs(database).losses(db):
        return f"{lost[0]} {REMEDY}"
    if problems := accounting.losses(db, archive) or archive.verify()[1]:
        return (
            f"T{problems[0][1:]}. `agent-history status --verify` names all the damage. Put those files back from a "
            "backup, or run `agent-history sync --full`, which archives again what your agents still have."
        )
    return None


def shed(db: sqlite3.Connection, database: Path, before: str, must_stay: Callable[[str], bool]) -> int:
    """Returns how many threads keep their old output because the archive lacks their transcripts."""
    outputs, unarchived, by_thread = Outputs(database), set(), defaultdict(list)
    for thread_id, item_id, is_archived in db.execute(_TO_SHED, {"before": before}):
        if is_archived:
            by_thread[thread_id].append(item_id)
        else:
            unarchived.add(thread_id)
    written: list[tuple[str, str, dict[str, str]]] = []
    for thread_id, item_ids in by_thread.items():
        for texts in _in_pieces(db, item_ids, must_stay):
            written.append((thread_id, outputs.put(texts), texts))
            if len(written) == _PIECES_IN_A_COMMIT:
                _let_go(db, outputs, written)
                written = []
    _let_go(db, outputs, written)
    return len(unarchived)


def _in_pieces(
    db: sqlite3.Connection, item_ids: Iterable[str], must_stay: Callable[[str], bool]
) -> Iterator[dict[str, str]]:
    texts, size = dict[str, str](), 0
    for item_id in item_ids:
        (text,) = db.execute("select output from item_blobs where item_id = ?", [item_id]).fetchone()
        if len(text) > SHORT_CHARACTERS and not must_stay(text):
            texts[item_id] = text
            if (size := size + len(text)) >= _PIECE_CHARACTERS:
                yield texts
                texts, size = {}, 0
    if texts:
        yield texts


def _let_go(
    db: sqlite3.Connection, outputs: Outputs, written: Sequence[tuple[str, str, dict[str, str]]]
) -> None:
    """Only of what is on the disk, and reads back as it is in the database."""
    outputs.pieces.flush()
    for _, piece, texts in written:
        if outputs.texts(piece) != texts:
            raise DamagedArchiveError(outputs.pieces.path(piece), "does not give back what was written")
    places = [(item, thread, piece, len(texts)) for thread, piece, texts in written for item in texts]
    freed = sum(len(text) for *_, texts in written for text in texts.values())
    with transaction(db):
        _set_outputs(db, dict.fromkeys(item_id for item_id, *_ in places))
        db.executemany("insert or replace into archived_outputs values (?, ?, ?, ?)", places)
        add_to_setting(db, FREED, freed)


def _set_outputs(db: sqlite3.Connection, texts: dict[str, str] | dict[str, None]) -> None:
    sql = "select id from items where item_id in (select value from json_each(?))"
    these = f"id in ({', '.join(map(str, column(db, sql, json.dumps(list(texts)))))})"
    search_index.remove_stored(db, these)
    db.executemany("update item_blobs set output = ?2 where item_id = ?1", texts.items())
    search_index.add_stored(db, these)


def bring_back(db: sqlite3.Connection, database: Path, before: str) -> None:
    """Each piece that holds anything which should not be there comes back whole, unless it is lost."""
    db.execute(_WITHOUT_A_CALL)
    _bring_back(db, Outputs(database), db.execute(_TO_BRING_BACK, {"before": before}).fetchall())


def purge_outputs(db: sqlite3.Connection, database: Path) -> None:
    """Leave no piece with the text of a call that the database no longer has."""
    outputs = Outputs(database)
    for piece in _bring_back(db, outputs, db.execute(_IN_PART).fetchall()):
        outputs.pieces.path(piece).unlink(missing_ok=True)


def _bring_back(db: sqlite3.Connection, outputs: Outputs, pieces: Sequence[tuple[str, str]]) -> list[str]:
    """Returns those that cannot be read."""
    lost = []
    for start in range(0, len(pieces), _PIECES_IN_A_COMMIT):
        texts: dict[str, str] = {}
        for piece, item_ids in pieces[start : start + _PIECES_IN_A_COMMIT]:
            try:
                held = outputs.texts(piece)
                texts |= {item_id: held[item_id] for item_id in json.loads(item_ids)}
            except DamagedArchiveError:
                lost.append(piece)
        with transaction(db):
            _set_outputs(db, texts)
            db.executemany("delete from archived_outputs where item_id = ?", [(each,) for each in texts])
    _sweep(db, outputs)
    return lost


def _sweep(db: sqlite3.Connection, outputs: Outputs) -> None:
    if not outputs.folder.exists():
        return
    needed = set(map(outputs.pieces.path, column(db, "select distinct piece from archived_outputs")))
    if (unneeded := set(outputs.pieces.files()) - needed) or not needed:
        _flush(db)
    for path in unneeded:
        path.unlink()
    if not needed:
        shutil.rmtree(outputs.folder)


def _flush(db: sqlite3.Connection) -> None:
    """A usual commit does not wait for the disk, so a power cut could undo it and yet keep a piece's deletion."""
    (usual,) = db.execute("pragma synchronous").fetchone()
    db.execute("pragma synchronous = full")
    db.execute(f"pragma user_version = {db.execute('pragma user_version').fetchone()[0]}")
    db.execute(f"pragma synchronous = {usual}")
