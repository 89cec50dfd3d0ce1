"""The playbook's page, which also takes a new rule or the removal of one."""

from datasette.utils.asgi import Response

from agent_history_ingest.model.errors import BadInputError

from ..base.capabilities import named
from ..lessons.rules import add_rule, near_duplicates, remove_rule
from .posting import Posted
from .web import Visit
from .write_rules import may_tag


async def playbook(visit: Visit) -> Response:
    if visit.request.method == "POST":
        return await _change(visit, await Posted.by_a_writer(visit))
    answer = await visit.ask(named("playbook list"))
    if visit.format == "json":
        return visit.json(answer)
    added = next((rule for rule in answer["results"] if rule["id"] == visit.args.get("added")), None)
    alike = added and await visit.run(lambda db: near_duplicates(db, added["text"]))
    return await visit.page("playbook.html", answer, added=added, alike=alike, may_write=may_tag(visit))


async def _change(visit: Visit, posted: Posted) -> Response:
    """The answer holds no other rule's words, since a token that may write need not be allowed to read."""
    if posted.flag("delete"):
        prefix = posted.required("id")
        removed = await visit.open(lambda history: remove_rule(history, prefix))
        if posted.wants_json:
            return visit.json({"ok": True, "rule": {"id": removed["id"]}})
        return posted.go_back(visit.links.page("playbook"))
    text, tags, negative = posted.required("text"), _tags(posted), posted.flag("negative")
    category, session = posted.text("category").strip(), posted.text("session")
    added = await visit.open(
        lambda history: add_rule(history, text, tags, category, negative, session, posted.author)
    )
    if posted.wants_json:
        alike = [rule["id"] for rule in added["near_duplicates"]]
        return visit.json({"ok": True, "rule": added["rule"], "near_duplicate_ids": alike})
    return Response.redirect(
        visit.links.page("playbook", added=added["rule"]["id"], tz=visit.args.get("tz")), 303
    )


def _tags(posted: Posted) -> list[str]:
    given = posted.fields.get("tags") or []
    tags = given.split(",") if isinstance(given, str) else given
    if not isinstance(tags, list) or not all(isinstance(tag, str) for tag in tags):
        raise BadInputError("tags must be a list of texts, or one text with commas.")
    return [tag.strip() for tag in tags if tag.strip()]
