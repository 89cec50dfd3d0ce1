"""When a story happens, and which versions of the agents were installed then.

A story's `when` is one of:

    12 09:40      twelve working days ago, at that local time
    sat 2 10:15   the second Saturday before today
    ended 25      however long ago makes its last line 25 minutes old
"""

from datetime import datetime, time, timedelta

SATURDAY = 5

# Each version, after the age in days at which it was replaced.
CLAUDE_VERSIONS = ((30, "2.1.331"), (19, "2.1.342"), (9, "2.1.351"), (0, "2.1.358"))
CODEX_VERSIONS = ((31, "0.144.0"), (14, "0.171.0"), (0, "0.177.3"))
LEGACY_CODEX = "0.144.0"


def start_of(when: str, now: datetime) -> datetime:
    *saturday, count, hour = when.split()
    weekdays = {SATURDAY} if saturday else set(range(SATURDAY))
    day, remaining = now.date(), int(count)
    while remaining:
        day -= timedelta(days=1)
        remaining -= day.weekday() in weekdays
    return datetime.combine(day, time.fromisoformat(hour), now.tzinfo)


def version_at(age: timedelta, versions: tuple[tuple[int, str], ...]) -> str:
    return next(version for days, version in versions if age.days >= days)
