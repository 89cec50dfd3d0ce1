"""Write the reference pages under docs/, and metadata.yaml, from the code."""

import argparse
import json
import sqlite3
import sys
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

import click
import yaml

from agent_history_ingest.machine.database import MIGRATIONS
from agent_history_ingest.machine.migrating import empty_database
from agent_history_ingest.readers import built_in_readers
from agent_history_ingest.store.tables import TABLES
from datasette_agent_history.base.capabilities import INDEX, Capability, named
from datasette_agent_history.base.parameters import FILTERS, Parameter, Surface
from datasette_agent_history.cli import cli
from datasette_agent_history.cli.derived import flag_names
from datasette_agent_history.questions.question import Question
from datasette_agent_history.questions.registry import CHECK_PREFIX, built_in, invariants_in, questions_in

ROOT = Path(__file__).resolve().parents[1]
NOTICE = "Written by scripts/write_reference.py. Change the code, then run `make docs`."
HELP_WIDTH = 100


def described() -> dict[str, dict[str, Any]]:
    """Datasette's metadata for each view and table."""
    views = yaml.safe_load((ROOT / "ingest/agent_history_ingest/store/views.yaml").read_bytes())
    tables = {
        name: {"description": table.description, **table.shown, "like": [name]}
        for name, table in TABLES.items()
    }
    with closing(empty_database(MIGRATIONS)) as db:
        for name, entry in (views | tables).items():
            declared = ChainMap(*(TABLES[table].columns for table in entry.pop("like", [])))
            own = entry.pop("columns", {})
            entry["columns"] = {
                column: own.get(column) or declared[column].meaning
                for (column,) in db.execute("select name from pragma_table_info(?)", [name])
            }
    return views | tables


def metadata_file() -> str:
    document = {"databases": {"history": {"tables": described()}}}
    return f"# {NOTICE}\n{yaml.safe_dump(document, sort_keys=False, width=10_000)}"


def schema_page() -> Iterator[str]:
    tables = described()
    yield "# Schema"
    yield "This describes every table and column of a history, for when you write your own SQL:"
    yield '```sh\nagent-history sql "select title, usd from sessions order by usd desc limit 5"\n```'
    yield (
        "Times are UTC ISO 8601 text. An unknown number is null, never 0. Views are plain SQL, so the file "
        "works in any SQLite client. Datasette hides the tables under [Machinery](#machinery)."
    )
    with closing(empty_database(MIGRATIONS)) as db:
        for heading, hidden in (("Tables and views", False), ("Machinery", True)):
            chosen = {name: table for name, table in tables.items() if table.get("hidden", False) == hidden}
            yield f"## {heading}"
            yield " · ".join(f"[{name}](#{name})" for name in chosen)
            for name, table in chosen.items():
                yield from table_section(db, name, table)


def table_section(db: sqlite3.Connection, name: str, table: dict[str, Any]) -> Iterator[str]:
    (kind,) = db.execute("select type from sqlite_master where name = ?", [name]).fetchone()
    targets = dict(db.execute('select "from", "table" from pragma_foreign_key_list(?)', [name]))
    lines = ["| Column | Type | Meaning |", "|---|---|---|"]
    for column, declared, key in db.execute("select name, type, pk from pragma_table_info(?)", [name]):
        target = targets.get(column)
        facts = [declared.lower(), key and "key", target and f"→ [{target}](#{target})"]
        meaning = table["columns"][column].replace("|", r"\|")
        lines.append(f"| `{column}` | {', '.join(filter(None, facts))} | {meaning} |")
    yield f"### {name}"
    yield ("A view. " if kind == "view" else "") + table["description"]
    yield "\n".join(lines)


def commands_page() -> Iterator[str]:

    yield "# Commands"
    yield "This is the help of every command. Your own copy prints the same:"
    yield "```sh\nagent-history search --help\n```"
    yield from command_sections(click.Context(cli, info_name="agent-history", terminal_width=HELP_WIDTH))


def command_sections(context: click.Context) -> Iterator[str]:
    command = context.command
    yield f"## {context.command_path}"
    yield f"```text\n{command.get_help(context)}\n```"
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            if (child := command.get_command(context, name)) and not child.hidden:
                yield from command_sections(click.Context(child, parent=context, info_name=name))


def questions_page() -> Iterator[str]:
    yield "# Questions and checks"
    yield "These are the ready-made reports, and the checks of the data. To run one:"
    yield "```sh\nagent-history ask cost_by_day --since 7d\n```"
    yield "[Asking questions](asking.md) has the other ways. A parameter that is left empty has its default."
    yield "## Filters"
    yield "\n".join(
        ["| Filter | Meaning |", "|---|---|", *(f"| `{f.name}` | {f.help} |" for f in FILTERS.values())]
    )
    for group, questions in groupby(questions_in(built_in()), lambda question: question.group):
        yield f"## {group}"
        for question in questions:
            yield from question_section(question)
    yield "## Checks"
    yield "Each is the canned query `check_NAME`. Only a **zero** check fails when it has rows."
    rows = [
        f"| `{each.name.removeprefix(CHECK_PREFIX)}` | {each.kind} | {each.about} | {each.fix} |"
        for each in invariants_in(built_in())
    ]
    yield "\n".join(["| Name | Kind | Finds | What to do |", "|---|---|---|---|", *rows])


def question_section(question: Question) -> Iterator[str]:
    yield f"### {question.name}"
    yield f"**{question.title}.** {question.about}"
    lines = [f"- Columns: {', '.join(f'`{name}`' for name in question.columns)}."]
    for each in question.parameters.values():
        if each.name not in FILTERS:
            default = f", default `{each.default}`" if each.default else ""
            lines.append(f"- `{each.name}` ({' or '.join(each.choices) or each.kind}{default}): {each.help}")
    if unused := [f"`{name}`" for name in FILTERS if name not in question.parameters and name != "tz"]:
        lines.append(f"- Not filtered by {', '.join(unused)}.")
    yield "\n".join(lines)


def capabilities_page() -> Iterator[str]:
    yield "# What you can ask, and where"
    yield (
        "Each entry is one thing that you can ask of a history, with its command, its address and its MCP tool. "
        "All three give the same answer."
    )
    yield "```sh\nagent-history search timeout --json\n```"
    yield (
        "An address follows `/-/history/DATABASE/`, and gives JSON if you add `.json`. "
        "[Questions](questions.md) lists the reports that `ask` runs, and says what each filter means."
    )
    for name, (_, surfaces) in INDEX.items():
        yield from capability_section(named(name), surfaces.split())


def capability_section(capability: Capability, surfaces: list[Any]) -> Iterator[str]:
    has_subject = "subject" in capability.parameters_on("web")
    names = {
        "cli": f"Command `agent-history {capability.name}`",
        "web": f"Address `/{capability.page}{'/ID' * has_subject}`",
        "mcp": f"Tool `{capability.short_name}`",
    }
    yield f"## {capability.name}"
    yield " ".join(capability.about.split())
    rows = [[*(names[surface] for surface in surfaces), "Meaning"], ["---"] * (len(surfaces) + 1)]
    for parameter in capability.parameters:
        choices = f" One of {', '.join(parameter.choices)}." if parameter.choices else ""
        rows.append([*(spelling(parameter, surface) for surface in surfaces), parameter.help + choices])
    if capability.parameters:
        yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    else:
        yield ". ".join(rows[0][:-1]) + "."
    if capability.filters:
        yield f"Filters: {', '.join(f'`{name}`' for name in capability.filters)}."


def spelling(parameter: Parameter, surface: Surface) -> str:
    if not (found := parameter.on(surface)):
        return ""
    name, there = found
    if surface == "cli":
        name = ", ".join(flag_names(name, there)) or "the argument"
    name = "in the address" if name == "subject" else name if name.startswith("the ") else f"`{name}`"
    most = f", at most {there.most:,}" if there.most < Parameter.most else ""
    return name + f", default {there.default}" * bool(there.default) + most


def sources_page() -> Iterator[str]:
    yield "# Sources"
    yield (
        "A source is the folder or file in which one agent keeps its history. A sync finds most of them by itself. "
        "To see where it looks on your machine, and what it finds there, run:"
    )
    yield "```sh\nagent-history sources\n```"
    yield (
        "To read from another place, give `sync` the agent's flag. In filters and in SQL, the kind of agent is "
        "called its `runtime`."
    )
    yield "## What each can tell"
    yield (
        "Agents differ in what they write down, and we could not check every reader against real files. "
        "A recording is a store that the real agent wrote against a scripted model, so its true bill is known."
    )
    heads = [
        "Agent",
        "Flag takes",
        "Standard places",
        "Tokens",
        "Tool calls",
        "Forks, sub-agents",
        "Checked against",
    ]
    rows = [heads, ["---"] * len(heads)]
    for reader in sorted(built_in_readers().values(), key=lambda reader: reader.label.lower()):
        *facts, page = reader.described
        page = f"sources/{page or reader.runtime}.md"
        name = f"[{reader.label}]({page})" if (ROOT / "docs" / page).exists() else reader.label
        rows.append([name, f"`--{reader.runtime}`: {reader.takes}", *facts])
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    yield (
        "Unknown usage is null, never zero. The Health page says what each of your sources does not record; "
        "Claude Code, for one, leaves no trace of what it spends on titles and recaps. "
        "[Adding a reader](adding-a-reader.md) takes one class."
    )


def summaries_file() -> str:
    context = click.Context(cli)
    return (
        json.dumps({name: cli.summary(context, name) for name in cli.list_commands(context)}, indent=2) + "\n"
    )


# Each function yields its page's Markdown blocks.
PAGES: dict[str, Callable[[], Iterator[str]]] = {
    "schema.md": schema_page,
    "commands.md": commands_page,
    "capabilities.md": capabilities_page,
    "questions.md": questions_page,
    "sources.md": sources_page,
}


def files() -> Iterator[tuple[str, str]]:
    # The page of commands shows the summaries, so they are written first.
    yield "datasette_agent_history/cli/summaries.json", summaries_file()
    yield "metadata.yaml", metadata_file()
    for name, blocks in PAGES.items():
        yield f"docs/{name}", "\n\n".join([f"<!-- {NOTICE} -->", *blocks()]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and exit 1 if a page is stale")
    check = parser.parse_args().check
    stale = []
    for name, text in files():
        path = ROOT / name
        if not check:
            path.write_text(text, encoding="utf-8", newline="\n")
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            stale.append(name)
    if stale:
        sys.exit(f"Out of date: {', '.join(stale)}. Run `make docs`.")


if __name__ == "__main__":
    main()
