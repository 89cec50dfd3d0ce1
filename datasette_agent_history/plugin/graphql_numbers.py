"""Numbers in GraphQL. datasette-graphql has only 32-bit whole ones in filters, and takes a view's ratios for text."""

import math
from collections.abc import Iterable
from contextlib import closing
from copy import copy
from functools import cache
from inspect import isawaitable
from typing import Any

from graphql import (
    ExecutionResult,
    GraphQLError,
    GraphQLFloat,
    GraphQLInputField,
    GraphQLInputObjectType,
    GraphQLInt,
    GraphQLList,
    GraphQLScalarType,
    GraphQLSchema,
    VariablesInAllowedPositionRule,
    execute,
    get_named_type,
    parse,
    specified_rules,
    type_from_ast,
    validate,
)

from agent_history_ingest.machine.database import MIGRATIONS
from agent_history_ingest.machine.migrating import empty_database

_COMPARISONS = ("eq", "not", "gt", "gte", "lt", "lte", "in", "notin")
_MAY_HOLD_A_NUMBER = ("Int", "BigInt", "Float", "String")


def _number(value: Any) -> Any:
    try:
        if not isinstance(value, bool) and math.isfinite(float(value)):
            return value
    except (TypeError, ValueError, OverflowError):
        pass
    raise GraphQLError(f"{str(value)[:40]!r} is not a number.")


_NUMBER = GraphQLScalarType(
    "Number", parse_value=_number, description="A whole number of any size, or a fraction."
)


def widen(types: dict[str, Any], tables: Iterable[str]) -> None:
    """Have these tables' numeric columns give, and be compared with, any number."""
    types["Number"] = _NUMBER
    types["IntegerOperations"].fields = _comparing_numbers(types["IntegerOperations"])
    ratios = GraphQLInputObjectType("RatioOperations", _comparing_numbers(types["StringOperations"]))
    types[ratios.name] = ratios
    for table in tables:
        for name, field in types[table].fields.items():
            if field.type is GraphQLInt:
                field.type = types["BigInt"]
            elif field.type is not GraphQLFloat and (kind := _numbers_of_views().get((table, name))):
                field.type = GraphQLFloat if kind == "REAL" else types["BigInt"]
                types[f"{table}Filter"].fields[name].type = ratios


@cache
def _numbers_of_views() -> dict[tuple[str, str], str]:
    """Before SQLite 3.41, a view does not tell the type of a cast. A table made from the view does."""
    found: dict[tuple[str, str], str] = {}
    with closing(empty_database(MIGRATIONS)) as db:
        for (view,) in db.execute("select name from sqlite_master where type = 'view'").fetchall():
            db.execute(f"create temp table of_{view} as select * from {view}")
            sql = "select name, type from pragma_table_info(?) where type in ('INT', 'REAL')"
            found |= {(view, name): kind for name, kind in db.execute(sql, [f"of_{view}"])}
    return found


def _comparing_numbers(operations: GraphQLInputObjectType) -> dict[str, GraphQLInputField]:
    fields = {name: copy(field) for name, field in operations.fields.items()}
    for name in _COMPARISONS:
        fields[name].type = GraphQLList(_NUMBER) if isinstance(fields[name].type, GraphQLList) else _NUMBER
    return fields


class _NumbersInAllowedPosition(VariablesInAllowedPositionRule):
    """GraphQL refuses `$least: Int` where a `Number` is wanted, and such queries were valid in release 0.1.0."""

    def leave_operation_definition(self, operation: Any, *_: Any) -> None:
        self._usages = self.context.get_recursive_variable_usages(operation)
        super().leave_operation_definition(operation)

    def report_error(self, error: GraphQLError) -> None:
        definition: Any = (error.nodes or [])[0]
        wanted = next(usage.type for usage in self._usages if usage.node is (error.nodes or [])[-1])
        given = type_from_ast(self.context.schema, definition.type)
        is_number = get_named_type(wanted) is _NUMBER and str(get_named_type(given)) in _MAY_HOLD_A_NUMBER
        if not is_number or str(given).count("[") != str(wanted).count("["):
            super().report_error(error)


_RULES = [
    _NumbersInAllowedPosition if rule is VariablesInAllowedPositionRule else rule for rule in specified_rules
]


async def run_query(schema: GraphQLSchema, query: str, **options: Any) -> ExecutionResult:
    """As graphene's `execute_async`, which cannot be given other rules."""
    try:
        document = parse(query)
    except GraphQLError as error:
        return ExecutionResult(None, [error])
    if errors := validate(schema, document, _RULES):
        return ExecutionResult(None, errors)
    result = execute(schema, document, **options)
    return await result if isawaitable(result) else result
