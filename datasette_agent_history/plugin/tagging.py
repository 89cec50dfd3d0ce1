"""The tags endpoint: JSON for scripts, and a form for people."""

from datasette.utils.asgi import Response

from ..base.capabilities import named
from ..notes.tags import SUBJECT_KINDS, remove_tag, set_tag, titles_of
from .posting import Posted
from .web import Visit
from .write_rules import may_tag

_MOST_ON_A_PAGE = 300


async def tags(visit: Visit) -> Response:
    if visit.request.method == "POST":
        return await _change(visit, await Posted.by_a_writer(visit))
    answer = await visit.ask(named("tags"))
    if visit.format == "json" or "text/html" not in visit.request.headers.get("accept", ""):
        return visit.json(answer)
    found = answer["results"][:_MOST_ON_A_PAGE]
    context = {"tags": found, "total": len(answer["results"]), "kinds": list(SUBJECT_KINDS)}
    context["titles"] = await visit.run(lambda db: titles_of(db, [tag["thread_id"] for tag in found]))
    return await visit.html("tags.html", context | {"may_tag": may_tag(visit)})


async def _change(visit: Visit, posted: Posted) -> Response:
    kind, subject, key = map(posted.required, ("subject_kind", "subject_id", "key"))
    value, author = posted.text("value"), posted.author
    if posted.flag("delete"):
        tag = await visit.open(lambda history: remove_tag(history, kind, subject, key, author))
    else:
        tag = await visit.open(lambda history: set_tag(history, kind, subject, key, value, author))
    if posted.wants_json:
        return visit.json({"ok": True, "tag": tag})
    if kind == "source" or posted.text("stay"):
        return posted.go_back(visit.links.page("tags"))
    link_to = visit.links.session if kind == "thread" else visit.links.place
    return posted.go_back(link_to(tag["subject_id"]))
