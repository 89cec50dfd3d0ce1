"""All that depends on Datasette's version or on its internals, each with the reason that no public hook will do."""

import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from datasette.plugins import pm
from datasette.version import __version_info__
from datasette_graphql import utils as datasette_graphql
from graphql import GraphQLError

from ..questions.summaries import canned
from .served import Served, histories, registry_of

IS_1_0 = __version_info__[0] != "0"
# Datasette's own defaults would cut a year of days short, and stop a question about a year of work.
_ROOMIER = {"max_returned_rows": 20_000, "sql_time_limit_ms": 15_000}


def register_again(module_name: str) -> None:
    """If a program imports the plugin before Datasette, Datasette registers it while it has no hooks yet."""
    if name := pm.get_name(sys.modules[module_name]):
        pm.register(pm.unregister(name=name), name)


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


async def _describe(
    datasette: Any, database: str, table: str, description: str, columns: dict[str, str]
) -> None:
    """`set_column_metadata` overwrites, so each column would take two calls, and start-up four times as long."""
    internal = datasette.get_internal_database()
    await internal.execute_write(
        "insert or ignore into metadata_resources values (?, ?, 'description', ?)",
        [database, table, description],
    )
    await internal.execute_write_many(
        "insert or ignore into metadata_columns values (?, ?, ?, 'description', ?)",
        [(database, table, column, text) for column, text in columns.items()],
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


def add_templates(env: Any, folder: Path) -> None:
    """Datasette finds a plugin's templates only in its package. These come after --template-dir, as those do."""
    env.loader.loaders[0].searchpath.insert(-1, str(folder))


def read_through(db: Any, pool: Any) -> None:
    """Datasette has no hook for choosing the connection on which a read runs."""
    db.history_pool = pool
    setattr(db, "_execute_fn" if hasattr(db, "_execute_fn") else "execute_fn", pool.execute)


def pool_of(db: Any) -> Any:
    return getattr(db, "history_pool", None)


def close_read_connections(db: Any) -> None:
    """1.0 has read each database before any plugin starts. Its list does not tell a writer's connection apart."""
    if IS_1_0 and db._write_thread is None and db._write_connection is None:
        while db._all_connections:
            db._all_connections.pop().close()


def prepare_connection(datasette: Any, db: Any, connection: sqlite3.Connection) -> None:
    """Nothing public runs Datasette's set-up, and every plugin's, on a connection that we opened."""
    # `_memory` fails to attach a lost file.
    with suppress(*[sqlite3.DatabaseError] * db.is_memory):
        datasette._prepare_connection(connection, db.name)


def forget_file(db: Any, was_seen: bool, exists: bool) -> None:
    """Datasette keeps what it learnt of a file for good, and its front page fails on the size of a missing one."""
    if was_seen:
        db.cached_hash = db._cached_table_counts = None
    db.cached_size = None if exists else 0


def _is_unset(datasette: Any, name: str) -> bool:
    # Datasette keeps no record of what was set. A number that the person gave may be equal, but is another object.
    return datasette.setting(name) is import_module("datasette.app").DEFAULT_SETTINGS[name]


def _is_private(datasette: Any, database: str) -> bool:
    history = histories(datasette).get(database)
    return history is not None and not history.published_level


class _SeenFromHistory:
    """The Datasette instance, as the `Database` that asks it for its limits sees it."""

    def __init__(self, datasette: Any, database: str) -> None:
        self._datasette, self._database = datasette, database

    def __getattr__(self, name: str) -> Any:
        datasette, value = self._datasette, getattr(self._datasette, name)
        is_ours = name in _ROOMIER and _is_unset(datasette, name) and value == datasette.setting(name)
        return _ROOMIER[name] if is_ours and _is_private(datasette, self._database) else value


def give_roomier_limits(datasette: Any, db: Any) -> None:
    """Limits are settings of the whole instance. Other databases must keep them, and the person's own always hold."""
    db.ds = _SeenFromHistory(datasette, db.name)


def time_limit_ms(db: Any) -> int:
    return int(db.ds.sql_time_limit_ms)


def allow_long_pages(datasette: Any) -> None:
    """A table's `_size` is bounded for the whole instance, so it is raised only while nothing else is served."""
    name, default = "max_returned_rows", datasette.setting("max_returned_rows")
    if _is_unset(datasette, name) and datasette.max_returned_rows in (default, _ROOMIER[name]):
        is_alone = all(
            _is_private(datasette, each) for each in datasette.databases.keys() - {"_memory", "_internal"}
        )
        datasette.max_returned_rows = _ROOMIER[name] if is_alone else default


@cache
def graphql_mismatch() -> str | None:
    """datasette-graphql 2 installs beside Datasette 1.0, and then fails on every table's page. So it is left out."""
    if not IS_1_0 or int(version("datasette-graphql").partition(".")[0]) >= 3:
        return None
    pm.unregister(import_module("datasette_graphql"))
    problem = (
        "GraphQL is off, since Datasette 1.0 needs datasette-graphql 3. "
        "Run `datasette install 'datasette-graphql>=3.0a1'`, and start the server again."
    )
    print(f"Warning: {problem}", file=sys.stderr)
    return problem


async def adapt_graphql_schema(
    datasette: Any, database: str | None, history: Served, adapt: Callable[[Any], None]
) -> None:
    """datasette-graphql's hook only adds fields at the top, so the tables' types are changed in its cache."""
    schema = await datasette_graphql.schema_for_database_via_cache(datasette, database)
    if getattr(schema, "adapted_for", None) is not history:
        # That cache goes by name alone, so the schema may be another Datasette's in this process.
        schema.schema = (await datasette_graphql.schema_for_database(datasette, database)).schema
        adapt(schema.schema)
        schema.adapted_for = history


def count_graphql_fetch(info: Any) -> None:
    """datasette-graphql holds only its own fields to its limits. Its `graphql()` in a template has none."""
    if "time_started" not in (context := info.context or {}):
        return
    context["num_queries_executed"] += 1
    used = {
        "time_limit_ms": (time.monotonic() - context["time_started"]) * 1000,
        "num_queries_limit": context["num_queries_executed"],
    }
    for setting, amount in used.items():
        if context[setting] and amount > context[setting]:
            raise GraphQLError(
                f"The query has passed datasette-graphql's {setting} of {context[setting]}. "
                "Ask for less, or raise that setting."
            )
