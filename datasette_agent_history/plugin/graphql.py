"""What datasette-graphql needs for a history: wide numbers, typed questions, tags, and the caller's identity."""

import asyncio
import re
import sqlite3
from contextvars import ContextVar
from functools import partial
from typing import Any
from urllib.parse import urlencode

import graphene
from datasette.utils import tilde_decode
from graphene.types.generic import GenericScalar
from graphql import GraphQLError, GraphQLField

from ..base.records import Record, records
from ..questions.question import Question
from . import compat, graphql_numbers
from .host_guard import App
from .served import Served, histories, registry_of
from .web import error_json, links_to, run_on

_SCALARS = {"text": graphene.String, "integer": graphene.BigInt, "number": graphene.Float}
_ARGUMENTS = {"integer": graphene.Int, "number": graphene.Float}
_GRAPHQL_NAME = re.compile(r"[a-zA-Z]\w*", re.A)
_TAGGED_TYPES = {
    "threads": ("thread", "thread_id"),
    "sessions": ("thread", "lineage_id"),
    "turns": ("turn", "turn_id"),
    "items": ("item", "item_id"),
    "provenance": ("source", "source_id"),
}
_OF_THE_BODY = (b"accept", b"accept-encoding", b"content-length", b"content-type", b"transfer-encoding")
_caller: ContextVar[Any] = ContextVar("graphql_caller", default=None)


class Tag(graphene.ObjectType):  # type: ignore[misc]
    subject_kind = subject_id = key = value = thread_id = author = changed_at = graphene.String()
    # A schema only has the types that some field uses, and `_adapt` needs this one.
    as_json = GenericScalar(resolver=lambda tag, info: tag, description="The whole tag as one object.")


async def extra_fields(datasette: Any, database: str) -> list[tuple[str, Any]]:
    if not (history := histories(datasette).get(database)):
        return []

    async def tags(root: object, info: Any, key: str = "", subject_id: str = "") -> list[Record]:
        compat.count_graphql_fetch(info)
        sql = "select * from tags where ? in ('', key) and ? in ('', subject_id) order by changed_at desc"
        return await run_on(datasette, history, lambda db: records(db, sql, [key, subject_id]))

    tags_field = graphene.List(Tag, key=graphene.String(), subject_id=graphene.String(), resolver=tags)
    fields = [("tags", tags_field)]
    for question in registry_of(datasette).values():
        if columns := await _columns(datasette, history, question):
            fields.append((question.name, _question_field(datasette, history, question, columns)))
    return fields


async def _columns(datasette: Any, history: Served, question: Question) -> dict[str, Any]:
    if question.columns:
        return {name: _SCALARS[kind] for name, kind in question.columns.items()}
    try:
        sql, values = f"select * from ({question.sql()}\n) limit 0", dict.fromkeys(question.parameters, "")
        answer = await datasette.get_database(history.name).execute(sql, values, log_sql_errors=False)
    except Exception:
        return {}  # A person's broken question must not take the whole schema with it. Its page says what is wrong.
    return {name: GenericScalar for name in answer.columns if _GRAPHQL_NAME.fullmatch(name)}


def _question_field(datasette: Any, history: Served, question: Question, columns: dict[str, Any]) -> Any:
    async def resolve(root: object, info: Any, /, **given: object) -> list[Record]:
        compat.count_graphql_fetch(info)
        # Through Datasette, so that its permissions and limits apply.
        values = {name: value for name, value in given.items() if value is not None} | {"_shape": "objects"}
        path = f"/{links_to(datasette, history).route}/{question.name}.json"
        response = await datasette.client.get(f"{path}?{urlencode(values)}")
        if response.status_code == 403:
            raise GraphQLError(f"You do not have permission to ask {question.name}.")
        answer = response.json()
        if answer.get("error"):
            raise GraphQLError(answer["error"])
        if answer.get("truncated"):
            raise GraphQLError(f"{question.name} has more rows than max_returned_rows. Filter it.")
        return list(answer["rows"])

    # Declared under other names, since graphene would not take a column called `description` or `class`.
    fields = {
        f"c{index}": graphene.Field(scalar, name=name, resolver=lambda row, info, name=name: row[name])
        for index, (name, scalar) in enumerate(columns.items())
    }
    arguments = {
        name: _ARGUMENTS.get(each.kind, graphene.String)(description=each.help)
        for name, each in question.parameters.items()
    }
    row = type(f"{question.name}Row", (graphene.ObjectType,), fields)
    return graphene.Field(graphene.List(row), args=arguments, resolver=resolve, description=question.about)


def forwarding(datasette: Any, app: App) -> App:
    """datasette-graphql fetches rows with requests of its own, as nobody. They get the caller's credentials."""
    mismatch = compat.graphql_mismatch()

    async def forward(scope: Any, receive: Any, send: Any) -> None:
        if outer := _caller.get():
            headers = [header for header in outer["headers"] if header[0] not in _OF_THE_BODY]
            await app(scope | {"headers": headers, "actor": outer.get("actor")}, receive, send)
        elif scope["type"] == "http" and mismatch and _endpoint(datasette, scope["path"]):
            await error_json(mismatch, 501).asgi_send(send)
        elif scope["type"] == "http" and await _prepared(datasette, scope["path"]):
            token = _caller.set(scope)
            try:
                await app(scope, receive, send)
            finally:
                _caller.reset(token)
        else:
            await app(scope, receive, send)

    return forward


def _endpoint(datasette: Any, path: str) -> re.Match[str] | None:
    prefix = (datasette.plugin_config("datasette-graphql") or {}).get("path", "/graphql")
    path = "/" + path.removeprefix(datasette.setting("base_url")).lstrip("/")
    return re.fullmatch(rf"{re.escape(prefix)}(?:/([^/]+?)(?:\.graphql)?)?", path)


def history_at(datasette: Any, path: str) -> Served | None:
    if not (served := histories(datasette)) or not (match := _endpoint(datasette, path)):
        return None
    return served.get(tilde_decode(match[1]) if match[1] else datasette.get_database().name)


async def _prepared(datasette: Any, path: str) -> bool:
    """If the path is a history's GraphQL endpoint, have its schema ready."""
    if not (history := history_at(datasette, path)) or not (match := _endpoint(datasette, path)):
        return False
    await datasette.invoke_startup()
    await compat.adapt_graphql_schema(datasette, match[1], history, partial(_adapt, datasette, history))
    return True


def _tags_of(kind: str, db: sqlite3.Connection) -> dict[str, dict[str, str | None]]:
    found: dict[str, dict[str, str | None]] = {}
    sql = "select subject_id, key, value from tags where subject_kind = ?"
    for subject, key, value in db.execute(sql, [kind]):
        found.setdefault(subject, {})[key] = value
    return found


def _adapt(datasette: Any, history: Served, schema: Any) -> None:
    types = schema.graphql_schema.type_map
    graphql_numbers.widen(types, history.tables.keys() & types.keys())
    schema.execute_async = partial(graphql_numbers.run_query, schema.graphql_schema)
    for table, (kind, key) in _TAGGED_TYPES.items():

        async def tags(row: object, info: Any, kind: str = kind, key: str = key) -> object:
            # One fetch for all the rows of a query, or a long list would use up its limit.
            fetches = {} if info.context is None else info.context.setdefault("agent_history_tags", {})
            if kind not in fetches:
                compat.count_graphql_fetch(info)
                fetches[kind] = asyncio.ensure_future(run_on(datasette, history, partial(_tags_of, kind)))
            return (await fetches[kind]).get(getattr(row, key), {})

        types[table].fields["tags"] = GraphQLField(
            types["GenericScalar"], resolve=tags, description="Its tags, by key."
        )
