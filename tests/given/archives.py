"""The archive, and what is left in our files."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from agent_history_ingest.archive.catalogue import Archive


@pytest.fixture
def archive(history):
    return Archive(history.db)


@pytest.fixture
def rebuild(history):
    """Delete the agents' folders and the database, and sync with no source named."""

    def rebuild():
        for name in ("claude", "codex"):
            shutil.rmtree(history.folder / name, ignore_errors=True)
        for path in history.folder.glob("history.db*"):
            path.unlink()
        return history.sync({}, full=True)

    return rebuild


@pytest.fixture
def side_file():
    """Give a Claude session a tool call whose whole output is in a file of its own."""

    def add(session, text):
        path = session.path.with_suffix("") / "tool-results" / f"b{session.id[:8]}.txt"
        path.parent.mkdir(parents=True)
        path.write_text(text)
        preview = f"<persisted-output>\nOutput too large. Full output saved to: {path}\n</persisted-output>"
        session.tool("Bash", {"command": "make"}, preview, details={"persistedOutputPath": str(path)})
        return path

    return add


@pytest.fixture
def catalogue(history):
    """Write Codex's catalogue, from rows of id, title and first message."""

    def write(*rows):
        history.codex.folder.mkdir(exist_ok=True)
        with closing(sqlite3.connect(history.codex.folder / "state_5.sqlite")) as db, db:
            db.execute("drop table if exists threads")
            db.execute("create table threads (id, title, first_user_message, policy default 'unselected')")
            db.execute("create table if not exists enrollments as select 'credential' as token")
            db.executemany("insert into threads (id, title, first_user_message) values (?, ?, ?)", rows)

    return write


@pytest.fixture
def traces(history, archive):
    """Where a word is in our own files: their bytes, cells, index terms and decompressed pieces."""

    def find(word):
        paths = [*history.folder.glob("history*"), *archive.folder.rglob("*")]
        contents = {path.name: path.read_bytes() for path in paths if path.is_file()}
        pieces = [path.stem for path in archive.pieces.files()]
        contents["pieces"] = b"".join(archive.pieces.contents(pieces))
        for path in history.folder.glob("history*.db"):
            with closing(sqlite3.connect(path)) as db:
                for (table,) in db.execute("select name from sqlite_master where type = 'table'").fetchall():
                    if table.endswith("_fts"):
                        db.execute(
                            f"create virtual table temp.terms_{table} using fts5vocab(main, {table}, row)"
                        )
                        table = f"terms_{table}"
                    contents[table] = repr(db.execute(f"select * from {table}").fetchall()).encode()
        return {name for name, content in contents.items() if word.encode() in content.lower()}

    return find


@pytest.fixture
def failed_checks(history):
    def run():
        result = history.run("check")
        return result.output if result.exit_code else None

    return run
