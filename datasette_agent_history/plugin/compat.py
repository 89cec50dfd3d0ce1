"""Everything that differs between Datasette 0.65 and 1.0."""

from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any

from datasette.version import __version_info__

from ..questions.summaries import canned
from .served import histories, registry_of

IS_1_0 = __version_info__[0] != "0"


def metadata(datasette: Any, key: str | None, database: str | None) -> dict[str, Any]:
    """For 0.65's `get_metadata` hook, which is called many times in each request."""
    if key not in (None, "databases", "tables", "description"):
        return {}
    wanted = [history for history in histories(datasette).values() if database in (None, history.name)]
    return {"databases": {history.name: {"tables": history.tables} for history in wanted}} if wanted else {}


async def configure(datasette: Any) -> None:
    """Give 1.0 at start-up what 0.65 asks for through hooks. The person's own settings win."""
    if not IS_1_0:
        return
    for name, history in histories(datasette).items():
        configured = (
            datasette.config.setdefault("databases", {}).setdefault(name, {}).setdefault("tables", {})
        )
        for table, entry in history.tables.items():
            description, columns = entry.pop("description", None), entry.pop("columns", {})
            configured[table] = entry | configured.get(table, {})
            await _describe(datasette, name, table, description, columns)
        for query, entry in canned_queries(datasette, name).items():
            if not await datasette.get_query(name, query):
                await datasette.add_query(
                    name, query, parameters=entry.pop("params"), is_trusted=True, **entry
                )


def canned_queries(datasette: Any, database: str) -> dict[str, dict[str, Any]]:
    if database not in histories(datasette):
        return {}
    return {name: canned(question) for name, question in registry_of(datasette).items()}


async def may(datasette: Any, actor: Any, action: str, database: str, query: str | None = None) -> bool:
    if IS_1_0:
        resources = import_module("datasette.resources")
        resource = resources.QueryResource(database, query) if query else resources.DatabaseResource(database)
        return bool(await datasette.allowed(action=action, resource=resource, actor=actor))
    # The first of these that is decided settles it.
    chain = [(action, (database, query) if query else database), ("view-database", database), "view-instance"]
    visible, _ = await datasette.check_visibility(actor, permissions=chain)
    return bool(visible)


def read_through(db: Any, execute: Callable[..., Awaitable[Any]]) -> None:
    """Datasette has no hook for choosing the connection on which a read runs."""
    setattr(db, "_execute_fn" if hasattr(db, "_execute_fn") else "execute_fn", execute)


def close_read_connections(db: Any) -> None:
    """1.0 has read each database before any plugin starts. Its list does not tell a writer's connection apart."""
    if IS_1_0 and db._write_thread is None and db._write_connection is None:
        while db._all_connections:
            db._all_connections.pop().close()


def hide_attached_notes(db: Any) -> None:
    """The database's page links each attached file as if it were served, and 1.0 fails on one that is not."""
    attached = db.attached_databases

    async def others() -> list[Any]:
        return [each for each in await attached() if each.name != "notes"]

    db.attached_databases = others


async def _describe(
    datasette: Any, database: str, table: str, description: str, columns: dict[str, str]
) -> None:
    internal = datasette.get_internal_database()
    await internal.execute_write(
        "insert or ignore into metadata_resources values (?, ?, 'description', ?)",
        [database, table, description],
    )
    await internal.execute_write_many(
        "insert or ignore into metadata_columns values (?, ?, ?, 'description', ?)",
        [(database, table, column, text) for column, text in columns.items()],
    )
