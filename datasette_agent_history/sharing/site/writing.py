"""Drawing a template into a file of the site."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC
from pathlib import Path
from typing import NamedTuple

from agent_history_ingest.machine.config import Config

from ...base.history import History
from ...base.records import Record
from ...pages.contexts import of_answer
from ...pages.rendering import render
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

    def page(
        self,
        name: str,
        template: str,
        answer: Record,
        here: Callable[..., str] = lambda *_, **__: NOWHERE,
        **more: object,
    ) -> None:
        shared = {"site": self.site, "history": self.site, "links": self.links, "here": here}
        shared |= {"zone": UTC, "args": {}, "unknown": [], "has_form": True}
        html = _DEAD_LINK.sub("", render(template, shared | of_answer(answer) | more))
        self.file(name, html if "/" in name else _FROM_BELOW.sub(r"\1", html))

    def file(self, name: str, text: str) -> None:
        (path := self.site.folder / name).parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode("utf-8", "replace"))
        self.files.append(path)


@contextmanager
def writing(site: Site) -> Iterator[Writer]:
    """The config file has plans and questions that are the publisher's own business, so it is not read."""
    with History(site.path, Config()) as history:
        yield Writer(site, history)
