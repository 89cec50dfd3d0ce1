"""What goes by the clock while `watch` runs: pushes, and notices of work that looks stuck."""

import threading
import time
from collections.abc import Callable
from operator import itemgetter

from ..base.history import History
from ..base.records import Record
from ..questions.answers import ask
from ..questions.registry import built_in
from ..redaction.teaching import NAMES, redactor_for
from .refresh import push_all

_SECONDS_BETWEEN_PUSHES, _SECONDS_BETWEEN_LOOKS = 300, 20


class Pusher:
    """Pushes after a change or a failure, at most every few minutes, and without holding up syncs."""

    def __init__(self, opened: Callable[[], History], report: Callable[[list[Record]], None]) -> None:
        self._opened, self._report = opened, report
        self._thread: threading.Thread | None = None
        self._not_before = 0.0
        self.is_behind = False

    def tick(self) -> None:
        if not (self._opened().config.push and self.is_behind) or time.monotonic() < self._not_before:
            return
        if self._thread is None or not self._thread.is_alive():
            self.is_behind, self._not_before = False, time.monotonic() + _SECONDS_BETWEEN_PUSHES
            self._thread = threading.Thread(target=self._push, name="push", daemon=True)
            self._thread.start()

    def _push(self) -> None:
        with self._opened() as history:
            results = push_all(history, history.config.push)
        self._report(results)
        if any(result["error"] for result in results):
            self.is_behind = True


class Detector:
    def __init__(self) -> None:
        self._not_before = 0.0
        self._known: set[tuple[str | None, ...]] = set()

    def new_findings(self, history: History) -> list[Record]:
        if time.monotonic() < self._not_before or not history.path.exists():
            return []
        self._not_before = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        found = ask(history.db, built_in()["detectors"]).records
        if found and history.config.notify:
            found = redactor_for(history, NAMES).clean_all(found)
        # A finding's detail may change while it stays the same finding.
        same = itemgetter("detector", "thread_id", "item_id", "since_at")
        current = {same(each): each for each in found}
        known, self._known = self._known, set(current)
        return [each for key, each in current.items() if key not in known]
