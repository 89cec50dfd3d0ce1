"""Packing sessions into chunks that keep their members from one pass to the next."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, TypeVar

from . import prompts
from .material import Turn, Unit, fingerprint

DEFAULT_TOKENS = 24_000
_BYTES_PER_TOKEN = 4
# The rest of a chunk is left for its sessions to grow into.
_FILLED = 0.75
_TAG_TOKENS = 10

Member = TypeVar("Member")


class Piece(NamedTuple):
    """A whole session, or part of one that is too large for a chunk."""

    key: str
    unit_id: str
    project: str | None
    text: str
    tokens: int


@dataclass(frozen=True)
class Chunk:
    chunk_id: str
    """A hash of the text, so a result is good for as long as its chunk has this id."""
    pieces: list[Piece]
    request: prompts.Request

    @property
    def tokens(self) -> int:
        return _size(self.pieces)


def tokens_in(text: str) -> int:
    """An estimate: models count differently."""
    return -(-len(text.encode("utf-8", "replace")) // _BYTES_PER_TOKEN)


def grouped(
    members: Iterable[Member], size: Callable[[Member], int], room: float, least: int = 1
) -> list[list[Member]]:
    """Runs of neighbours that fit the room. Adding members at the end changes only the last run."""
    groups: list[list[Member]] = []
    used = 0
    for member in members:
        if not groups or (used + size(member) > room and len(groups[-1]) >= least):
            groups.append([])
            used = 0
        groups[-1].append(member)
        used += size(member)
    return groups


def pieces_of(unit: Unit, label: str | None, turns: list[Turn], limit: int) -> list[Piece]:
    room = max(limit - tokens_in(prompts.session(label, unit.started_at, "")), limit // 2)
    blocks = [block for turn in turns for block in _blocks(turn, room)]
    bodies = map("".join, grouped(blocks, tokens_in, room))
    texts = [prompts.session(label, unit.started_at, body) for body in bodies]
    return [
        Piece(f"{unit.unit_id}#{number}", unit.unit_id, unit.project, text, tokens_in(text))
        for number, text in enumerate(texts)
    ]


def _blocks(turn: Turn, room: int) -> list[str]:
    """The turn as one block, unless it alone is too large for a chunk."""
    whole = "".join(prompts.said(*passage) for passage in turn)
    if tokens_in(whole) <= room:
        return [whole]
    most_bytes = (room - _TAG_TOKENS) * _BYTES_PER_TOKEN
    return [prompts.said(speaker, part) for speaker, text in turn for part in _parts(text, most_bytes)]


def _parts(text: str, most_bytes: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        part = text[start : start + most_bytes].encode()[:most_bytes].decode("utf-8", "ignore")
        if start + len(part) < len(text):
            half = len(part) // 2
            part = part[: part.rfind("\n", half) + 1 or part.rfind(" ", half) + 1 or len(part)]
        yield part
        start += len(part)


def pack(pieces: list[Piece], layout: list[list[str]], labels: dict[str, str], limit: int) -> list[Chunk]:
    """`layout` is the keys in each chunk of the last pass. A chunk that has outgrown the limit divides."""
    unplaced = {piece.key: piece for piece in pieces}
    groups: list[list[Piece]] = []
    for keys in layout:
        if kept := [unplaced.pop(key) for key in keys if key in unplaced]:
            groups += [kept] if _size(kept) <= limit else grouped(kept, attrgetter("tokens"), limit * _FILLED)
    for piece in unplaced.values():
        if groups and _size(groups[-1]) + piece.tokens <= limit * _FILLED:
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return [_chunk(group, labels) for group in groups]


def _size(pieces: list[Piece]) -> int:
    return sum(piece.tokens for piece in pieces)


def _chunk(pieces: list[Piece], labels: dict[str, str]) -> Chunk:
    projects = [labels[piece.project] for piece in pieces if piece.project]
    request = prompts.to_read("".join(piece.text for piece in pieces), projects)
    return Chunk(fingerprint(repr(([piece.key for piece in pieces], request.text))), pieces, request)
