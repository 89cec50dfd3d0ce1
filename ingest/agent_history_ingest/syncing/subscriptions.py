"""Listening for changes: to file events in the stores' folders, and to sources that announce their own."""

import threading
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..readers import reader_for
from .sources import Source

_PARTING_SECONDS = 2.0
_FIRST_LOOK_MS = 300

Listen = Callable[[Callable[[], None], threading.Event], None]


def watched_folders(sources: Iterable[Source], with_subfolders: bool) -> dict[Path, int]:
    """Those that exist, each with its inode: one that was replaced must be watched anew."""
    found: dict[Path, int] = {}
    for source in sources:
        with suppress(OSError):
            is_file = source.root.is_file()
            root = source.root.parent if is_file else source.root
            for pattern in ["."] if is_file else reader_for(source.runtime).watched(root):
                if (below := pattern.removesuffix("/**")) and (below != pattern) == with_subfolders:
                    folders = root.glob(below) if "*" in below else [root / below]
                    found |= {each: each.stat().st_ino for each in folders if each.is_dir()}
    return found


class Subscriptions:
    def __init__(self) -> None:
        self.woken = threading.Event()
        self.refusal: str | None = None
        """Why there are no file events, once the system has refused them."""
        self._listeners: dict[Hashable, tuple[threading.Thread, threading.Event]] = {}

    def keep_to(self, sources: list[Source], file_events: bool) -> None:
        """Listen to these sources, and no longer to any other."""
        wanted: dict[Hashable, Listen] = {
            source: listen
            for source in sources
            if (listen := reader_for(source.runtime).subscription(source.root))
        }
        # One watcher takes either all its folders' subfolders or none.
        for deep in (True, False) if file_events else ():
            if folders := watched_folders(sources, deep):
                wanted[deep, frozenset(folders.items())] = partial(self._listen_to_files, set(folders), deep)
        for key, (thread, stop) in list(self._listeners.items()):
            if key not in wanted or not (isinstance(key, Source) or thread.is_alive()):
                del self._listeners[key]
                stop.set()
                thread.join(_PARTING_SECONDS)
        for key in wanted.keys() - self._listeners.keys():
            stop = threading.Event()
            thread = threading.Thread(target=wanted[key], args=(self.woken.set, stop), daemon=True)
            self._listeners[key] = thread, stop
            thread.start()

    def _listen_to_files(
        self, folders: set[Path], deep: bool, wake: Callable[[], None], stop: threading.Event
    ) -> None:
        import watchfiles

        try:
            events = watchfiles.watch(
                *folders,
                watch_filter=None,
                debounce=400,
                step=50,
                stop_event=stop,
                rust_timeout=_FIRST_LOOK_MS,
                yield_on_timeout=True,
                recursive=deep,
                ignore_permission_denied=True,
            )
            for number, changes in enumerate(events):
                # The first look covers what changed while the watching was being set up.
                if changes or not number:
                    wake()
                if any(how == watchfiles.Change.deleted and Path(path) in folders for how, path in changes):
                    return  # A new folder may get the old one's inode.
        except FileNotFoundError:
            return
        except (OSError, RuntimeError) as error:
            self.refusal = str(error)

    def close(self) -> None:
        self.keep_to([], file_events=False)
