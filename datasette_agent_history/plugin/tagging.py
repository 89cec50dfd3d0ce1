"""The tags endpoint: JSON for scripts, and a form for people."""

import json
from urllib.parse import parse_qsl

from datasette.utils.asgi import Response

from agent_history_ingest.machine.host import user_name
from agent_history_ingest.model.errors import BadInputError

from ..base.capabilities import named
from ..base.records import Record
from ..notes.tags import SUBJECT_KINDS, remove_tag, set_tag
from .web import Visit
from .write_rules import may_tag, read_body, require_writer

_MOST_BYTES = 200_000
_MOST_ON_A_PAGE = 300
_FIELDS = ("subject_kind", "subject_id", "key")


async def tags(visit: Visit) -> Response:
    if visit.request.method == "POST":
        return await _change(visit)
    answer = await visit.ask(named("tags"))
    if visit.format == "json" or "text/html" not in visit.request.headers.get("accept", ""):
        return visit.json(answer)
    found = answer["results"]
    context = {"tags": found[:_MOST_ON_A_PAGE], "total": len(found), "kinds": list(SUBJECT_KINDS)}
    return await visit.html("tags.html", context | {"may_tag": may_tag(visit)})


async def _change(visit: Visit) -> Response:
    require_writer(visit, locally_open=True)
    body = await read_body(visit, _MOST_BYTES)
    content_type = visit.request.headers.get("content-type", "")
    is_form = "form-urlencoded" in content_type and not body.lstrip().startswith(b"{")
    fields = _from_form(body) if is_form else _from_json(body)
    for name in _FIELDS:
        if not isinstance(fields.get(name), str) or not fields[name]:
            raise BadInputError(f"{name} is required, and must be text.")
    if not isinstance(value := fields.get("value"), str | None):
        raise BadInputError("value must be text.")
    if not isinstance(delete := fields.get("delete", False), bool):
        raise BadInputError("delete must be true or false.")
    kind, subject, key = (fields[name] for name in _FIELDS)
    author = str((visit.request.actor or {}).get("id") or user_name())
    if delete:
        tag = await visit.open(lambda history: remove_tag(history, kind, subject, key, author))
    else:
        tag = await visit.open(lambda history: set_tag(history, kind, subject, key, value or "", author))
    if not is_form or visit.format == "json":
        return visit.json({"ok": True, "tag": tag})
    if kind == "source" or fields.get("stay"):
        return Response.redirect(visit.links.page("tags"), 303)
    link_to = visit.links.session if kind == "thread" else visit.links.place
    return Response.redirect(link_to(tag["subject_id"]), 303)


def _from_form(body: bytes) -> Record:
    fields: Record = dict(parse_qsl(body.decode("utf-8", "replace"), keep_blank_values=True))
    return fields | {"delete": fields.get("delete", "") not in ("", "0", "false")}


def _from_json(body: bytes) -> Record:
    try:
        fields = json.loads(body)
        json.dumps(fields, ensure_ascii=False).encode()  # A lone surrogate cannot be stored.
    except (ValueError, RecursionError):
        raise BadInputError("The body is not valid JSON in UTF-8.") from None
    if not isinstance(fields, dict):
        raise BadInputError(f"The body must be a JSON object with {', '.join(_FIELDS)} and value.")
    return fields
