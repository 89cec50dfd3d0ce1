"""The YAML config file: one per machine, and optional."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from ..model.errors import BadInputError
from . import locations
from .documents import read_yaml

DEFAULT_WINDOW_DAYS = 183
MOST_WINDOW_DAYS = 36_500
CHUNK_TOKENS = (200, 2_000_000)
Level = Literal["facts", "dialogue", "full"]
LEVELS: tuple[str, ...] = get_args(Level)
_REST_SECONDS = 0.3


@dataclass(frozen=True)
class Redaction:
    patterns: tuple[str, ...] = ()
    literals: tuple[str, ...] = ()
    exceptions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Push:
    target: str
    level: Level = "facts"
    tags: tuple[str, ...] = ()
    archive: bool = False


@dataclass(frozen=True)
class Mcp:
    sql: bool = True
    redact: bool = True
    list_all: bool = False


@dataclass(frozen=True)
class Profile:
    model: str | None = None
    chunk_tokens: Annotated[int, CHUNK_TOKENS] | None = None


@dataclass(frozen=True)
class Plan:
    monthly_usd: float
    billing_day: Annotated[int, (1, 31)] = 1


@dataclass(frozen=True)
class Config:
    db: Path | None = None
    sources: dict[str, list[Path]] | None = None
    window_days: Annotated[int, (1, MOST_WINDOW_DAYS)] = DEFAULT_WINDOW_DAYS
    prices: dict[str, Any] = field(default_factory=dict)
    allowed_hosts: list[str] = field(default_factory=list)
    writers: list[str] = field(default_factory=list)
    trace_origins: list[str] = field(default_factory=list)
    archive: bool = True
    keep_tool_text: str | None = None
    link: bool = True
    exclude: list[Path] = field(default_factory=list)
    questions: list[Path] = field(default_factory=list)
    notify: list[str] = field(default_factory=list)
    push: list[Push] = field(default_factory=list)
    redact: Redaction = field(default_factory=Redaction)
    mcp: Mcp = field(default_factory=Mcp)
    profile: Profile = field(default_factory=Profile)
    projects: dict[str, list[str]] = field(default_factory=dict)
    plans: dict[str, Plan] = field(default_factory=dict)

    def database(self, named: str | os.PathLike[str] | None = None) -> Path:
        chosen = named or os.environ.get("AGENT_HISTORY_DB") or self.db
        return Path(chosen).expanduser() if chosen else locations.data_folder() / "history.db"


def load_config(path: Path | None = None) -> Config:
    """Read the named file, or the usual one if it exists."""
    named = path or os.environ.get("AGENT_HISTORY_CONFIG")
    path = path or locations.config_file()
    if not named and not path.exists():
        return Config()
    from .config_file import ConfigFile

    config: Config = ConfigFile(path).converted("", read_yaml(path), Config)
    return config


class FollowedConfig:
    """The config file as it is now, for a process that outlasts changes to it."""

    def __init__(self) -> None:
        self._content = self._read()
        self._error: str | None = None
        self.last_sound = load_config()

    @staticmethod
    def _read() -> bytes | None:
        try:
            return locations.config_file().read_bytes()
        except OSError:
            return None

    def now(self) -> Config:
        """Raises while the file is wrong: the change that broke it may be meant to keep something out."""
        while (content := self._read()) != self._content:
            # An editor that is saving the file leaves it empty or missing for a moment.
            time.sleep(_REST_SECONDS)
            if content == self._read():
                try:
                    self.last_sound, self._error = load_config(), None
                except BadInputError as error:
                    self._error = str(error)
                self._content = content
        if self._error:
            raise BadInputError(self._error)
        return self.last_sound
