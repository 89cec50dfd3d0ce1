"""Sections of Markdown within a size. Short ones stay whole, and long ones share the rest by weight."""

from collections.abc import Sequence
from typing import NamedTuple

from ..base.markdown import inert

_LEAST_QUOTED = 40
_FOR_THE_COUNT = 24


class Entry(NamedTuple):
    line: str
    worth: float = 0
    """Those worth most are kept, and of equals the later."""


class Section(NamedTuple):
    title: str
    weight: int
    entries: Sequence[Entry] = ()
    quoted: str = ""
    """Follows the entries, and is cut at its end."""

    def within(self, room: int) -> str:
        """Empty if nothing of it fits."""
        heading = f"## {self.title}\n\n"
        room -= size(heading) + 2
        listed = _listed(self.entries, room * 2 // 3 if self.quoted else room)
        body = "\n\n".join(filter(None, [listed, _quoted(self.quoted, room - size(listed) - 2)]))
        return body and f"{heading}{body}\n\n"


def size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def fitted(heading: str, sections: Sequence[Section], most: int) -> str:
    """At most that many bytes."""
    room = most
    while True:
        text = inert(
            (heading + "\n\n" + "".join(_shared(sections, room - size(heading) - 2))).rstrip() + "\n"
        )
        if size(text) <= most or room <= 0:
            return text
        room -= size(text) - most  # Making it inert lengthened it.


def _shared(sections: Sequence[Section], room: int) -> list[str]:
    texts = {each.title: each.within(2 * max(room, 0)) for each in sections}
    left = sorted(sections, key=lambda each: size(texts[each.title]) / each.weight)
    for done, section in enumerate(left):
        share = room * section.weight // sum(each.weight for each in left[done:])
        if size(texts[section.title]) > share:
            texts[section.title] = section.within(share)
        room -= size(texts[section.title])
    return list(texts.values())


def _listed(entries: Sequence[Entry], room: int) -> str:
    lines = [f"- {entry.line}" for entry in entries]
    if size("\n".join(lines)) <= room:
        return "\n".join(lines)
    kept, room = set(), room - _FOR_THE_COUNT
    for number in sorted(range(len(lines)), key=lambda number: (entries[number].worth, number), reverse=True):
        if size(lines[number]) < room:
            kept.add(number)
            room -= size(lines[number]) + 1
    rest = [f"- and {len(lines) - len(kept):,} more"] * bool(kept)
    return "\n".join([*(lines[number] for number in sorted(kept)), *rest])


def _quoted(text: str, room: int) -> str:
    quoted = "\n".join(f"> {line}".rstrip() for line in text.strip().splitlines())
    if size(quoted) <= room:
        return quoted
    if room < _LEAST_QUOTED:
        return ""
    return quoted.encode("utf-8", "replace")[: room - 3].decode("utf-8", "ignore").rstrip("> \n") + "…"
