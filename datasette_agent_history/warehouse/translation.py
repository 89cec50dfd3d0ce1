"""SQLite's SQL, with its parameters, as DuckDB's. sqlglot does the syntax; the differences of meaning are here."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

import sqlglot
from sqlglot import exp

from agent_history_ingest.machine.config import load_config
from agent_history_ingest.model import times
from agent_history_ingest.model.errors import CannotRunError
from agent_history_ingest.model.periods import moment, time_zone

from ..base.functions import PLAN_FUNCTIONS
from ..questions.macros import IS_UNFILTERED, PERCENTILE, PLACEHOLDER, SQLITE, SUMS_FROM_ROWS
from .layout import quoted

# Functions that only DuckDB has, or that are worked out here, pass through sqlglot under names of our own.
DUCKDB = replace(
    SQLITE,
    macros={
        **SQLITE.macros,
        "local_week": "week_of(local_time(substr({0}, 1, 16), :tz))",
        "local_weekday": "weekday_of(local_time(substr({0}, 1, 16), :tz))",
        "ms_between": "(stored_ms({1}) - stored_ms({0}))",
        "minutes_ago": "minutes_before(:now, {0})",
        "may_have_spent": "true",
        "has_spent_only_within": IS_UNFILTERED,
        "percentile_ms": PERCENTILE.replace("NUMBERS", "(select each_number({0}) as value)"),
    },
    tables={**SQLITE.tables, **SUMS_FROM_ROWS},
)
_TEMPLATES = {
    "week_of": "strftime(date_trunc('week', cast({0} as timestamp)), '%Y-%m-%d')",
    "weekday_of": "isodow(cast({0} as timestamp))",
    "stored_ms": "epoch_ms(cast({0} as timestamp))",
    "each_number": "cast(unnest(string_split({0}, ',')) as bigint)",
    "lower_case": "lower({0})",
    "total": "cast(coalesce(sum({0}), 0) as double)",
}
_FIRST_YEAR = 2020


def translated(sql: str, parameters: Mapping[str, object] | Sequence[object]) -> tuple[str, set[str]]:
    """The SQL, and the tables that it names."""
    try:
        tree: Any = sqlglot.parse_one(_with_values(sql, parameters), read="sqlite")
    except sqlglot.errors.SqlglotError as error:
        reason = str(error).splitlines()[0]
        raise CannotRunError(f"That SQL cannot be translated for DuckDB: {reason}") from None
    if not isinstance(tree, exp.Query):
        raise CannotRunError("Only a SELECT can run on a target.")
    names = {table.name for table in tree.find_all(exp.Table)}
    if any("_fts" in name for name in names):
        raise CannotRunError("Full-text search does not run on a target. Run it on a history database.")
    # Innermost first, since a rewrite copies what lies below it.
    for node in reversed(list(tree.dfs())):
        try:
            rewritten = _rewritten(node)
        except IndexError:
            raise CannotRunError(f"That SQL gives too few arguments in {node.sql()}.") from None
        if rewritten is not None:
            node.replace(rewritten)
    return tree.sql("duckdb", unsupported_level=sqlglot.ErrorLevel.IGNORE, comments=False), names


def _with_values(sql: str, parameters: Mapping[str, object] | Sequence[object]) -> str:
    """Values go in as literals, whose types DuckDB settles from their use as SQLite does."""
    in_order: Iterator[object] = iter(parameters)

    def value(match: Any) -> str:
        if not match[1] and match[0] != "?":
            return str(match[0])
        try:
            given = parameters[match[1]] if isinstance(parameters, Mapping) else next(in_order)
        except (KeyError, StopIteration):
            raise CannotRunError(f"That SQL has the parameter {match[0]}, but no value for it.") from None
        return "null" if given is None else quoted(given) if isinstance(given, str) else str(given)

    return PLACEHOLDER.sub(value, sql)


def _raw(sql: str) -> exp.Expression:
    return exp.Var(this=sql)


def _rewritten(node: Any) -> Any:
    if isinstance(node, exp.Anonymous):
        return _function(node.name.lower(), node.expressions)
    is_call = isinstance(node, exp.Table) and isinstance(node.this, exp.Anonymous)
    if is_call and node.this.name.lower() == "json_each":
        listed = node.this.expressions[0].sql("duckdb")
        key = "cast(key as bigint)" if listed.startswith("'[") else "key"
        value = "cast(value as bigint)" if re.match(r"'\[\d", listed) else "json_extract_string(value, '$')"
        rows = f"(select {key} as key, {value} as value from json_each({listed}))"
        return _raw(f'{rows} as "{node.alias or "json_each"}"')
    is_cross_join = isinstance(node, exp.Join) and node.kind == "CROSS"
    if is_cross_join and (node.args.get("on") or node.args.get("using")):
        # To SQLite it is an inner join whose order is fixed.
        node.set("kind", None)
    if isinstance(node, exp.Literal) and not node.is_string and "." in node.name:
        return _raw(f"cast({node.name} as double)")
    if isinstance(node, exp.Div):
        # As in SQLite: whole numbers give a whole number, and nothing is divided by zero.
        return _raw(f"({node.left.sql('duckdb')} // nullif({node.right.sql('duckdb')}, 0))")
    if isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.INTEGER_TYPES):
        return _raw(f"cast(trunc(cast({node.this.sql('duckdb')} as double)) as bigint)")
    if isinstance(node, exp.Limit) and not re.fullmatch(r"\d+|ALL", count := node.expression.sql("duckdb")):
        return exp.Limit(expression=_raw(f"(select if({count} < 0, null, {count}))"))
    return None


def _function(name: str, arguments: list[Any]) -> exp.Expression | None:
    texts = [argument.sql("duckdb") for argument in arguments]
    if name in _TEMPLATES:
        return _raw(_TEMPLATES[name].format(*texts))
    if name in ("since_time", "until_time"):
        found = moment(arguments[0].name, time_zone(arguments[1].name), name.removesuffix("_time"))
        return _raw(quoted(found or ""))
    if name == "minutes_before":
        start = quoted(times.normalised(arguments[0].name) or times.now())
        earlier = f"cast({start} as timestamp) - to_minutes(cast({texts[1]} as bigint))"
        return _raw(f"strftime({earlier}, '%Y-%m-%dT%H:%M:%S.%gZ')")
    if name in PLAN_FUNCTIONS:
        plans = load_config().plans.items()
        cases = (f"when {quoted(agent)} then {getattr(plan, PLAN_FUNCTIONS[name])}" for agent, plan in plans)
        kind = "double" if name == "plan_usd" else "bigint"
        return _raw(f"cast(case {texts[0]} when null then null {' '.join(cases)} end as {kind})")
    if name == "local_time":
        minutes = _offset_minutes(arguments[1].name).format(texts[0])
        local = f"cast({texts[0]} || ':00' as timestamp) + to_minutes({minutes})"
        return _raw(f"strftime({local}, '%Y-%m-%d %H:%M:%S')")
    return None


@cache
def _offset_minutes(zone_name: str) -> str:
    """The zone's rules as a CASE, so that a target and the history agree, and DuckDB needs no extension."""
    zone, day, quarter = time_zone(zone_name), timedelta(days=1), timedelta(minutes=15)

    def offset(point: datetime) -> int:
        return (point.astimezone(zone).utcoffset() or timedelta()) // timedelta(minutes=1)

    point, branches = datetime(_FIRST_YEAR, 1, 1, tzinfo=UTC), []
    while point < datetime.now(UTC) + 366 * day:
        before = offset(point)
        if offset(point + day) == before:
            point += day
            continue
        while offset(point) == before:
            point += quarter
        branches.append(f"when {{0}} < '{times.stamp(point)[:16]}' then {before}")
    return f"case {' '.join(branches)} else {offset(point)} end" if branches else str(offset(point))
