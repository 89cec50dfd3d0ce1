"""The address of everything that a page can point to."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote, urlencode

from ..base.addresses import anchor as anchor

STATIC = Path(__file__).with_name("static")
_LINKED_COLUMNS = ("thread_id", "lineage_id", "turn_id", "item_id")
_WHOLE_HASH = 40


def with_query(path: str, /, **arguments: object) -> str:
    query = urlencode({name: value for name, value in arguments.items() if value not in (None, "", False)})
    return f"{path}?{query}" if query else path


@cache
def _version(name: str) -> str:
    return hashlib.sha256((STATIC / name).read_bytes()).hexdigest()[:8]


@dataclass(frozen=True)
class Links:
    base: str
    """Datasette's `base_url`, which ends in a slash."""
    route: str
    """The database's name as it stands in a path."""
    zone: str | None = None
    """The time zone that the reader asked for, which goes with them from page to page."""

    def page(self, name: str = "", /, **arguments: object) -> str:
        return with_query(f"{self.base}-/history/{self.route}/{name}", **{"tz": self.zone} | arguments)

    def about(self, page: str, subject_id: str, ending: str = "", /, **arguments: object) -> str:
        return self.page(f"{page}/{quote(subject_id, safe=':')}{ending}", **arguments)

    def session(self, thread_id: str, /, **arguments: object) -> str:
        return self.about("session", thread_id, **arguments)

    def place(self, subject_id: str, /, **arguments: object) -> str:
        """A turn or an item, on whichever page of its session holds it."""
        return f"{self.session(subject_id, **arguments)}#{anchor(subject_id)}"

    def for_cell(self, column: str, value: object) -> str | None:
        if column == "sha" and isinstance(value, str) and len(value) >= _WHOLE_HASH:
            return self.about("commit", value)
        if not isinstance(value, str) or not column.endswith(_LINKED_COLUMNS):
            return None
        return self.place(value) if column.endswith(("turn_id", "item_id")) else self.session(value)

    def database(self, name: str = "", /, **arguments: object) -> str:
        """The database's own page, or a table or question in it."""
        return with_query(f"{self.base}{self.route}/{name}".rstrip("/"), **arguments)

    def static(self, name: str) -> str:
        return f"{self.base}-/history-static/{name}?v={_version(name)}"
