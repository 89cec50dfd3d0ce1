"""`--from`: asking a target in place of the history."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import click

from ..base.history import reading
from . import terminal

from_target = click.option(
    "--from", "target", metavar="TARGET", help="Ask where `push` sent to, not the database."
)


@contextmanager
def reading_from(db: Path, target: str | None, needs_text: bool = False) -> Iterator[sqlite3.Connection]:
    if target is None:
        with reading(db) as connection:
            yield connection
        return
    from ..base.extras import require

    require("warehouse")
    from ..warehouse.remote import reading_target

    with reading_target(target) as remote:
        yield cast(sqlite3.Connection, remote)
        if needs_text and remote.lacks_text():
            terminal.warn(
                "Some sources were pushed as facts, so their titles, messages, commands and paths are empty."
            )
