"""JSON-RPC with an app-server, over whatever carries its messages."""

import json
import time
from collections.abc import Callable, Iterator
from typing import Any

from ...reader_api import UnreadableError, __version__, lenient

GREETING_SECONDS = 10.0
ANSWER_SECONDS = 60.0
_PAGE = 100
# A server stamps its first client's name on every thread started afterwards, by whichever client, and on its
# requests to the model. It leaves out the name that Codex's own health check uses.
_OBSERVER = "codex_app_server_daemon"

Json = dict[str, Any]


class RefusedError(UnreadableError):
    """The server is alive, and answered one request with an error."""


class Client:
    def __init__(self, send: Callable[[str], None], receive: Callable[[float], str | bytes]) -> None:
        """`receive` raises TimeoutError after that many seconds; both raise UnreadableError for a lost server."""
        self._send, self._receive, self._requests = send, receive, 0

    def greet(self, seconds: float) -> None:
        about = {"name": _OBSERVER, "title": "agent-history", "version": __version__}
        self.call("initialize", {"clientInfo": about, "capabilities": {"experimentalApi": True}}, seconds)
        self._send(json.dumps({"method": "initialized"}))

    def next_message(self, seconds: float) -> Json | None:
        """None when nothing came in time."""
        try:
            raw = self._receive(seconds)
        except TimeoutError:
            return None
        message = lenient.embedded(raw if isinstance(raw, str) else raw.decode("utf-8", "replace"))
        return message if isinstance(message, dict) else {}

    def call(self, method: str, params: Json, seconds: float | None = None) -> Json:
        seconds = seconds or ANSWER_SECONDS
        self._requests += 1
        self._send(json.dumps({"id": self._requests, "method": method, "params": params}))
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and (message := self.next_message(left)) is not None:
            # The server's own requests, such as approvals, are for the person's client to answer.
            if "method" in message or message.get("id") != self._requests:
                continue
            if isinstance(result := message.get("result"), dict):
                return result
            error = message.get("error")
            said = error.get("message") if isinstance(error, dict) else "no result"
            raise RefusedError(f"the app-server refused {method}: {str(said)[:200]}")
        raise UnreadableError(f"the app-server did not answer {method} within {seconds:g} seconds")

    def pages(self, method: str, params: Json) -> Iterator[Json]:
        """The entries of every page of a list."""
        cursors: list[object] = [None]
        while True:
            page = self.call(method, {**params, "limit": _PAGE, "cursor": cursors[-1]})
            if not isinstance(entries := page.get("data"), list):
                raise RefusedError(f"the app-server's answer to {method} holds no list")
            yield from (entry for entry in entries if isinstance(entry, dict))
            if not (cursor := page.get("nextCursor")):
                return
            if cursor in cursors:
                raise RefusedError(f"the app-server's pages of {method} go round in a circle")
            cursors.append(cursor)
