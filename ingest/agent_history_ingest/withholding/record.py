"""The list of what was forgotten. It lives beside the database, so that it outlasts a rebuild."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from ..machine.companions import FORGOTTEN
from ..machine.locations import write_private_file
from ..model.errors import HistoryError

_FORMAT = 1


def title_key(title: str) -> str:
    """An index may give a later fork its parent's title, and say nothing of the parent."""
    return f"title:{hashlib.sha256(title.encode()).hexdigest()[:24]}"


@dataclass
class Forgotten:
    threads: set[str] = field(default_factory=set)
    heirs: set[str] = field(default_factory=set)
    """Threads that copied from those. They stay, but a title that they were given may quote them."""
    keys: set[str] = field(default_factory=set)
    """What the rows of those threads have in common with their copies."""
    pending: list[list[str]] | None = None
    """While a purge is unfinished: the source and path of each unit that it has yet to clean."""

    def covers(self, other: "Forgotten") -> bool:
        return other.threads <= self.threads and other.keys <= self.keys

    def __or__(self, other: "Forgotten") -> "Forgotten":
        is_finished = self.pending is None and other.pending is None
        pending = None if is_finished else (self.pending or []) + (other.pending or [])
        return Forgotten(
            self.threads | other.threads, self.heirs | other.heirs, self.keys | other.keys, pending
        )


def load(database: Path, with_keys: bool = True) -> Forgotten:
    """The keys are on a line of their own: they are many, and a sync with nothing to read needs none."""
    path = FORGOTTEN.beside(database)
    try:
        with path.open("rb") as file:
            head = json.loads(file.readline())
            if head["format"] > _FORMAT:
                raise HistoryError(f"{path} was written by a newer release. Upgrade datasette-agent-history.")
            keys = json.loads(file.readline()) if with_keys else []
        return _checked({name: head[name] for name in ("threads", "heirs", "pending")} | {"keys": keys})
    except (FileNotFoundError, NotADirectoryError):
        return Forgotten()
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise HistoryError(
            f"{path} cannot be read ({error}). It lists what you had forgotten. Restore it, or delete it to let "
            "those threads be read again."
        ) from None


def _checked(lists: dict[str, object]) -> Forgotten:
    import msgspec

    try:
        return msgspec.convert(lists, Forgotten)
    except msgspec.ValidationError as error:
        raise ValueError(error) from None


def save(database: Path, forgotten: Forgotten) -> None:
    lists = {"threads": sorted(forgotten.threads), "heirs": sorted(forgotten.heirs)}
    lines = ({"format": _FORMAT, **lists, "pending": forgotten.pending}, sorted(forgotten.keys))
    text = "".join(json.dumps(line) + "\n" for line in lines)
    write_private_file(FORGOTTEN.beside(database), text.encode())
