"""What a response used, and the true sum that a reader's totals can be held against."""

from dataclasses import dataclass
from typing import Self, TypedDict


class Response(TypedDict, total=False):
    """The keywords of every step that is one response. They mean the same in both runtimes."""

    input: int  # uncached input only
    cached: int
    cache_write: int  # the five-minute tier only
    cache_write_1h: int
    output: int  # reasoning included
    reasoning: int
    thinking: str | None
    say: str | None  # a remark before the call or answer


@dataclass(frozen=True, slots=True)
class Bill:
    """Responses and their tokens. The four kinds of input do not overlap."""

    responses: int = 0
    input: int = 0
    cached: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    output: int = 0
    reasoning: int = 0

    @classmethod
    def of(cls, response: Response) -> Self:
        return cls(
            responses=1,
            input=response.get("input", 100),
            cached=response.get("cached", 0),
            cache_write=response.get("cache_write", 0),
            cache_write_1h=response.get("cache_write_1h", 0),
            output=response.get("output", 10),
            reasoning=response.get("reasoning", 0),
        )

    @property
    def written(self) -> int:
        return self.cache_write + self.cache_write_1h

    @property
    def full_input(self) -> int:
        return self.input + self.cached + self.written

    def __add__(self, other: "Bill") -> "Bill":
        return Bill(
            self.responses + other.responses,
            self.input + other.input,
            self.cached + other.cached,
            self.cache_write + other.cache_write,
            self.cache_write_1h + other.cache_write_1h,
            self.output + other.output,
            self.reasoning + other.reasoning,
        )
