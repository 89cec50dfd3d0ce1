"""A capability as a route: its answer as JSON, or through the template of its name."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial

from datasette.utils.asgi import Response

from agent_history_ingest.model.errors import BadValueError

from ..base.capabilities import Capability, for_json, named, offered_on
from ..base.formatting import period_name
from ..base.records import Record
from ..notes.tags import keys_in_use, titles_of
from ..pages import contexts, lineage_chart
from ..pages.cards import Room
from ..pages.drilling import Drill
from ..pages.limit_charts import past_windows, sessions_in
from ..pages.rendering import environment
from ..questions.plans import this_month, whose
from ..reports import holdings
from ..reports.advice import extent
from ..reports.chosen_period import PERIODS
from ..reports.comparing import bounds_of, local, months_between, neighbours
from ..reports.limits import LIMIT_FILTERS
from ..reports.period import accounts, outline, report
from ..search.results import how_found, marked_words
from ..search.similar import similar
from ..sessions.listing import SORTS, suggestions
from ..sharing.export import DEPTHS
from .forms import ask_leniently
from .web import AS_JSON, PREFIX, View, Visit, route
from .write_rules import may_tag

# These also take a POST, or send a file, so `routes.py` gives them views of their own.
_ROUTED_ELSEWHERE = ("export", "tags", "playbook list", "profile progress")
_WITH_FORMS = ("overview", "advice", "report", "limits", "sessions", "search", "errors")
_MOST_SESSIONS = 200
# A text that is left off a page leaves a link in its place.
_MOST_BYTES, _FOR_LINKS = 490_000, 50_000


def routes() -> list[tuple[str, View]]:
    capabilities = [named(name) for name in offered_on("web") if name not in _ROUTED_ELSEWHERE]
    return [(f"{PREFIX}{_path(each)}{AS_JSON}", route(partial(_answer, each))) for each in capabilities]


def _path(capability: Capability) -> str:
    path = f"/{capability.page}" if capability.page else "/?"
    if subject := capability.parameters_on("web").get("subject"):
        return f"{path}(?:/(?P<subject>.+?)){'' if subject.required else '?'}"
    return path


async def _answer(capability: Capability, visit: Visit) -> Response:
    if visit.format == "json":
        return visit.json(await visit.ask(capability))
    visit.has_form = capability.name in _WITH_FORMS
    answer = await ask_leniently(visit, capability)
    if look := _LOOKS.get(capability.name):
        return await look(visit, answer)
    if (template := f"{capability.page}.html") in environment().list_templates():
        return await visit.page(template, answer)
    return await visit.html("plain.html", {"capability": capability, "answer": for_json(answer)})


async def _overview(visit: Visit, answer: Record) -> Response:
    return await visit.page(
        "overview.html",
        answer,
        revision=f"{answer['_revision']}-{datetime.now().minute}",
        **contexts.overview(answer, visit.links),
        **await _choices(visit, answer["_scope"], answer["everything"]),
    )


async def _choices(visit: Visit, scope: Record, everything: Record) -> Record:
    """What `period.html` offers."""
    return {
        "periods": PERIODS,
        "bounds_of": bounds_of,
        "neighbours": neighbours(scope),
        "months": months_between(everything["first_at"], everything["last_at"], scope),
        "suggestions": await visit.run(suggestions),
    }


async def _advice(visit: Visit, answer: Record) -> Response:
    choices = await _choices(visit, answer["_scope"], answer["_everything"])
    return await visit.page("advice.html", answer, extent=extent, **choices)


async def _limits(visit: Visit, answer: Record) -> Response:
    scope = whose(answer["_given"]["filters"])
    drill = Drill(visit.links, scope)
    return await visit.page(
        "limits.html",
        answer,
        suggestions=await visit.run(suggestions),
        scope=scope,
        fields=list(LIMIT_FILTERS),
        dates=period_name(*(local(ts, scope).date() for ts in answer["period"].values())),
        past=past_windows(answer, drill),
        sessions_in=partial(sessions_in, drill),
        plans=await visit.run(lambda db: this_month(db, scope, answer["now"])),
    )


async def _sessions(visit: Visit, answer: Record) -> Response:
    if answer["_given"]["limit"] > _MOST_SESSIONS:
        problem = f"limit must be a whole number from 1 to {_MOST_SESSIONS} on a page. The JSON takes more."
        visit.refuse(BadValueError("limit", problem))
        answer = await ask_leniently(visit, named("sessions"))
    return await visit.page("sessions.html", answer, sorts=SORTS, suggestions=await visit.run(suggestions))


async def _errors(visit: Visit, answer: Record) -> Response:
    return await visit.page("errors.html", answer, suggestions=await visit.run(suggestions))


async def _report(visit: Visit, answer: Record) -> Response:
    choices = await _choices(visit, answer["_scope"], await visit.run(holdings.totals))
    words = (outline.summary, outline.ending, outline.left_open, outline.counting_note, outline.day_name)
    return await visit.page(
        "report.html",
        answer | {each.__name__: each for each in words},
        finished=accounts.FINISHED,
        chapters=outline.chapters(answer),
        **choices | {"periods": report.PERIODS},
    )


async def _search(visit: Visit, answer: Record) -> Response:
    offered = await visit.run(suggestions)
    return await visit.page(
        "search.html", answer, suggestions=offered, how_found=how_found, marked=marked_words
    )


async def _questions(visit: Visit, answer: Record) -> Response:
    return await visit.page("questions.html", answer, **contexts.questions(answer))


async def _session(visit: Visit, answer: Record) -> Response:
    template = "session_files" if visit.args.get("files") else "session"
    page_with = partial(
        visit.page,
        f"{template}_part.html" if visit.args.get("part") else f"{template}.html",
        answer,
        **contexts.session(answer, answer["_given"]["query"]),
        depths=DEPTHS,
        similar=await visit.open(lambda history: similar(history, answer["record"]["id"])),
        may_tag=may_tag(visit),
        tag_keys=await visit.run(keys_in_use),
    )
    response = await page_with(room=(room := Room()))
    if (excess := len(response.body.encode()) - _MOST_BYTES) > 0:
        return await page_with(room=Room(room.used - excess - _FOR_LINKS))
    return response


async def _item(visit: Visit, item: Record) -> Response:
    template = "item_part.html" if visit.args.get("part") else "item.html"
    title = (await visit.run(lambda db: titles_of(db, [item["thread_id"]]))).get(item["thread_id"])
    return await visit.page(template, item, item=item, title=title, may_tag=may_tag(visit))


async def _diary(visit: Visit, diary: Record) -> Response:
    return await visit.page("reflect.html", diary, may_write=may_tag(visit))


async def _lineage(visit: Visit, tree: Record) -> Response:
    layout = lineage_chart.lay_out(tree, bool(visit.args.get("all")))
    return await visit.page("lineage.html", tree, layout=layout)


# The pages that need more than the answer.
_LOOKS: dict[str, Callable[[Visit, Record], Awaitable[Response]]] = {
    "overview": _overview,
    "advice": _advice,
    "limits": _limits,
    "sessions": _sessions,
    "report": _report,
    "search": _search,
    "errors": _errors,
    "questions": _questions,
    "session": _session,
    "item": _item,
    "playbook reflect": _diary,
    "lineage": _lineage,
}
