"""Samples of rate limits, sorted into windows and accounts.

No agent names the account, two may share a machine and a plan, and a model may have an allowance of its own under the
same name. But a window is known by when it resets, and one account's windows of one length never overlap.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from ..questions.macros import dialect_for, expand

# One window's reset is reported some seconds earlier or later from one response to the next.
_JITTER = timedelta(minutes=2)
_WINDOWS = """primary_window_minutes, primary_used_percent, primary_resets_at,
    secondary_window_minutes, secondary_used_percent, secondary_resets_at"""
_SAMPLES = f"""
    select
        runtime, os_user, limit_id, plan, thread_id, lineage_id, coalesce(model, ''), min(ts), max(ts), reached,
        {_WINDOWS}
    from (
        select
            thread_id, ts, limit_id, plan, coalesce(limit_reached not like '%credits%', 0) as reached, {_WINDOWS}
        from chosen cross join token_counts using (thread_id)
        where updated_at >= :from and token_counts.origin <> 'copied-context'
        union all
        select thread_id, ts, null, null, 0, {_WINDOWS} from limit_samples
    ) join chosen using (thread_id)
    where ts >= :from and ts <= :now and coalesce(primary_used_percent, secondary_used_percent) is not null
    group by
        thread_id, limit_id, plan, reached, primary_used_percent, secondary_used_percent,
        substr(primary_resets_at, 1, 15), substr(secondary_resets_at, 1, 15)
    order by 8, 9
"""
_LONGEST_MINUTES = 366 * 1440
moment = lru_cache(maxsize=4096)(datetime.fromisoformat)


class Owner(NamedTuple):
    runtime: str
    user: str | None


class Reading(NamedTuple):
    """One window's figure, for as long as one thread was told the same."""

    last_at: str
    first_at: str
    percent: float
    is_hit: bool
    minutes: int
    resets: datetime | None
    thread_id: str
    lineage_id: str
    model: str


@dataclass(eq=False)
class Window:
    minutes: int
    resets: datetime | None
    readings: list[Reading] = field(default_factory=list)

    @property
    def start(self) -> datetime | None:
        return self.resets and self.resets - timedelta(minutes=self.minutes)

    @property
    def latest(self) -> Reading:
        return max(self.readings, key=lambda reading: (reading.last_at, reading.percent))

    @property
    def hit_at(self) -> str | None:
        return min((reading.first_at for reading in self.readings if reading.is_hit), default=None)


@dataclass(eq=False)
class Account:
    owner: Owner
    limit_id: str | None
    plan: str | None
    by_length: dict[int, list[Window]] = field(default_factory=lambda: defaultdict(list))

    @property
    def windows(self) -> list[Window]:
        return [window for _, windows in sorted(self.by_length.items()) for window in windows]

    def window_of(self, reading: Reading) -> Window | None:
        for window in reversed(self.by_length.get(reading.minutes, ())):
            if window.resets == reading.resets or (
                window.resets and reading.resets and abs(window.resets - reading.resets) <= _JITTER
            ):
                return window
        return None

    def pause_before(self, reading: Reading) -> timedelta | None:
        """How long it had no window before this one, or None if they would overlap."""
        if not reading.resets:
            return timedelta.max
        start = reading.resets - timedelta(minutes=reading.minutes)
        pauses = []
        for window in self.by_length.get(reading.minutes, ()):
            # Until something is used, a window has not begun, and its reset moves with the clock.
            if not (window.resets and any(each.percent for each in window.readings)):
                continue
            if abs(window.resets - reading.resets) < timedelta(minutes=reading.minutes) - _JITTER:
                return None
            pauses.append(abs(start - window.resets))
        return min(pauses, default=timedelta.max)

    def take(self, reading: Reading) -> None:
        if not (window := self.window_of(reading)):
            windows = self.by_length[reading.minutes]
            if windows and not any(each.percent for each in windows[-1].readings):
                windows.pop()
            windows.append(window := Window(reading.minutes, reading.resets))
        window.readings.append(reading)


def accounts(db: sqlite3.Connection, values: Mapping[str, str]) -> list[Account]:
    """`values` has the filters, and the stored times `from` and `now`."""
    rows = db.execute(expand(_SAMPLES, dialect_for(values)), values).fetchall()
    # Codex leaves the plan out of some of a thread's samples.
    plans = {row[4]: row[3] for row in rows if row[3]}
    samples = []
    for (
        runtime,
        user,
        limit_id,
        plan,
        thread_id,
        lineage_id,
        model,
        first_at,
        last_at,
        reached,
        *figures,
    ) in rows:
        known = [each for each in (figures[:3], figures[3:]) if _is_usable(*each[:2])]
        fullest = max((percent for _, percent, _ in known), default=0)
        readings = []
        for minutes, percent, resets_at in sorted(known, key=lambda each: -each[0]):
            is_hit = percent >= 100 or bool(reached and percent == fullest)
            minutes += minutes % 60 == 59  # Early releases of Codex gave five hours as 299 minutes.
            resets = moment(resets_at) if resets_at else None
            readings.append(
                Reading(last_at, first_at, percent, is_hit, minutes, resets, thread_id, lineage_id, model)
            )
        if readings:
            limit_id = None if limit_id == runtime else limit_id
            samples.append(((Owner(runtime, user), limit_id, plan or plans.get(thread_id)), readings))
    found: dict[object, list[Account]] = defaultdict(list)
    # The longest window tells accounts apart best, so the samples that have it go first.
    for key, readings in sorted(samples, key=lambda sample: -sample[1][0].minutes):
        if not (account := _account_of(readings[0], found[key])):
            found[key].append(account := Account(*key))
        for reading in readings:
            account.take(reading)
    return [account for alike in found.values() for account in alike]


def _is_usable(minutes: int | None, percent: float | None) -> bool:
    return 0 < (minutes or 0) <= _LONGEST_MINUTES and percent is not None and 0 <= percent < 1e6


def _account_of(reading: Reading, alike: list[Account]) -> Account | None:
    if same := next((account for account in alike if account.window_of(reading)), None):
        return same
    pauses = {account: pause for account in alike if (pause := account.pause_before(reading)) is not None}
    return min(pauses, key=pauses.__getitem__, default=None)
