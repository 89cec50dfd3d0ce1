"""Questions and answers, as they are shown to a person."""

import shlex
from collections.abc import Callable, Mapping
from pathlib import Path

from ..base.formatting import percent
from ..base.parameters import FILTERS
from ..base.records import Record
from .answers import Answer
from .macros import SQLITE, Dialect, parameter_names
from .question import Question

_ON_REQUEST = ("source_group", "branch", "model")


def described(question: Question) -> Record:
    shown = {name: getattr(question, name) for name in ("name", "title", "about", "group", "kind", "columns")}
    parameters = [
        {name: getattr(each, name) for name in ("name", "help", "kind", "default")}
        for each in question.parameters.values()
    ]
    return shown | {"parameters": parameters}


def canned(question: Question, dialect: Dialect = SQLITE) -> Record:
    """As Datasette's metadata gives a canned query."""
    sql = question.sql(dialect)
    shown = {
        "title": question.title,
        "description": question.about,
        "fragment": question.fragment,
        "hide_sql": True,
    }
    return shown | {"sql": sql, "params": list(parameter_names(sql))}


def command_line(question: Question, given: Mapping[str, str], db: Path | None) -> str:
    words = ["agent-history", "ask", question.name]
    for name, value in given.items():
        words += [f"--{name}", value] if name in FILTERS else ["-p", name, value]
    return shlex.join([*words, "--db", str(db)] if db else words)


def ignored_filters(question: Question, given: Mapping[str, object]) -> list[str]:
    names = [
        name for name, value in given.items() if value and name != "tz" and name not in question.parameters
    ]
    return (
        [f"{question.name} cannot be filtered by {' or '.join(names)}, so that was ignored."] if names else []
    )


def condensed(answer: Answer, called: Callable[[str], str] = "`{}`".format) -> tuple[Answer, list[str]]:
    """The answer without the columns that say the same in every row, and notes that say it once."""
    if not answer.rows:
        return answer, ["No rows."]
    values = {
        name: set(column) for name, column in zip(answer.columns, zip(*answer.rows, strict=True), strict=True)
    }
    notes, dropped = [], {name for name in _ON_REQUEST if values.get(name) == {None}}
    if len(versions := values.get("pricing_version", ())) == 1:
        dropped.add("pricing_version")
        notes.append(
            f"Dollars are list prices (table {next(iter(versions))}), not what a subscription charges."
        )
    if shares := values.get("unpriced_share"):
        if worst := max(share or 0 for share in shares):
            notes.append(
                f"Up to {percent(worst)} of a row's responses have no known price, and are left out of it."
            )
        else:
            dropped.add("unpriced_share")
    for missing in sorted(values.keys() & {"missing_usd", "missing_output_tokens"}):
        totals = [
            name for name in values if name.endswith(missing.removeprefix("missing_")) and name != missing
        ]
        if any((row[missing] or 0) * 100 > sum(row[name] or 0 for name in totals) for row in answer.records):
            notes.append(
                f"Some output was never counted. {called(missing)} is an estimate of what is left out."
            )
        else:
            dropped.add(missing)
    kept = [index for index, name in enumerate(answer.columns) if name not in dropped]
    rows = [tuple(row[index] for index in kept) for row in answer.rows]
    return Answer([answer.columns[index] for index in kept], rows, answer.truncated), notes
