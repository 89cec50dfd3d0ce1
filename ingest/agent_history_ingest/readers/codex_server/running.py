"""A server that the person runs. Both its Unix socket and its port speak WebSocket."""

import ipaddress
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect, unix_connect

from ...reader_api import UnreadableError, first_text, limits
from . import client as rpc
from .addresses import url_of
from .fetching import listed

_RECONNECT_SECONDS = 3.0
_WHILE_ACTIVE_SECONDS = 2.0
_LISTEN_SECONDS = 0.5


def _check_local(url: str) -> None:
    with suppress(ValueError):
        parts = urlsplit(url)
        host = parts.hostname or ""
        is_plain = parts.scheme == "ws" and parts.port and "@" not in parts.netloc
        if is_plain and (host == "localhost" or ipaddress.ip_address(host).is_loopback):
            return
    raise UnreadableError("only a server on this machine is read. Give an address like ws://127.0.0.1:4500")


@contextmanager
def _lost_as(problem: str) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise
    except (OSError, WebSocketException) as error:
        raise UnreadableError(problem.format(getattr(error, "strerror", None) or error)) from None


@contextmanager
def connected(root: Path) -> Iterator[rpc.Client]:
    seconds, size = rpc.GREETING_SECONDS, limits.LINE_BYTES
    with ExitStack() as stack:
        try:
            if url := url_of(root):
                _check_local(url)
                opening = connect(url, proxy=None, compression=None, open_timeout=seconds, max_size=size)
            else:
                opening = unix_connect(str(root), compression=None, open_timeout=seconds, max_size=size)
            socket = stack.enter_context(opening)
        except (OSError, WebSocketException) as error:
            why = getattr(error, "strerror", None) or error
            raise UnreadableError(
                f"no app-server answers there ({why}). Start one with `codex app-server --listen`"
            ) from None
        lost = _lost_as("the app-server closed the connection ({})")
        client = rpc.Client(lost(socket.send), lost(socket.recv))
        client.greet(seconds)
        yield client


def follow(root: Path, wake: Callable[[], None], stop: threading.Event) -> None:
    while not stop.is_set():
        # The sync is what reports a dead server.
        with suppress(UnreadableError), connected(root) as client:
            try:
                wake()
                _listen(client, wake, stop)
            finally:
                wake()
        stop.wait(_RECONNECT_SECONDS)


def _listen(client: rpc.Client, wake: Callable[[], None], stop: threading.Event) -> None:
    """Every client is told when a thread starts or stops working, or is renamed or archived.

    Hearing of single items takes `thread/resume`, which would keep the thread loaded and send us its approvals.
    So a working thread is looked at on a timer instead.
    """
    active = {thread.id for thread in listed(client, is_live=True) if thread.status.type == "active"}
    woken_at = time.monotonic()
    while not stop.is_set():
        message = client.next_message(_LISTEN_SECONDS) or {}
        method, params = first_text(message, "method") or "", message.get("params")
        if method == "thread/status/changed" and isinstance(params, dict):
            is_active = first_text(params.get("status"), "type") == "active"
            (active.add if is_active else active.discard)(str(params.get("threadId")))
        is_due = active and time.monotonic() - woken_at > _WHILE_ACTIVE_SECONDS
        if is_due or method.startswith("thread/") or method in ("turn/completed", "item/completed"):
            woken_at = time.monotonic()
            wake()
