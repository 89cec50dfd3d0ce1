"""Looking through a finished folder for every value that was found."""

import gzip
import re
import sqlite3
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from agent_history_ingest.model.errors import HistoryError
from agent_history_ingest.store.tables import SHARED

from ..redaction.known_values import Match
from ..redaction.redactor import Redactor
from ..redaction.scanning import chunks, gathered, text_columns

_CHUNK_BYTES, _OVERLAP_BYTES = 4 * 1024**2, 32 * 1024
_GZIP = b"\x1f\x8b"
# Those that may stand inside a word.
_INLINE_TAG = re.compile(rb"</?(?:span|em|strong|s|code|a|samp)\b[^>]*>")
_ESCAPES = {b"&lt;": b"<", b"&gt;": b">", b"&#34;": b'"', b"&quot;": b'"', b"&#39;": b"'", b"&#x27;": b"'"}


Scan = Generator[tuple[str, list[Match]], None, None]


def verify(folder: Path, redactor: Redactor, own_text: str) -> None:
    """Overflow pages split values and the index compresses its terms, so the bytes alone are not enough.

    `own_text` is what every publication says, whatever the history. In the bytes it proves nothing.
    """
    scans = []
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            if file.read(15) == b"SQLite format 3":
                scans += [(path, _opened(path, scan, redactor)) for scan in (_cells, _terms)]
        scans.append((path, _bytes(path, redactor, own_text.encode("utf-8", "replace").lower())))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda each: _refuse_any_hit(*each), scans))


def verify_site(redactor: Redactor, own_text: bytes, files: Iterable[Path]) -> None:
    """Each file as it is stored, and as a browser would unpack and show it. `own_text` is in lower case."""
    for path in files:
        _refuse_any_hit(path, _readings(path, redactor, own_text))


def _readings(path: Path, redactor: Redactor, own_text: bytes) -> Scan:
    content = path.read_bytes()
    yield "the site's bytes", _telling(content, redactor, own_text)
    if content.startswith(_GZIP):
        yield "the site's index", _telling(gzip.decompress(content), redactor, own_text)
    elif path.suffix == ".html":
        text = _INLINE_TAG.sub(b"", content)
        for escaped, plain in _ESCAPES.items():
            text = text.replace(escaped, plain)
        yield "the site's text", _telling(text.replace(b"&amp;", b"&"), redactor, own_text)


def _telling(text: bytes, redactor: Redactor, own_text: bytes) -> list[Match]:
    # A short value is bound to turn up by chance among these bytes.
    found = redactor.known.remaining(text, only_long=True)
    return [match for match in found if text[match[0] : match[1]].lower() not in own_text]


def _refuse_any_hit(path: Path, scan: Scan) -> None:
    with closing(scan):
        for where, found in scan:
            if found:
                raise HistoryError(
                    f"Verification found a value of kind {found[0][2].kind} in {where} of {path.name}, "
                    "so nothing was published. Please report this."
                )


def _opened(path: Path, scan: Callable[[sqlite3.Connection, Redactor], Scan], redactor: Redactor) -> Scan:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as db:
        yield from scan(db, redactor)


def _bytes(path: Path, redactor: Redactor, own_text: bytes) -> Scan:
    with path.open("rb") as file:
        tail = b""
        while read := file.read(_CHUNK_BYTES):
            chunk, tail = tail + read, read[-_OVERLAP_BYTES:]
            yield "the bytes", _telling(chunk, redactor, own_text)


def _cells(db: sqlite3.Connection, redactor: Redactor) -> Scan:
    for table, columns in text_columns(db, "main").items():
        declared = SHARED[table].columns if table in SHARED else {}
        worded = [name for name in columns if name in declared and declared[name].policy.action == "redact"]
        if table == "tag_changes":
            worded = ["key", "value"]
        for group, only_long in ((worded, False), ([name for name in columns if name not in worded], True)):
            for chunk in chunks(db, table, group, are_short=only_long):
                yield f"the cells of table {table}", redactor.known.remaining(chunk, only_long)


def _terms(db: sqlite3.Connection, redactor: Redactor) -> Scan:
    sql = "select name from sqlite_master where sql like 'create virtual table%'"
    for (index,) in db.execute(sql).fetchall():
        db.execute(f"create virtual table temp.{index}_terms using fts5vocab(main, {index}, row)")
        for chunk in gathered(db.execute(f"select cast(term as blob) from temp.{index}_terms")):
            # Folding accents and splitting placeholders makes short words that no cell has.
            secrets = [match for match in redactor.known.remaining(chunk) if match[2].is_secret]
            yield f"the index {index}", [match for match in secrets if match[1] - match[0] > 8]
