"""What the conformance suite must know of a reader's store, and the changes that it makes to a copy of one."""

import json
import os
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

    def add_odd_records(self, root):
        if self.spoil:
            self.spoil(root)
            return
        path = max(root.glob(self.appended), key=lambda each: each.stat().st_size)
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


def replace_everywhere(root, old, new):
    for path, text in text_files(root):
        if old in text:
            rewrite(path, text.replace(old, new).encode())
    columns = """
        select t.name, c.name from sqlite_master t, pragma_table_info(t.name) c
        where t.type = 'table' and t.name not glob '*fts*' and not c.pk
    """
    for path in files_of(root):
        if (content := path.read_bytes()).startswith(_NOT_TEXT[0]) and old.encode() in content:
            with closing(sqlite3.connect(path)) as db, db:
                for table, column in db.execute(columns).fetchall():
                    db.execute(
                        f'update "{table}" set "{column}" = replace("{column}", :old, :new) '
                        f'where typeof("{column}") = \'text\' and instr("{column}", :old)',
                        {"old": old, "new": new},
                    )
