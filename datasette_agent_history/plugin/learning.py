"""The pages of recurring errors, the playbook, and a session's diary."""

from datasette.utils.asgi import Response

from ..lessons.diary import reflect
from ..lessons.recurring import errors
from ..lessons.rules import list_rules, recall
from ..sessions.listing import suggestions
from .pages import AS_JSON, PREFIX, whole_number
from .web import View, Visit, route


def routes() -> list[tuple[str, View]]:
    return [
        (rf"{PREFIX}/errors(?:/(?P<subject>.+?))?{AS_JSON}", route(_errors)),
        (rf"{PREFIX}/playbook{AS_JSON}", route(_playbook)),
        (rf"{PREFIX}/reflect/(?P<subject>.+?){AS_JSON}", route(_reflect)),
    ]


async def _errors(visit: Visit) -> Response:
    filters = dict(visit.args)
    like, limit = filters.pop("like", ""), whole_number(filters, "limit", 20, 40)
    document = await visit.run(lambda db: errors(db, filters, limit, like, visit.subject))
    more = {"in_full": bool(like or visit.subject), "suggestions": await visit.run(suggestions)}
    return await visit.page("errors.html", document, **more)


async def _playbook(visit: Visit) -> Response:
    if text := visit.args.get("about"):
        document = await visit.run(lambda db: recall(db, text, 50))
    else:
        rules = await visit.run(
            lambda db: list_rules(db, visit.args.get("category", ""), visit.args.get("tag", ""))
        )
        document = {"results": rules, "warnings": []}
    return await visit.page("playbook.html", document)


async def _reflect(visit: Visit) -> Response:
    return await visit.page("diary.html", await visit.run(lambda db: reflect(db, visit.subject)))
