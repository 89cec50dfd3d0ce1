"""The YAML config file: one per machine, and optional."""

import os
import shlex
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..model.errors import BadInputError
from . import locations
from .documents import read_yaml

DEFAULT_WINDOW_DAYS = 183
MOST_WINDOW_DAYS = 36_500
CHUNK_TOKENS = (200, 2_000_000)
LEVELS = ("facts", "dialogue", "full")
_REST_SECONDS = 0.3
Parsers = Mapping[str, Callable[[str, object], Any]]


@dataclass(frozen=True)
class Redaction:
    patterns: tuple[str, ...] = ()
    literals: tuple[str, ...] = ()
    exceptions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Push:
    target: str
    level: str = "facts"
    tags: tuple[str, ...] = ()
    archive: bool = False


@dataclass(frozen=True)
class Mcp:
    sql: bool = True
    redact: bool = True


@dataclass(frozen=True)
class Profile:
    model: str | None = None
    chunk_tokens: int | None = None


@dataclass(frozen=True)
class Config:
    db: Path | None = None
    sources: dict[str, list[Path]] | None = None
    window_days: int = DEFAULT_WINDOW_DAYS
    prices: dict[str, Any] = field(default_factory=dict)
    allowed_hosts: list[str] = field(default_factory=list)
    writers: list[str] = field(default_factory=list)
    trace_origins: list[str] = field(default_factory=list)
    archive: bool = True
    exclude: list[Path] = field(default_factory=list)
    questions: list[Path] = field(default_factory=list)
    notify: list[str] = field(default_factory=list)
    push: list[Push] = field(default_factory=list)
    redact: Redaction = field(default_factory=Redaction)
    mcp: Mcp = field(default_factory=Mcp)
    profile: Profile = field(default_factory=Profile)

    def database(self, named: str | os.PathLike[str] | None = None) -> Path:
        chosen = named or os.environ.get("AGENT_HISTORY_DB") or self.db
        return Path(chosen).expanduser() if chosen else locations.data_folder() / "history.db"


def load_config(path: Path | None = None) -> Config:
    """Read the named file, or the usual one if it exists."""
    named = path or os.environ.get("AGENT_HISTORY_CONFIG")
    path = path or locations.config_file()
    if not named and not path.exists():
        return Config()
    settings = _Settings(path)
    parsers: Parsers = {
        "db": settings.path,
        "sources": settings.sources,
        "window_days": settings.days,
        "prices": settings.mapping,
        "allowed_hosts": settings.texts,
        "writers": settings.texts,
        "trace_origins": settings.texts,
        "archive": settings.flag,
        "exclude": settings.paths,
        "questions": settings.paths,
        "notify": settings.command,
        "push": settings.pushes,
        "redact": settings.redaction,
        "mcp": settings.mcp,
        "profile": settings.profile,
    }
    return Config(**settings.section("", read_yaml(path), parsers))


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


@dataclass(frozen=True)
class _Settings:
    """Checks values, and names the file and key of a wrong one."""

    file: Path

    def wrong(self, key: str, wanted: str) -> BadInputError:
        return BadInputError(f"{self.file}: {key} must be {wanted}.")

    def mapping(self, key: str, value: object) -> dict[str, Any]:
        if not isinstance(value, dict | None):
            raise self.wrong(key, "a mapping of names to values")
        return {str(name): entry for name, entry in (value or {}).items()}

    def text(self, key: str, value: object) -> str:
        if not isinstance(value, str) or not value or "\0" in value:
            raise self.wrong(key, "text (put it in quotes)")
        return value

    def texts(self, key: str, value: object) -> list[str]:
        return [self.text(key, entry) for entry in (value if isinstance(value, list) else [value])]

    def days(self, key: str, value: object) -> int:
        if type(value) is not int or not 1 <= value <= MOST_WINDOW_DAYS:
            raise self.wrong(key, f"a whole number of days from 1 to {MOST_WINDOW_DAYS}")
        return value

    def path(self, key: str, value: object) -> Path:
        text = self.text(key, value)
        try:
            os.fsencode(text)
        except UnicodeEncodeError:
            # The locale cannot spell the name, so it is UTF-8 on disk, as it is in this file.
            text = os.fsdecode(text.encode("utf-8", "replace"))
        try:
            return self.file.parent / Path(text).expanduser()
        except RuntimeError:
            raise self.wrong(key, "a path whose ~ names a user of this machine") from None

    def paths(self, key: str, value: object) -> list[Path]:
        return [self.path(key, entry) for entry in self.texts(key, value)]

    def command(self, key: str, value: object) -> list[str]:
        try:
            words = self.texts(key, value) if isinstance(value, list) else shlex.split(self.text(key, value))
        except ValueError:
            raise self.wrong(key, "a command whose quotes are closed") from None
        if not words:
            raise self.wrong(key, "a command, as one string or a list of words")
        # A bare name is looked up on PATH.
        program = str(self.path(key, words[0]).absolute()) if Path(words[0]).name != words[0] else words[0]
        return [program, *words[1:]]

    def sources(self, key: str, value: object) -> dict[str, list[Path]]:
        return {name: self.paths(f"{key}.{name}", paths) for name, paths in self.mapping(key, value).items()}

    def flag(self, key: str, value: object) -> bool:
        if not isinstance(value, bool):
            raise self.wrong(key, "true or false")
        return value

    def section(self, key: str, value: object, parsers: Parsers) -> dict[str, Any]:
        values = {}
        for name, entry in self.mapping(key or "the top level", value).items():
            whole_name = f"{key}.{name}".lstrip(".")
            if name not in parsers:
                known = ", ".join(parsers)
                raise BadInputError(
                    f"{self.file}: unknown setting {whole_name!r}. The settings are: {known}."
                )
            if entry is not None:
                values[name] = parsers[name](whole_name, entry)
        return values

    def redaction(self, key: str, value: object) -> Redaction:
        lists = self.section(key, value, dict.fromkeys(["patterns", "literals", "exceptions"], self.texts))
        return Redaction(**{name: tuple(texts) for name, texts in lists.items()})

    def mcp(self, key: str, value: object) -> Mcp:
        return Mcp(**self.section(key, value, {"sql": self.flag, "redact": self.flag}))

    def chunk_tokens(self, key: str, value: object) -> int:
        least, most = CHUNK_TOKENS
        if type(value) is not int or not least <= value <= most:
            raise self.wrong(key, f"a whole number from {least} to {most}")
        return value

    def profile(self, key: str, value: object) -> Profile:
        return Profile(**self.section(key, value, {"model": self.text, "chunk_tokens": self.chunk_tokens}))

    def pushes(self, key: str, value: object) -> list[Push]:
        parsers: Parsers = {"target": self.text, "level": self.text, "tags": self.texts, "archive": self.flag}
        pushes = []
        for entry in value if isinstance(value, list) else [value]:
            given = self.section(key, {"target": entry} if isinstance(entry, str) else entry, parsers)
            if "target" not in given or given.get("level", "facts") not in LEVELS:
                raise self.wrong(key, f"a list of entries with a target, and a level of {', '.join(LEVELS)}")
            if not given["target"].startswith("md:") and "://" not in given["target"]:
                given["target"] = str(self.path(key, given["target"]))
            given["tags"] = tuple(given.get("tags", ()))
            pushes.append(Push(**given))
        return pushes
