"""Refusing requests addressed to another name, which is how a web page reaches loopback by DNS rebinding."""

import ipaddress
import re
from collections.abc import Awaitable, Callable
from typing import Any

from datasette.utils.asgi import Response

from .served import every_history, listed_setting, review_of

App = Callable[[Any, Any, Any], Awaitable[None]]
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+?)\.?)(?::[0-9]{0,5})?")
_REFUSAL = (
    "This server holds a private agent history, and answers only to localhost. "
    "To reach it by another name, add that name to allowed_hosts in the agent-history config file.\n"
)


def host_name(header: str) -> str | None:
    match = _HOST.fullmatch(header.lower())
    return match and (match[1] or match[2])


def is_loopback(name: str | None) -> bool:
    try:
        address = ipaddress.ip_address(name or "")
    except ValueError:
        return name == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _is_welcome(datasette: Any, scope: Any) -> bool:
    names = [host_name(value.decode("latin-1")) for key, value in scope["headers"] if key.lower() == b"host"]
    if len(names) == 1 and is_loopback(names[0]):
        return True
    if not review_of(datasette) and all(history.published_level for history in every_history(datasette)):
        return True
    return len(names) == 1 and names[0] in allowed_hosts(datasette)


def allowed_hosts(datasette: Any) -> set[str]:
    return {name for host in listed_setting(datasette, "allowed_hosts") if (name := host_name(str(host)))}


def guarded(datasette: Any, app: App) -> App:
    async def guard(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan" or _is_welcome(datasette, scope):
            await app(scope, receive, send)
        elif scope["type"] == "http":
            await Response.text(_REFUSAL, status=403).asgi_send(send)
        else:
            await send({"type": "websocket.close"})

    return guard
