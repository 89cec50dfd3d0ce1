"""What a runtime must provide to be synced."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from .discovery import Folder, Unit

if TYPE_CHECKING:
    from threading import Event

    from .reading import Reading

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


class Whereabouts(NamedTuple):
    thread_id: str
    location: Path
    """The file that names the thread."""
    cwd: str | None


class Described(NamedTuple):
    """What the docs say of a reader, in Markdown."""

    places: str = "None"
    """Its standard places."""
    tokens: str = "None"
    """What the store counts tokens for, such as each response."""
    tool_calls: str = "None"
    lineage: str = "No"
    """Whether it tells of forks and of sub-agents."""
    checked: str = "Only its source"
    """What the reader was checked against: a recording with a known bill, real files, or only the agent's source."""
    page: str = ""
    """Its page in docs/sources, if that is not named after the runtime."""


class Reader(ABC):
    """One runtime's store.

    A sync with nothing to do still runs `discover`, so import parsers inside `read`.
    """

    runtime: ClassVar[str]
    """The name in `threads.runtime` and in the config file; `--NAME` is its flag."""
    label: ClassVar[str]
    takes: ClassVar[str]
    """What the flag's path must be, for help and error messages."""
    takes_files: ClassVar[bool] = False
    """Whether that path may be a file."""
    version: ClassVar[int] = 1
    """Raise it when the same input gives better rows: sync then reads every unit again."""
    session_variables: ClassVar[tuple[str, ...]] = ()
    """Environment variables in which the runtime tells the commands it runs their thread's id."""
    forks_by_reference: ClassVar[bool] = False
    """Whether a fork's file is of no use to the runtime without its ancestors' files."""
    place_variables: ClassVar[tuple[str, ...]] = ()
    """Environment variables that move the standard places. A service is installed with them."""
    retention_setting: ClassVar[str] = ""
    """The runtime's own name for `retention_days`."""
    cannot_say: ClassVar[str] = ""
    """What this runtime's store does not record."""
    usage_caveat: ClassVar[str] = ""
    """A few words to stand beside each session's tokens and cost, if they are not what they seem."""
    uncounted: ClassVar[str] = ""
    """What its counts leave out, such as `reasoning tokens`. A total that includes them is marked as too low."""
    is_restorable: ClassVar[bool] = True
    """False if the archive keeps what its files say and never the files, so that `restore` has none to put back."""
    described: ClassVar[Described] = Described()
    """Its row in the table of docs/sources.md."""

    def standard_places(self) -> Iterable[Path]:
        return ()

    def was_standard_place(self, path: Path) -> bool:
        """For standard places that are found by looking: whether this one, which is no longer there, was among them."""
        return False

    def spools(self, database: Path) -> Iterable[Path]:
        """Folders of what was sent to this database. Its every sync reads them, whatever sources are named."""
        return ()

    def forget(self, database: Path, thread_ids: set[str]) -> None:
        """Remove these threads from files that we wrote for this runtime. The runtime's own are never changed."""
        return

    @abstractmethod
    def discover(self, root: Folder) -> Iterator[Unit]:
        """Every unit under the root, without opening any."""

    @abstractmethod
    def read(self, reading: "Reading") -> None:
        """Parse one unit, and hand its rows to `reading.emit`."""

    def address_in(self, given: Path) -> Path | None:
        """The root that was meant, if what was given is an address. It is not looked for on disk."""
        return None

    def subscription(self, root: Path) -> "Callable[[Callable[[], None], Event], None] | None":
        """For a root that announces its changes: `listen(wake, stop)`, which `watch` runs in a thread."""
        return None

    def watched(self, root: Path) -> Iterable[str]:
        """Globs of the folders below the root whose files `watch` must hear of. `/**` adds their subfolders."""
        return ("./**",)

    def format_of(self, path: Path, start: bytes) -> str | None:
        """The format of a lone transcript that begins with these bytes, if it is this runtime's."""
        return None

    def folder_slug(self, location: str) -> str | None:
        """For a unit that names no working folder: the part of its path that spells that folder with dashes."""
        return None

    def whereabouts(self, root: Folder, may_open: Callable[[Path], bool]) -> Iterable[Whereabouts]:
        """For `exclude`, where one unit has a thread's text and only another has its folder.

        A file that cannot be read goes into `root.problems`.
        """
        return ()

    def threads_named_by(self, path: str) -> set[str]:
        """The threads whose own file or folder this is. When one is forgotten, the unit goes whole and unread.

        By default a file or folder that is named by a UUID is that thread's. Where people name the files, none is.
        """
        return set(re.findall(rf"(?:^|/)({UUID})(?=[./]|$)", path))

    def restore_path(self, path: str) -> str:
        """Where, below the root, the runtime will find a unit that had this path."""
        return path

    def retention_days(self, root: Path) -> int | None:
        """After how many days the runtime deletes a transcript below this root, if it does."""
        return None

    def resume_command(self, thread_id: str) -> list[str] | None:
        return None
