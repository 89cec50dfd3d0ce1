"""A private copy of a Codex home. A server migrates and repairs the home it runs on, so it never gets the real one."""

import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from ...reader_api import Folder, Unit, open_foreign
from ..codex import CodexReader

# Other tables arrive empty: one of them holds the account's remote-control enrolments.
_HISTORY_TABLES = ("thread", "project", "rollout_migration", "backfill_state", "_sqlx_migrations")
_BELOW_HOME = re.compile(r".*/((?:archived_)?sessions/.+)")
_CONFIG = """\
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none" }
skills.bundled.enabled = false
features = { apps = false, plugins = false }
"""


def history_files(home: Folder) -> Iterator[Unit]:
    return (unit for unit in CodexReader().discover(home) if unit.format != "logs")


def take(home: Path, copy: Path) -> None:
    for unit in history_files(Folder(home)):
        target = copy / unit.path
        target.parent.mkdir(parents=True, exist_ok=True)
        if unit.origin == "database":
            _copy_database(home / unit.path, target)
        else:
            with suppress(FileNotFoundError):
                shutil.copy2(home / unit.path, target)
    (copy / "config.toml").write_text(_CONFIG, "utf-8")


def _copy_database(path: Path, target: Path) -> None:
    with open_foreign(path) as source, closing(sqlite3.connect(target)) as db, db:
        db.execute("pragma synchronous = off")
        schema = source.execute(
            "select type, name, sql from sqlite_master where sql is not null and name not glob 'sqlite_*'"
        ).fetchall()
        for kind, name, sql in schema:
            if kind == "table":
                db.execute(sql)
                if name.startswith(_HISTORY_TABLES):
                    _copy_rows(source, db, name, target.parent)
        for kind, _, sql in schema:
            if kind != "table":
                db.execute(sql)


def _copy_rows(source: sqlite3.Connection, db: sqlite3.Connection, table: str, copy: Path) -> None:
    def moved(path: str) -> str:
        """The catalogue's paths are absolute, and would lead the server back to the person's files."""
        match = _BELOW_HOME.fullmatch(posix := str(path).replace("\\", "/"))
        is_below = match and "/../" not in posix
        return str(copy / (match[1] if match and is_below else posix.rpartition("/")[2]))

    db.create_function("moved", 1, moved)
    names = [name for (name,) in source.execute("select name from pragma_table_info(?)", [table])]
    columns = ", ".join(f'"{name}"' for name in names)
    values = ", ".join("moved(?)" if name == "rollout_path" else "?" for name in names)
    rows = source.execute(f'select {columns} from "{table}"')
    db.executemany(f'insert into "{table}" ({columns}) values ({values})', rows)
