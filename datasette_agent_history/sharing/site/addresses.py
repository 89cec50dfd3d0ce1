"""The file of everything that a page of the site can point to."""

import hashlib
import sqlite3
from collections.abc import Mapping
from functools import lru_cache

from agent_history_ingest.model.errors import BadInputError

from ...base.parameters import FILTERS, checked
from ...pages.links import Links, anchor
from ...questions.registry import built_in, questions_in
from ...sessions.paging import page_numbers

NOWHERE = "nowhere:"
"""The address of what only a server can show. A link to it becomes plain text."""
ROOT = "../"
"""Every page but those at the top lies one folder down."""
_AT_THE_TOP = {"": "index.html", "questions": "questions.html", "search": "search.html"}
_LISTED_BY = ({"project"}, {"tag"}, {"model"}, {"project", "branch"}, {"since", "until"})

Listing = tuple[tuple[str, str], ...]
"""The arguments of a list of sessions, in the order of their names."""


def file_of(folder: str, subject: str, part: object = 1) -> str:
    """An id may be long, hold any character, or differ from another only in case. Its hash does not."""
    name = hashlib.blake2b(subject.encode(), digest_size=8).hexdigest()
    return f"{folder}/{name}{_numbered(part)}.html"


def question_file(name: str, page: object = 1) -> str:
    return f"questions/{name}{_numbered(page)}.html"


def list_file(listing: Listing, page: object = 1) -> str:
    return file_of("lists", repr(listing), page) if listing or _numbered(page) else "sessions.html"


def _numbered(part: object) -> str:
    return "" if part in (None, 1) else f"-{part}"


def _given(arguments: Mapping[str, object]) -> dict[str, str]:
    """The whole site is in one time zone."""
    return {name: str(value) for name, value in sorted(arguments.items()) if value and name != "tz"}


class SiteLinks(Links):
    """Notes which lists, items and static files were pointed to, since only those are written."""

    def __init__(self, db: sqlite3.Connection) -> None:
        super().__init__(ROOT, "")
        self.lists: dict[Listing, None] = {}
        self.items: dict[str, None] = {}
        self.statics: set[str] = set()
        self._db = db
        self._questions = {question.name for question in questions_in(built_in())}
        self._lineages = dict(db.execute("select thread_id, lineage_id from threads").fetchall())
        self._page_numbers = lru_cache(32)(lambda thread_id: page_numbers(db, thread_id))
        # Each page of a long session points to the same turns.
        self._place = lru_cache(1000)(self._find)

    def page(self, name: str = "", /, **arguments: object) -> str:
        if name != "sessions":
            return ROOT + _AT_THE_TOP[name] if name in _AT_THE_TOP else NOWHERE
        given = _given(arguments)
        page, sort = int(given.pop("page", 1)), given.pop("sort", "recent")
        if given and set(given) not in _LISTED_BY:
            return NOWHERE
        # Only the whole list comes in every order.
        listing = tuple(given.items()) or (() if sort == "recent" else (("sort", sort),))
        if listing not in self.lists:
            try:
                checked(FILTERS, given, "sessions")
            except BadInputError:  # Such as a branch whose name is too long to filter by.
                return NOWHERE
            self.lists[listing] = None
        return ROOT + list_file(listing, page)

    def about(self, page: str, subject_id: str, ending: str = "", /, **arguments: object) -> str:
        if page == "item":
            self.items[subject_id] = None
            return ROOT + file_of("items", subject_id)
        if ending or subject_id not in self._lineages:
            return NOWHERE
        if page == "lineage":
            return ROOT + file_of("lineages", self._lineages[subject_id])
        if page == "session":
            part = "files" if arguments.get("files") else arguments.get("page")
            return ROOT + file_of("sessions", subject_id, part)
        return NOWHERE

    def place(self, subject_id: str, /, **arguments: object) -> str:
        return self._place(subject_id)

    def _find(self, subject_id: str) -> str:
        sql = "select thread_id from items where item_id = ?1 union all select thread_id from turns where turn_id = ?1"
        if not (found := self._db.execute(sql, [subject_id]).fetchone()):
            return NOWHERE
        page = self._page_numbers(found[0]).get(subject_id)
        return f"{self.session(found[0], page=page)}#{anchor(subject_id)}"

    def database(self, name: str = "", /, **arguments: object) -> str:
        return ROOT + question_file(name) if name in self._questions and not _given(arguments) else NOWHERE

    def static(self, name: str) -> str:
        self.statics.add(name)
        return f"{ROOT}static/{name}?{super().static(name).partition('?')[2]}"
