"""An opened history: what every function that reads is given."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from agent_history_ingest.archive.outputs import Outputs
from agent_history_ingest.machine.config import Config, FollowedConfig, Redaction, load_config
from agent_history_ingest.machine.database import open_to_read

from . import functions
from .attaching import attach

Clean = Callable[[str], str]


class History(ExitStack):
    """Use it in `with`. The database and the config file are opened when first needed, unless they are given."""

    clean: Clean = str
    """Takes secrets out of a text, where the asker must not see them. Apply it before cutting any text away."""
    most_rows: int | None = None
    """How many rows of a query the asker can take."""
    is_for_reading = False
    """Whether the answer is drawn for a person, so that what only its JSON shows can be left out."""
    is_served = False
    """Whether the asker is somewhere else, so that this process's environment says nothing of it."""

    def __init__(
        self,
        path: Path,
        config: Config | None = None,
        db: sqlite3.Connection | None = None,
        kept: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.path = path
        self.kept = {} if kept is None else kept
        """What is worked out once. A server gives every request the same."""
        if config:
            self.config = config
        if db:
            self.db = db

    @cached_property
    def config(self) -> Config:
        return load_config()

    @classmethod
    def of_a_server(cls) -> "History":
        """No file's. It holds the `config` and the `kept` that a server gives to the History of each request."""
        followed = FollowedConfig()
        return cls(Path(), followed.last_sound, kept={"followed": followed})

    @property
    def redaction(self) -> Redaction:
        """A server keeps its other settings, but must not give out what a new rule hides."""
        config: Config = self.kept["followed"].now() if "followed" in self.kept else self.config
        return config.redact

    @cached_property
    def db(self) -> sqlite3.Connection:
        """Read-only, with our SQL functions, and the notes attached."""
        return self.enter_context(reading(self.path, lambda: self.config))

    @cached_property
    def db_alone(self) -> sqlite3.Connection:
        """Without the notes, for what must be said even when those are damaged."""
        return self.enter_context(closing(open_to_read(self.path)))

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Every query within sees the same history, whatever a sync does meanwhile."""
        self.db.execute("begin")
        try:
            yield
        finally:
            self.db.rollback()


def prepare(db: sqlite3.Connection, path: Path, config: Callable[[], Config] = load_config) -> None:
    functions.register(db, config)
    Outputs(path).lend_to(db)
    db.execute("pragma temp_store = memory")
    db.execute("pragma cache_size = -16000")
    attach(db, path)


@contextmanager
def reading(path: Path, config: Callable[[], Config] = load_config) -> Iterator[sqlite3.Connection]:
    with closing(open_to_read(path)) as db:
        prepare(db, path, config)
        # A command reads few pages twice, and getting fresh memory for each costs more than reading it.
        db.execute("pragma cache_size = -2000")
        yield db
