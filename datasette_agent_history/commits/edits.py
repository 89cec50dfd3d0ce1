"""What the agents of some projects did to files, and the commands with which they committed it."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import attrgetter

WHEN = attrgetter("ts")
_CALL = "items.item_id, items.thread_id, items.turn_id, lineage_id, items.ts"
IN_PROJECTS = "(:projects is null or project in (select value from json_each(:projects)))"
_WANTED = f"""
    {IN_PROJECTS} and items.ts >= :since and items.turn_id is not null and items.origin <> 'copied-context'
"""
_EDITS = f"""
    select {_CALL}, file_touches.path, file_touches.lines_added
    from threads cross join file_touches using (thread_id) cross join items using (item_id)
    where access = 'write' and file_touches.ts >= :since and {_WANTED}
        and coalesce(status, 'ok') in ('ok', 'running')
"""
_COMMANDS = f"""
    select {_CALL}, command from threads cross join items using (thread_id)
    where command like :like and status is not 'denied' and {_WANTED} order by items.ts
"""
_PRINTED = f"""
    select {_CALL}, git_refs.sha
    from threads cross join git_refs using (thread_id) cross join items using (item_id)
    where git_refs.sha is not null and {_WANTED} order by items.ts
"""
_FILE_HEADER = re.compile(rb"\n--- (.*)\n\+\+\+ \1$", re.M)
_TARGET = r"""(?:>>?|\btee(?: -a)? ) *(?:"([^"\n]+)"|'([^'\n]+)'|([^\s;&|<>]+))"""
_DOCUMENT = re.compile(r"""<<-? *['"\\]?(\w+)['"]?""")
_COMMITS = re.compile(r"\bgit\b(?: +-[cC] +\S+| +--\S+)* +commit\b|\b(?:gh pr|glab mr) (?:create|merge)\b")


@dataclass(eq=False, slots=True)
class Call:
    item_id: str
    thread_id: str
    turn_id: str
    session: str
    ts: str


@dataclass(eq=False, slots=True)
class Edit(Call):
    path: str
    lines_added: int | None
    lines: list[bytes] | None = field(default=None, repr=False)


@dataclass(eq=False, slots=True)
class Command(Call):
    text: str


@dataclass(eq=False, slots=True)
class Printed(Call):
    sha: str


_ONE_QUOTE = bytes.maketrans(b"'", b'"')


def essence(diff: bytes) -> list[bytes]:
    """A diff's lines after its first, with their signs, and without what a formatter may change."""
    return diff.replace(b"\n ", b"\n=").translate(_ONE_QUOTE, b" \t\r\f,;").split(b"\n")[1:]


def as_added(text: bytes) -> list[bytes]:
    return essence(b"\n+" + text.replace(b"\n", b"\n+"))


def name_of(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def is_at(edit: Edit, path: str) -> bool:
    """Whether it changed this path of a repository, in whichever checkout and on whichever system."""
    return f"/{edit.path}".replace("\\", "/").endswith(f"/{path}")


class Work:
    def __init__(self, db: sqlite3.Connection, projects: str | None, since: str) -> None:
        """`projects` is a list in JSON, or None for all."""
        self._db = db
        self._values = {"projects": projects, "since": since}
        self._diffs = lru_cache(maxsize=64)(self._read_diffs)

    def _commands(self, like: str) -> list[Command]:
        return [Command(*row) for row in self._db.execute(_COMMANDS, self._values | {"like": like})]

    @cached_property
    def commands(self) -> list[Command]:
        """Those that make a commit or a pull request, in order."""
        found = [*self._commands("%git%commit%"), *self._commands("%g% _r %")]
        return sorted({each.item_id: each for each in found if _COMMITS.search(each.text)}.values(), key=WHEN)

    @cached_property
    def printed(self) -> dict[str, list[Printed]]:
        """By the start of a commit's hash."""
        found = defaultdict(list)
        for each in (Printed(*row) for row in self._db.execute(_PRINTED, self._values)):
            found[each.sha[:7]].append(each)
        return dict(found)

    @cached_property
    def edits(self) -> list[Edit]:
        made = [Edit(*row) for row in self._db.execute(_EDITS, self._values)]
        return sorted(
            [*made, *(edit for each in self._commands("%<<%") for edit in _documents(each))], key=WHEN
        )

    @cached_property
    def by_name(self) -> dict[str, list[Edit]]:
        found = defaultdict(list)
        for edit in self.edits:
            found[name_of(edit.path)].append(edit)
        return dict(found)

    def _read_diffs(self, item_id: str) -> dict[bytes, bytes]:
        row = self._db.execute(
            "select cast(diff as blob) from item_blobs where item_id = ?", [item_id]
        ).fetchone()
        whole, *pieces = _FILE_HEADER.split(b"\n" + ((row and row[0]) or b""))
        return {b"": whole, **dict(zip(pieces[::2], pieces[1::2], strict=True))}

    def lines_of(self, edit: Edit) -> list[bytes]:
        if edit.lines is not None:
            return edit.lines
        diffs = self._diffs(edit.item_id)
        return essence(diffs.get(edit.path.encode(), diffs[b""]))


def _documents(command: Command) -> Iterable[Edit]:
    """Files that a command wrote with `cat > FILE <<EOF`."""
    lines = iter(command.text.split("\n"))
    for line in lines:
        if opening := "<<" in line and _DOCUMENT.search(line):
            body = []
            while (following := next(lines, opening[1])).strip() != opening[1]:
                body.append(following)
            if re.search(r"\b(?:cat|tee)\b", line) and (target := re.search(_TARGET, line)):
                path, added = target[target.lastindex or 0], as_added("\n".join(body).encode())
                where = command.item_id, command.thread_id, command.turn_id, command.session, command.ts
                yield Edit(*where, path, len(body), added)
