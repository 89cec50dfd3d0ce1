"""Reading a note that was sent as a form or as JSON, and sending a person back to where they were."""

import json
from urllib.parse import parse_qsl

from datasette.utils.asgi import Response

from agent_history_ingest.machine.host import user_name
from agent_history_ingest.model.errors import BadInputError

from ..base.records import Record
from .web import Visit
from .write_rules import read_body, require_writer

_MOST_BYTES = 200_000


class Posted:
    def __init__(self, visit: Visit, body: bytes) -> None:
        content_type = visit.request.headers.get("content-type", "")
        self._is_form = "form-urlencoded" in content_type and not body.lstrip().startswith(b"{")
        self._visit, self.fields = visit, _from_form(body) if self._is_form else _from_json(body)
        self.wants_json = not self._is_form or visit.format == "json"
        self.author = str((visit.request.actor or {}).get("id") or user_name())

    @classmethod
    async def by_a_writer(cls, visit: Visit) -> "Posted":
        require_writer(visit, locally_open=True)
        return cls(visit, await read_body(visit, _MOST_BYTES))

    def required(self, name: str) -> str:
        if not isinstance(value := self.fields.get(name), str) or not value:
            raise BadInputError(f"{name} is required, and must be text.")
        return value

    def text(self, name: str) -> str:
        if not isinstance(value := self.fields.get(name), str | None):
            raise BadInputError(f"{name} must be text.")
        return value or ""

    def flag(self, name: str) -> bool:
        if self._is_form:
            return self.fields.get(name, "") not in ("", "0", "false")
        if not isinstance(value := self.fields.get(name, False), bool):
            raise BadInputError(f"{name} must be true or false.")
        return value

    def go_back(self, otherwise: str) -> Response:
        """To the form's `back`, if that is one of this history's pages."""
        back = self.text("back")
        is_ours = back.startswith(self._visit.links.page()) and back.isascii() and back.isprintable()
        return Response.redirect(back if is_ours else otherwise, 303)


def _from_form(body: bytes) -> Record:
    return dict(parse_qsl(body.decode("utf-8", "replace"), keep_blank_values=True))


def _from_json(body: bytes) -> Record:
    try:
        fields = json.loads(body)
        json.dumps(fields, ensure_ascii=False).encode()  # A lone surrogate cannot be stored.
    except (ValueError, RecursionError):
        raise BadInputError("The body is not valid JSON in UTF-8.") from None
    if not isinstance(fields, dict):
        raise BadInputError("The body must be a JSON object.")
    return fields
