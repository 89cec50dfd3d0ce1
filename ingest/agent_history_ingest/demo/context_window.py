"""Token counts that behave like a real conversation's: a growing context behind a prompt cache."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import Literal

from .transcripts import Response

Cache = Literal["five_minutes", "one_hour", "implicit"]

LIFETIMES: dict[Cache, timedelta] = {
    "five_minutes": timedelta(minutes=5),
    "one_hour": timedelta(hours=1),
    "implicit": timedelta(minutes=30),
}
REASONING_SHARES = {"low": 0.12, "medium": 0.3, "high": 0.48, "xhigh": 0.62}
IMPLICIT_CACHE_BLOCK = 128
# Growth tapers over this many tokens below the ceiling, so no story overflows its window.
TAPER = 25_000


@dataclass(slots=True)
class ContextWindow:
    dice: Random
    cache: Cache
    size: int
    pace: int
    ceiling: int
    cached: int = 0
    last_request: datetime | None = None

    def respond(self, at: datetime, visible: int, effort: str | None) -> Response:
        """The usage of a response that shows `visible` tokens."""
        if self.last_request and at - self.last_request > LIFETIMES[self.cache]:
            self.invalidate()
        share = REASONING_SHARES.get(effort or "", 0) * self.dice.uniform(0.6, 1.3)
        reasoning = round(visible * share / (1 - share))
        usage: Response = {"output": visible + reasoning, "reasoning": reasoning, "cached": self.cached}
        if self.cache == "implicit":
            usage["cached"] -= self.cached % IMPLICIT_CACHE_BLOCK
            usage["input"] = self.size - usage["cached"]
        else:
            usage["input"] = self.dice.randint(2, 9)
            usage["cache_write_1h" if self.cache == "one_hour" else "cache_write"] = self.size - self.cached
        self.cached, self.last_request = self.size, at
        room = min(1, max(0, self.ceiling - self.size) / TAPER)
        self.size += visible + round(self.pace * room * self.dice.uniform(0.15, 1.85))
        return usage

    def invalidate(self) -> None:
        self.cached = 0

    def compact(self) -> tuple[int, int]:
        """Return the size before and after."""
        before, self.size = self.size, self.dice.randint(24_000, 31_000)
        self.invalidate()
        return before, self.size
