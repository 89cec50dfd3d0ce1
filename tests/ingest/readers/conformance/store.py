"""What the conformance suite must know of a reader's store, and the changes that it makes to a copy of one."""

import json
import os
import re
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from reader_checks import MARKER
from support import SHARED

APPLICATIONS = {"linux": ".config", "darwin": "Library/Application Support", "win32": "AppData/Roaming"}
_NOT_TEXT = (b"SQLite format 3", b"\x28\xb5\x2f\xfd", b"\x89PNG", b"PK\x03\x04")
_NEEDS_ESCAPING = re.compile("[\x00-\x1f\ud800-\udfff]")
_STRING_OPENINGS = re.compile(r'(?:": ?|\[)\\?"')


@dataclass(frozen=True)
class Store:
    runtime: str
    made_from: str | Callable[[Path], object]
    """The root of a recording, below shared/recordings, or a function that writes an invented store into a root."""
    place: str | None = None
    """Where the root lies in a home folder. `{app}` is the system's folder for desktop applications."""
    variables: dict[str, str] = field(default_factory=dict)
    """What each variable must be, relative to a root that lies elsewhere, for that root to be found."""
    below: dict[str, str] = field(default_factory=dict, kw_only=True)
    """Instead, for a variable that names a folder further up: where in that folder the root lies."""
    credentials: tuple[str, ...] = ()
    """Files that the agent keeps secrets in, relative to the root."""
    appended: str | None = None
    """A glob of the transcripts to which the agent adds lines."""
    unknown: str = '{"type": "hologram"}'
    """A line of such a file, of an unknown kind whose name holds `hologram`."""
    spoil: Callable[[Path], object] | None = None
    """For a store without such files: adds that unknown record, and a damaged one."""
    systems: tuple[str, ...] = tuple(APPLICATIONS)
    resumes: str | None = None
    """The command that resumes the thread ID."""
    unpriced: tuple[str, ...] = ()
    """Models of the store that have no price."""
    output: str | None = None
    """The JSON key, as a regular expression, of a response's output tokens. None if it has none."""
    splits: bool = False
    """Whether the agent appends a response again as its output grows."""
    stamps: str = ""
    """SQL that dates a database's responses a moment earlier, where the agent dates each change."""
    hour_cache: tuple[str, str] | None = None
    """For `re.sub`: gives each response 1,000 cache writes, all for one hour. None if the format has no tiers."""
    fork_pointer: str = ""
    """A regular expression for the name under which a fork that copies its parent's history points to it."""
    on_windows: tuple[str, str] | None = None
    """A text and its replacement that move it to C:\\work\\my-app, where the folder is no field by itself."""
    origin: str = ""
    """The address of the repository acme/…, as the store has it."""
    has_local_times: bool = False
    """Whether its times name no zone, so that the machine's is taken."""
    is_read_whole: str = ""
    """Why a file that is appended to is read from its start each time, if it is."""
    layout: str = ""
    """Tells a runtime's second entry from its first."""

    @property
    def name(self):
        return "-".join(filter(None, [self.runtime, self.layout]))

    @property
    def expected_file(self):
        if isinstance(self.made_from, str):
            return SHARED / "recordings" / self.made_from.partition("/")[0] / "expected.json"
        return None

    def root_in(self, home, system="linux"):
        return home / (self.place or "store").format(app=APPLICATIONS[system])

    def write(self, root):
        if callable(self.made_from):
            root.mkdir(parents=True)
            self.made_from(root)
        elif (recording := SHARED / "recordings" / self.made_from).is_dir():
            shutil.copytree(recording, root, copy_function=shutil.copyfile)
            for folder, _, _ in os.walk(root):
                Path(folder).chmod(0o700)
        else:
            pytest.skip("the shared recordings are not here")

    def plant_credentials(self, root):
        """Reading one of them moves its access time on from 1970."""
        paths = [root / name for name in self.credentials]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps({"token": MARKER}))
            os.utime(path, (0, path.stat().st_mtime))
        return paths

    def longest_transcript(self, root):
        return max(sorted(root.glob(self.appended)), key=lambda each: each.stat().st_size)

    def add_odd_records(self, root):
        if self.spoil:
            self.spoil(root)
            return
        path = self.longest_transcript(root)
        lines = path.read_bytes().splitlines(keepends=True)
        lines.insert(len(lines) // 2, f'{self.unknown}\n{{"torn": "rec\n'.encode())
        rewrite(path, b"".join(lines))


def files_of(root):
    return sorted(path for path in root.rglob("*") if path.is_file())


def text_files(root):
    contents = ((path, path.read_bytes()) for path in files_of(root))
    return [(path, each.decode()) for path, each in contents if each and not each.startswith(_NOT_TEXT)]


def rewrite(path, content):
    """Some stores have no time but their file's."""
    before = path.stat()
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def databases_of(root):
    return [path for path in files_of(root) if path.read_bytes().startswith(_NOT_TEXT[0])]


def replace_everywhere(root, old, new):
    """Within JSON, and within JSON in a string of it, `new` is escaped as often as it must be."""

    def spelt(found):
        text, spelling = found.string, new
        if not _NEEDS_ESCAPING.search(new):
            return new
        if text.startswith("id: "):
            return old  # Copilot's YAML has a title, in which these would need quotes.
        if not text.lstrip().startswith(("{", "[")):
            return new.encode(errors="replace").decode()
        is_nested = _STRING_OPENINGS.findall(text, 0, found.start())[-1].endswith('\\"')
        for _ in range(1 + is_nested):
            spelling = json.dumps(spelling)[1:-1]
        return spelling

    return substitute(root, re.escape(old), spelt)


def substitute(root, pattern, new):
    """As `re.sub`, in every text file and every cell of text or JSON. Returns whether anything changed."""
    pattern, changes = re.compile(pattern), 0
    for path, text in text_files(root):
        if (changed := pattern.sub(new, text)) != text:
            rewrite(path, changed.encode())
            changes += 1
    columns = """
        select t.name, c.name from pragma_table_list t, pragma_table_info(t.name) c
        where t.type = 'table' and t.name not glob 'sqlite_*' and not c.pk
    """

    def changed_cell(cell):
        if isinstance(cell, bytes) and cell.startswith(b'{"'):
            return changed_cell(cell.decode()).encode()
        return pattern.sub(new, cell) if isinstance(cell, str) else cell

    for path in databases_of(root):
        if pattern.search(path.read_bytes().decode("utf-8", "replace")):
            with closing(sqlite3.connect(path)) as db, db:
                db.create_function("changed", 1, changed_cell)
                for table, column in db.execute(columns).fetchall():
                    changes += db.execute(
                        f'update "{table}" set "{column}" = changed("{column}") where "{column}" <> changed("{column}")'
                    ).rowcount
    return changes > 0
