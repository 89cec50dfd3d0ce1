"""Syncing whenever a source changes. The lock is held only while writing."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

from ..model.errors import HistoryError, LockedError
from .entry import locked
from .plan import Survey, survey
from .report import SyncReport
from .run import Sync
from .sources import Source
from .subscriptions import Subscriptions

POLL_SECONDS = 3.0
_STOPPING_SECONDS = 0.3
_UNPROMPTED_SECONDS = 60.0
_RETRY_SECONDS = 20.0
_REFRESH_SECONDS = 3600.0


@dataclass
class Watch:
    run: Sync
    sources: Callable[[], list[Source]]
    on_sync: Callable[[SyncReport], None]
    on_error: Callable[[str], None]
    on_tick: Callable[[], None]
    """Called every few seconds, whether or not anything changed."""
    polling: bool = False
    renewed: Callable[[], Sync] | None = None
    """The sync that the config file asks for now. Nothing is synced while it raises."""

    def __post_init__(self) -> None:
        self._synced: int | None = None
        self._looked_at = self._sync_again_at = 0.0
        self._subscriptions = Subscriptions()

    def until(self, stop: threading.Event) -> None:
        with closing(self._subscriptions):
            self.look(first=True)
            self._listen()
            for was_woken in self._wakings(stop):
                try:
                    if self.renewed and (run := self.renewed()).config != self.run.config:
                        self.run, self._sync_again_at = run, 0
                    self._listen()
                except HistoryError as error:
                    self.on_error(f"{error} Nothing is synced until the config file is mended.")
                    self._sync_again_at = 0
                    continue
                due = time.monotonic() > min(self._looked_at + _UNPROMPTED_SECONDS, self._sync_again_at)
                if was_woken or due or self.polling:
                    self.look()
                self.on_tick()

    def _listen(self) -> None:
        if (refusal := self._subscriptions.refusal) and not self.polling:
            self.on_error(f"File events are not available ({refusal}), so the folders are polled instead.")
            self.polling = True
        self._subscriptions.keep_to(self.sources(), file_events=not self.polling)

    def _wakings(self, stop: threading.Event) -> Iterator[bool]:
        """Yields at least every few seconds: whether something may have changed."""
        woken, due_at = self._subscriptions.woken, time.monotonic() + POLL_SECONDS
        while not stop.is_set():
            if was_woken := woken.wait(min(POLL_SECONDS, _STOPPING_SECONDS)):
                woken.clear()
            if was_woken or time.monotonic() >= due_at:
                yield was_woken
                due_at = time.monotonic() + POLL_SECONDS

    def look(self, first: bool = False) -> None:
        surveys = self._surveys()
        self._looked_at = time.monotonic()
        state = hash(tuple((found.source_id, *found.units, *found.unlisted) for found in surveys))
        if state == self._synced and self._looked_at < self._sync_again_at:
            return
        try:
            # Listed again under the lock: another writer may have recorded newer sizes in the meantime.
            report = locked(self.run, self._surveys)
        except LockedError:
            self._sync_again_at = 0
            return
        except HistoryError as error:
            if first:
                raise
            self.on_error(str(error))
            self._synced, self._sync_again_at = state, self._looked_at + _RETRY_SECONDS
            return
        self._synced = state
        self._sync_again_at = self._looked_at + (_UNPROMPTED_SECONDS if report.problems else _REFRESH_SECONDS)
        self.on_sync(report)

    def _surveys(self) -> list[Survey]:
        return [survey(source, source.id_on(self.run.host)) for source in self.sources()]
