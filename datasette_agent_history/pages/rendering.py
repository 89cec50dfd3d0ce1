"""The Jinja environment of our own templates."""

import re
import shlex
from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from ..base import formatting
from ..base.shipped import TEMPLATES
from ..lessons.remedies import telling_calls
from ..questions.plans import whose
from ..reports import limit_wording
from ..sessions.excerpts import pieces
from ..sessions.spending import cost_of_all
from ..sessions.turns import event_summary
from ..sessions.wording import DESCENTS, RELATIONS, cause_of, inheritance, speaker, usage_caveat
from . import cards, exchanges, prose
from .advice import advice, for_history, may_suggest, ticks
from .links import anchor
from .quick_jinja import QuickEnvironment
from .typed import typed

WEB_ADDRESS = re.compile(r"https?://[^\s]+", re.I)
_BETWEEN_WORDS = re.compile(r"(?<=[/\\_.])(?=\w)|(?<=[a-z])(?=[A-Z])")
_FITS_A_LINE = 16


def _ago(ts: str | None, zone: tzinfo | None) -> str:
    if not ts:
        return formatting.UNKNOWN
    seconds = (datetime.now(UTC) - datetime.fromisoformat(ts)).total_seconds()
    if 0 <= seconds < 60:
        return "just now"
    for unit, below, name in ((60, 3600, "min"), (3600, 86400, "h"), (86400, 7 * 86400, "d")):
        if 0 <= seconds < below:
            return f"{seconds // unit:.0f} {name} ago"
    return formatting.local_time(ts, zone, "%d %b" if abs(seconds) < 300 * 86400 else "%d %b %Y").lstrip("0")


def _in_zone(render: Callable[..., str]) -> Callable[..., str]:
    """A filter that takes the page's time zone after its value."""
    return jinja2.pass_context(lambda context, value, *rest: render(value, context.get("zone"), *rest))


@jinja2.pass_context
def with_code(context: jinja2.runtime.Context, text: str) -> Markup:
    return advice(text, context.get("history"))


def wrappable(name: str) -> Markup:
    """A name that a line may end within, between its words. Browsers do so only after a hyphen."""
    return Markup("<wbr>").join(_BETWEEN_WORDS.split(name) if len(name) > _FITS_A_LINE else [name])


def short_id(identifier: str) -> str:
    """Enough to tell rows apart. A turn's or item's id starts with its thread's, so its end is used."""
    if "@" in identifier:
        return identifier[-8:]  # The colons are those of a time of day.
    return identifier.rpartition(":")[2][-8:] if ":" in identifier else identifier[:8]


@cache
def environment() -> jinja2.Environment:
    jinja = QuickEnvironment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    plain = (
        formatting.money,
        formatting.shortfall,
        usage_caveat,
        formatting.compact,
        formatting.duration,
        formatting.percent,
        formatting.size,
        formatting.hours,
        formatting.to_the_cent,
    )
    jinja.filters.update(
        {
            function.__name__: function
            for function in (
                *plain,
                formatting.counted,
                anchor,
                short_id,
                wrappable,
                with_code,
                ticks,
                formatting.heading,
            )
        }
    )
    jinja.filters.update(
        ago=_in_zone(_ago),
        local_time=_in_zone(formatting.local_time),
        cell=_in_zone(lambda value, zone, column: formatting.cell(column, value, zone)),
    )
    of_turns = (cards.blocks, cards.tool_name, cards.call_line, formatting.relative, event_summary)
    jinja.filters.update(
        {each.__name__: each for each in (*of_turns, prose.markdown, prose.diff, prose.clip, pieces)}
    )
    jinja.filters.update(end_of=prose.end_of, with_gaps=prose.with_gaps, cost_of_all=cost_of_all)
    of_exchanges = (exchanges.answers_in, exchanges.questions_in, exchanges.plan_title, exchanges.unwrapped)
    jinja.filters.update(
        {each.__name__: each for each in (*of_exchanges, exchanges.gist, typed, cause_of, telling_calls)}
    )
    jinja.globals.update(speaker=speaker, inheritance=inheritance, relations=RELATIONS, descents=DESCENTS)
    jinja.globals.update(limit_words=limit_wording, whose=whose)
    jinja.tests["web_address"] = lambda value: bool(isinstance(value, str) and WEB_ADDRESS.fullmatch(value))
    jinja.filters.update(for_history=for_history, shell_word=shlex.quote)
    jinja.tests["suggestible"] = may_suggest
    return jinja


def render(template: str, context: dict[str, Any]) -> str:
    return environment().get_template(template).render(context)
