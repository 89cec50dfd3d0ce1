"""Everything that a program may rely on, as one line for each name."""

import dataclasses
import inspect
import json
import re
import sqlite3
import sys
from contextlib import closing
from importlib import import_module

import click
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from agent_history_ingest.machine.config import Config
from datasette_agent_history.cli import cli
from datasette_agent_history.questions.registry import built_in
from support import run, serve

MODULES = [
    "agent_history_ingest",
    "agent_history_ingest.agents_sdk",
    "agent_history_ingest.reader_api",
    "datasette_agent_history",
]
# ID stands for a session. Those that change something come last.
REPORTS = [
    *("status --verify", "sources", "prices", "search discount", "recent", "show ID", "lineage ID"),
    *("export ID --depth full", "resume ID", "ask", "ask cost_by_day", "check", "digest", "sql select(1)"),
    *(
        "tags",
        "errors",
        "playbook list",
        "playbook status",
        "playbook recall rounding",
        "playbook reflect ID",
    ),
    *(
        "profile --dry-run",
        "forget ID --dry-run",
        "publish OUT",
        "push OUT.duckdb",
        "restore ID --to OUT.files",
    ),
    *("tag thread ID seen", "playbook add Retry", "sync --full", "merge OUT.other.db"),
]
PAGES = [
    *(".json?period=all", "sessions.json", "search.json?q=discount", "session/ID.json", "lineage/ID.json"),
    *("questions.json", "health.json", "tags.json", "errors.json", "playbook.json", "reflect/ID.json"),
    *("export/ID.json", "profile.json"),
]
_GRAPHQL = "{ __schema { types { name fields { name } } } }"


async def surface(db, session):
    """`db` is changed, so give a copy."""
    names = {*python_names(), *command_names(cli, "agent-history"), *question_names(), *settings(Config)}
    names |= {*await served_names(db, session), *await tool_names(db), *report_keys(db, session)}
    return names | set(schema_names(db))


def python_names():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield from _object_names(f"python {module.__name__}.{name}", getattr(module, name))


def _object_names(name, value):
    yield name
    if inspect.isfunction(value) or (inspect.isclass(value) and not issubclass(value, Exception)):
        for place, each in enumerate(inspect.signature(value).parameters.values()):
            yield f"{name} takes {each.name}"
            if each.kind is each.POSITIONAL_OR_KEYWORD:
                yield f"{name} takes {each.name} in place {place}"
            if each.default is not each.empty:
                yield f"{name} can do without {each.name}"
    if inspect.ismodule(value):
        for member in value.__all__:
            yield from _object_names(f"{name}.{member}", getattr(value, member))
    if inspect.isclass(value):
        for member, found in vars(value).items():
            if not member.startswith("_") and (inspect.isfunction(found) or isinstance(found, property)):
                yield from _object_names(f"{name}.{member}", found)


def command_names(command, name):
    yield f"command {name}"
    for parameter in command.params:
        if not getattr(parameter, "hidden", False):
            yield from (f"command {name} {flag}" for flag in [*parameter.opts, *parameter.secondary_opts])
            for choice in getattr(parameter.type, "choices", ()):
                yield f"command {name} {parameter.opts[0]} {choice}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            yield from command_names(command.get_command(context, child), f"{name} {child}")


def question_names():
    for name, question in built_in().items():
        yield f"query {name}"
        yield from (f"query {name} takes {parameter}" for parameter in question.parameters)
        yield from (f"query {name} gives {column}" for column in question.columns)


def settings(section, prefix="setting "):
    for field in dataclasses.fields(section):
        yield prefix + field.name
        if dataclasses.is_dataclass(field.default_factory):
            yield from settings(field.default_factory, f"{prefix}{field.name}.")


def schema_names(db):
    sql = """
        select tables.name, columns.name from sqlite_master as tables, pragma_table_info(tables.name) as columns
        where tables.name not glob '*_fts_*' and tables.name not glob '*sqlite_*'
    """
    with closing(sqlite3.connect(db)) as connection:
        return [f"column {table}.{column}" for table, column in connection.execute(sql)]


def report_keys(db, session):
    with closing(sqlite3.connect(db)) as connection:
        connection.execute("vacuum into ?", [str(db.parent / "out.other.db")])
    for report in REPORTS:
        words = [
            word.replace("ID", session).replace("OUT", str(db.parent / "out")) for word in report.split()
        ]
        result = run(*words, "--json", "--db", db)
        assert result.exit_code == 0, f"{report}: {result.output}"
        yield from _keys(f"json {report}: ", json.loads(result.stdout))


async def served_names(db, session):
    client, names = (await serve(db)).client, []
    paths = [*(f"/-/history/history/{page}" for page in PAGES), "/history/cost_by_day.json"]
    for path in paths:
        response = await client.get(path.replace("ID", session))
        assert response.status_code == 200, path
        # Datasette owns the keys of a canned query's answer.
        names += _keys(f"route {path}: ", response.json() if path.startswith("/-/") else None)
    # A request with nothing in it is refused, but not as unknown.
    for path in ["/-/history/history/traces", "/-/history/history/tags"]:
        if (await client.post(path)).status_code != 404:
            names.append(f"route POST {path}")
    types = (await client.post("/graphql/history", json={"query": _GRAPHQL})).json()["data"]["__schema"][
        "types"
    ]
    (root,) = (each for each in types if each["name"] == "Query")
    return names + [
        f"graphql {field['name']}" for field in root["fields"] if not re.search("_fts|^_", field["name"])
    ]


async def tool_names(db):
    # What is not listed by default still answers.
    (config := db.with_name("list-all.yaml")).write_text("mcp: {list_all: true}")
    arguments = ["-m", "datasette_agent_history", "mcp", "--db", str(db), "--config", str(config)]
    server = StdioServerParameters(command=sys.executable, args=arguments)
    async with Client(stdio_client(server, errlog=sys.__stderr__)) as client:
        tools = (await client.list_tools()).tools
    return [
        f"mcp {tool.name} {argument}".rstrip()
        for tool in tools
        for argument in ["", *tool.input_schema.get("properties", {})]
    ]


def _keys(prefix, value):
    yield prefix.rstrip(": ")
    if isinstance(value, list):
        for each in value:
            yield from _keys(prefix, each)
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from _keys(f"{prefix}.{key}", each)
