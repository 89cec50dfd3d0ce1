"""The developer's Codex plan: two limit windows, and credits that pay once a limit is reached."""

from collections import defaultdict

from .transcripts import CodexSession, Response

FIVE_HOURS_MS = 5 * 3_600_000
WEEK_MS = 7 * 24 * 3_600_000
TOKENS_PER_PERCENT = 7_000
WEEK_IN_WINDOWS = 3.5
CREDITS_PER_PERCENT = 4


class Allowance:
    def __init__(self) -> None:
        self._five_hours: defaultdict[int, float] = defaultdict(float)
        self._weeks: defaultdict[int, float] = defaultdict(float)
        self._exhausted: set[int] = set()
        self._credits = 500.0

    def spend(self, thread: CodexSession, usage: Response) -> None:
        weight = usage["input"] + usage["cached"] / 10 + usage["output"] * 6
        percent, now = weight / TOKENS_PER_PERCENT, thread.clock.epoch_ms
        if now // FIVE_HOURS_MS in self._exhausted:
            self._credits -= percent * CREDITS_PER_PERCENT
        self._five_hours[now // FIVE_HOURS_MS] += percent
        self._weeks[now // WEEK_MS] += percent / WEEK_IN_WINDOWS
        self._report(thread, reached=False)

    def exhaust(self, thread: CodexSession) -> None:
        self._exhausted.add(thread.clock.epoch_ms // FIVE_HOURS_MS)
        self._report(thread, reached=True)

    def _report(self, thread: CodexSession, reached: bool) -> None:
        window, week = thread.clock.epoch_ms // FIVE_HOURS_MS, thread.clock.epoch_ms // WEEK_MS
        # Only a story reaches a limit, wherever `now` makes the windows fall.
        primary = 100 if window in self._exhausted else min(96, round(self._five_hours[window]))
        secondary = min(96, round(self._weeks[week]))
        thread.rate_limits(primary, secondary, reached=reached, credits=self._credits, plan="plus")
