"""Drawing a template into a file of the site."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from agent_history_ingest.machine.config import Config

from ...base.history import History
from ...base.records import Record
from ...pages.contexts import of_answer
from ...pages.rendering import environment, render
from .addresses import NOWHERE, ROOT, SiteLinks

# A transcript's own quotation marks are escaped, so these match only our markup.
_DEAD_LINK = re.compile(f' href="{NOWHERE}[^"]*"')
_FROM_BELOW = re.compile(f'( (?:href|src|action)="){re.escape(ROOT)}')


class Site(NamedTuple):
    """Templates get it as `site`, and as `history`."""

    folder: Path
    path: Path
    """The verified copy, which is all that the site is made of."""
    published_level: str
    published_at: str
    is_demo: bool = False


class Writer:
    def __init__(self, site: Site, history: History) -> None:
        self.site, self.history, self.links = site, history, SiteLinks(history.db)
        self.files: list[Path] = []
        self._folders: set[str] = set()
        self._shared: Record = {"site": site, "history": site, "links": self.links, "zone": UTC}
        self._shared |= {"args": {}, "unknown": [], "has_form": True}

    def page(
        self,
        name: str,
        template: str,
        answer: Record,
        here: Callable[..., str] = lambda *_, **__: NOWHERE,
        **more: object,
    ) -> None:
        self._save(name, render(template, self._shared | {"here": here} | of_answer(answer) | more))

    def item(self, name: str, item: Record, title: str | None) -> None:
        """Most files are these, and drawing what surrounds an item takes longer than drawing the item."""
        (start, middle, end), view = self._around_an_item
        self._save(name, "".join([start, view.name_of(item), middle, view.alone(item, title), end]))

    @cached_property
    def _around_an_item(self) -> tuple[list[str], Any]:
        around = render("item.html", self._shared | {"gap": "\0"}).split("\0")
        return around, environment().get_template("turns.html").make_module(self._shared)

    def _save(self, name: str, html: str) -> None:
        html = _DEAD_LINK.sub("", html)
        self.file(name, html if "/" in name else _FROM_BELOW.sub(r"\1", html))

    def file(self, name: str, text: str) -> None:
        path = self.site.folder / name
        if (folder := name.rpartition("/")[0]) not in self._folders:
            path.parent.mkdir(exist_ok=True)
            self._folders.add(folder)
        path.write_bytes(text.encode("utf-8", "replace"))
        self.files.append(path)


@contextmanager
def writing(site: Site) -> Iterator[Writer]:
    """The config file has plans and questions that are the publisher's own business, so it is not read."""
    with History(site.path, Config()) as history:
        yield Writer(site, history)
