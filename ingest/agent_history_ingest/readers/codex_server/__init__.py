"""The Codex app-server: one that is running, or one launched on a snapshot of a Codex home."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit
from ..codex import CodexReader
from . import addresses

if TYPE_CHECKING:
    from threading import Event

    from ...reader_api import Reading

_UNIT = Unit("", "app-server", 0, 0, origin="server", selective=True, stand_in=2)


class CodexServerReader(Reader):
    runtime = "codex-server"
    label = "Codex app-server"
    takes = "a running server's socket or ws://127.0.0.1:PORT, or the folder that holds sessions/"
    version = 2
    cannot_say = (
        "Token usage, cost and rate limits. Injected context, plan updates, code-mode scripts, calls that "
        "never ran, and the model of any turn but the last. In legacy threads: commands."
    )
    described = Described(
        tool_calls="With results",
        lineage="Both",
        checked="The real CLI",
    )

    def address_in(self, given: Path) -> Path | None:
        return addresses.address_in(given)

    def discover(self, root: Folder) -> Iterator[Unit]:
        if addresses.is_server(root.path):
            from ...reader_api import UnreadableError
            from . import fetching, running

            try:
                with running.connected(root.path) as client:
                    unit = fetching.as_unit(client, _UNIT)
            except UnreadableError as error:
                root.problems[""] = str(error)
            else:
                yield unit
        elif root.path.is_dir():
            from .snapshot import history_files

            if files := list(history_files(root)):
                size, mtime_ns = sum(file.size for file in files), max(file.mtime_ns for file in files)
                yield _UNIT._replace(size=size, mtime_ns=mtime_ns)

    def watched(self, root: Path) -> tuple[str, ...]:
        return CodexReader().watched(root)

    def read(self, reading: "Reading") -> None:
        from . import threads

        threads.read(reading, self.cannot_say)

    def subscription(self, root: Path) -> "Callable[[Callable[[], None], Event], None] | None":
        if not addresses.is_server(root):
            return None
        from .running import follow

        return lambda wake, stop: follow(root, wake, stop)


READER = CodexServerReader
