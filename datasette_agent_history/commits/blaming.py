"""`blame`: from a line of a file to the conversation behind it."""

import json
import os
import re
from collections import Counter, defaultdict
from itertools import groupby
from pathlib import Path

from agent_history_ingest.model.errors import BadInputError

from ..base.addresses import address_of
from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import Parameter
from ..base.records import Record
from .authorship import FEWEST_LINES, Authorship, Period, beyond_chance
from .conversation import said_at
from .edits import Edit, Work, as_added, is_at
from .origins import Origin, lines_in, origins_of
from .projects import projects_of
from .repository import Repository

_WITH_LINES = re.compile(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?", re.S)
_UNCOMMITTED = Period("", "2100-01-01T00:00:00.000Z", "2100-01-01T00:00:00.000Z")
_LINKED = """
    select distinct sha, lineage_id, project from commit_links join threads using (thread_id)
    where sha in (select value from json_each(?))
"""
_EDITED_HERE = "select distinct project from file_touches join threads using (thread_id) where path = ?"


@capability(
    "blame",
    Parameter("file", "A path, with :LINE or :LINE-LINE for part of the file.", required=True),
    example="agent-history blame src/cart.py:40-60",
    for_agents="Ask before you change a line that looks odd.",
    more="Call again with fewer lines.",
)
def blame(history: History, file: str) -> Record:
    """Show which session wrote each run of a file's lines, what had been asked, and the agent's reason."""
    whole, first, last = _place(history, file)
    lines = lines_in(whole)
    if first > max(len(lines), 1):
        raise BadInputError(f"{whole} has no line {first:,}. It ends at line {len(lines):,}.")
    repository = Repository.at(whole.parent)
    if not whole.is_relative_to(repository.folder) or whole.is_relative_to(repository.git_folder):
        raise BadInputError(f"{whole} is not a file of a checkout.")
    path = whole.relative_to(repository.folder).as_posix()
    origins = origins_of(repository, path, lines)
    edits = _authors(history, repository, whole, lines, origins)
    numbers = range(first - 1, min(last or len(lines), len(lines)))
    results = []
    for _, run in groupby(numbers, lambda n: (origins[n], (edit := edits[n]) and edit.turn_id)):
        start, *rest = run
        end, origin = max([start, *rest]), origins[start]
        found: Record = {"first_line": start + 1, "last_line": end + 1, "by_agent": bool(edits[start])}
        found |= {"sha": origin and origin.sha, "subject": origin and origin.subject}
        if edit := edits[start]:
            found |= {"item_id": edit.item_id, "ts": edit.ts} | said_at(history, edit.turn_id, edit.ts)
            found["link"] = address_of(history, edit.item_id)
        results.append(found)
    warnings = ["This is a shallow clone, so its oldest lines cannot be traced."] * repository.is_shallow
    text = [line.decode("utf-8", "replace") for line in lines]
    shown = os.fsencode(path).decode("utf-8", "replace")
    return {"path": shown, "results": results, "warnings": warnings, "_lines": text}


def _place(history: History, file: str) -> tuple[Path, int, int | None]:
    if "\0" in file:
        raise BadInputError("A path cannot hold a null character.")
    first, last = 1, None
    if (match := _WITH_LINES.fullmatch(file)) and (history.is_served or not os.path.isfile(file)):  # noqa: PTH113
        file, first, last = match[1], int(match[2]), int(match[3] or match[2])
        if not 1 <= first <= last:
            raise BadInputError(f"{first}-{last} is no range of lines. They count from 1, and upwards.")
    if history.is_served:
        # Whoever may read a history must not learn about the server's other files.
        folders = [folder for (folder,) in history.db.execute("select folder from checkouts")]
        places = (resolve(file) for resolve in (os.path.normpath, os.path.realpath))
        if not all(any(Path(each).is_relative_to(folder) for folder in folders) for each in places):
            raise BadInputError("Give the whole path of a file in a checkout that this server has linked.")
    # An agent's call has passed through no shell.
    elif not os.path.lexists(file):
        file = os.path.expanduser(file)  # noqa: PTH111 - pathlib raises for an unknown user
    return Path(os.path.realpath(file)), first, last


def _authors(
    history: History, repository: Repository, file: Path, lines: list[bytes], origins: list[Origin | None]
) -> list[Edit | None]:
    db = history.db
    numbers_of: dict[Origin | None, list[int]] = defaultdict(list)
    for number, origin in enumerate(origins):
        numbers_of[origin].append(number)
    commits = [each for each in numbers_of if each]
    links = db.execute(_LINKED, [json.dumps([each.sha for each in commits])]).fetchall()
    linked = {(sha, session) for sha, session, _ in links}
    here = os.fsencode(file).decode("utf-8", "replace")
    projects = {
        *projects_of(db, repository),
        *(row[-1] for row in [*links, *db.execute(_EDITED_HERE, [here])]),
    }
    paths = {here, *(each.path for each in commits)}
    authorship = Authorship(Work(db, json.dumps([*projects]), ""))
    largest = max(numbers_of.values(), key=len, default=None)
    added = as_added(b"\n".join(lines))
    found: list[Edit | None] = [None] * len(lines)
    for origin, numbers in numbers_of.items():
        period = Period.of(origin.authored_at, origin.committed_at) if origin else _UNCOMMITTED
        edits = authorship.edits_of(paths, period)
        if not edits and numbers is largest:
            edits = authorship.under_another_name(b"".join(b"\n+" + lines[n] for n in numbers), period)
        # As the hunks of a diff: lines that are apart in the file are no neighbours.
        places = [each for n in numbers for each in ([n] if n and origins[n - 1] == origin else [None, n])]
        authors = authorship.authors([b"" if n is None else added[n] for n in places], edits)
        by_line = {n: edit for n, edit in zip(places, authors, strict=True) if edit and n is not None}
        if origin:
            matched = Counter(by_line.values())
            kept = authorship.kept((added[n] for n in numbers), matched)
            named = beyond_chance(matched, kept, len(numbers), period)
            sure = {
                edit
                for edit in by_line.values()
                if edit.session in named or (origin.sha, edit.session) in linked
            }
        else:
            sure = _still_uncommitted(by_line, file.relative_to(repository.folder).as_posix(), added, origins)
        for number, edit in by_line.items():
            if edit in sure:
                found[number] = edit
    return found


def _still_uncommitted(
    by_line: dict[int, Edit], path: str, lines: list[bytes], origins: list[Origin | None]
) -> set[Edit]:
    """A line or two that the person typed may be like those of an edit made long ago, or in another folder."""
    last = max((each.committed_at for each in origins if each), default="")
    oldest = last and Period.of(last, last).start
    committed = {line for line, origin in zip(lines, origins, strict=True) if origin}
    explained = Counter(edit.session for edit in by_line.values())

    def is_waiting(edit: Edit, line: bytes) -> bool:
        is_here = is_at(edit, path) or path.endswith(f"/{edit.path}")
        return is_here and edit.ts >= (last if line in committed else oldest)

    return {
        edit
        for number, edit in by_line.items()
        if explained[edit.session] >= FEWEST_LINES or is_waiting(edit, lines[number])
    }
