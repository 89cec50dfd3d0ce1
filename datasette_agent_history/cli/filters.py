"""The filter flags, which mean what the parameters of the same names do."""

from collections.abc import Callable, Iterable

import click

from ..base.parameters import FILTERS, Parameter
from .options import TEXT, Command, together

Filters = dict[str, str]


def filter_flags(parameters: Iterable[Parameter] = FILTERS.values()) -> Callable[[Command], Command]:
    """Gives the command a `filters` argument, holding those that were given."""

    def collect(ctx: click.Context, param: click.Parameter, value: str | None) -> None:
        filters = ctx.params.setdefault("filters", {})
        if value:
            filters[param.opts[0].removeprefix("--")] = value

    return together(
        *(
            click.option(f"--{each.name}", type=TEXT, expose_value=False, callback=collect, help=each.help)
            for each in parameters
        )
    )
