"""Paging through a server's threads. Every request made here only reads."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise

import msgspec

from ...reader_api import Unit, lenient
from .client import Client, RefusedError
from .records import Item, PlacedTurn, Thread, Turn

_SOURCE_KINDS = ("cli", "vscode", "exec", "appServer", "subAgent", "unknown")
_SETTLING_SECONDS = 3


def listed(client: Client, is_live: bool) -> list[Thread]:
    threads: dict[str, Thread] = {}
    for archived in (False, True):
        # Without `useStateDbOnly`, listing scans the rollouts and repairs the catalogue: only for our copy.
        wanted = {"sourceKinds": _SOURCE_KINDS, "modelProviders": [], "useStateDbOnly": is_live}
        for entry in client.pages("thread/list", wanted | {"archived": archived}):
            thread = lenient.coerce(entry | {"archived": archived}, Thread)
            threads[thread.id] = thread
    return [threads[thread_id] for thread_id in sorted(threads) if thread_id]


def _marker(client: Client, thread: Thread) -> str:
    """Differs whenever the thread's content may."""
    # `updatedAt` counts whole seconds, so a thread that has only just changed is fetched once more later.
    state: list[object] = [thread, abs(time.time() - (thread.updated_at or 0)) < _SETTLING_SECONDS]
    if thread.status.type in ("active", "idle"):
        for method in ("thread/turns/list", "thread/items/list"):
            try:
                newest = client.call(method, {"threadId": thread.id, "limit": 1, "sortDirection": "desc"})
            except RefusedError:
                continue
            state.append(newest.get("data"))
    return hashlib.sha256(msgspec.json.encode(state)).hexdigest()[:16]


def as_unit(client: Client, unit: Unit) -> Unit:
    """A server has no size or time. The ledger gets its count of threads, and their markers as nanoseconds."""
    threads = listed(client, is_live=True)
    digest = hashlib.sha256("".join(_marker(client, thread) for thread in threads).encode()).digest()
    newest = min(max((thread.updated_at or 0 for thread in threads), default=0), 2**33)
    return unit._replace(size=len(threads), mtime_ns=newest * 10**9 + int.from_bytes(digest[:8]) % 10**9)


def documents(
    client: Client, is_live: bool, markers: dict[str, str], refused: Callable[[str], None]
) -> Iterator[tuple[str, str]]:
    """Each changed thread, then its turns. `markers` says what was fetched before, and is kept up to date."""
    waiting = listed(client, is_live)
    known = {thread.id for thread in waiting}
    hidden: set[str] = set()
    for entry in waiting:
        marker = _marker(client, entry)
        if markers.get(entry.id) == marker and entry.id not in hidden:
            continue
        try:
            thread, turns = _fetch(client, entry)
        except RefusedError as error:
            refused(f"thread {entry.id}: {error}")
            thread, turns = entry, []
            if entry.id in hidden:
                continue
        else:
            markers[entry.id] = marker
        yield thread.id, msgspec.json.encode(thread).decode()
        turns, items = _without_echoes(turns, thread.history_mode != "paginated"), 0
        for position, turn in enumerate(turns, 1):
            placed = PlacedTurn(thread.id, position, items, turn, position == len(turns))
            yield f"{thread.id} {turn.id}", msgspec.json.encode(placed).decode()
            # An item gives two rows at most: an editor's context, and the prompt.
            items += 2 * len(turn.items)
            # No list shows a sub-agent whose preview is empty, but it can be read by its id.
            for child in sorted({item.spawned for item in turn.items if item.spawned} - known):
                known.add(child)
                hidden.add(child)
                waiting.append(Thread(child))


def _fetch(client: Client, entry: Thread) -> tuple[Thread, list[Turn]]:
    which = {"threadId": entry.id}
    # A list leaves out `forkedFromId`.
    described = client.call("thread/read", which).get("thread")
    thread = lenient.coerce(described, Thread) if isinstance(described, dict) else entry
    thread.id, thread.archived, thread.name = entry.id, entry.archived, thread.name or entry.name
    if thread.history_mode != "paginated":
        whole = client.call("thread/read", which | {"includeTurns": True}).get("thread")
        found = whole.get("turns") if isinstance(whole, dict) else None
        if not isinstance(found, list | None):
            raise RefusedError("the app-server's answer to thread/read holds no list of turns")
        return thread, [lenient.coerce(turn, Turn) for turn in found or () if isinstance(turn, dict)]
    in_order = which | {"sortDirection": "asc"}
    pages = client.pages("thread/turns/list", in_order | {"itemsView": "notLoaded"})
    turns = [lenient.coerce(turn, Turn) for turn in pages]
    items = defaultdict[str, list[Item]](list)
    for listing in client.pages("thread/items/list", in_order):
        if isinstance(item := listing.get("item"), dict):
            items[str(listing.get("turnId"))].append(lenient.coerce(listing | item, Item))
    for turn in turns:
        turn.items = items[turn.id]
    return thread, turns


def _without_echoes(turns: list[Turn], is_legacy: bool) -> list[Turn]:
    """A reviewer's turn is repeated beside the review that asked for it, as if the person had prompted it."""

    def has(turn: Turn, item_type: str) -> bool:
        return any(item.type == item_type for item in turn.items)

    echoes = set()
    for one, following in pairwise(turns):
        # An echo never ends. Ids sort by time: a paginated thread puts the echo first, and a legacy one puts
        # it second, with the review's answer in it.
        is_unanswered_review = has(one, "enteredReviewMode") and not has(one, "agentMessage")
        if has(following, "enteredReviewMode") and one.id > following.id and one.completed_at is None:
            echoes.add(one.id)
        elif is_legacy and is_unanswered_review and following.completed_at is None:
            echoes.add(following.id)
            one.items += [item for item in following.items if item.type == "agentMessage"]
    return [turn for turn in turns if turn.id not in echoes]
