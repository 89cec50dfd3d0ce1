"""What a response used, and the true sum that a reader's totals can be held against."""

from dataclasses import dataclass, fields, replace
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


class Call(Response, total=False):
    """The keywords of a step that calls a tool."""

    seconds: float  # until it is answered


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
        counts = {name: count for name, count in response.items() if name in cls.__match_args__}
        return replace(cls(responses=1, input=100, output=10), **counts)  # type: ignore[arg-type]

    @property
    def written(self) -> int:
        return self.cache_write + self.cache_write_1h

    @property
    def full_input(self) -> int:
        return self.input + self.cached + self.written

    def __add__(self, other: "Bill") -> "Bill":
        return Bill(*(getattr(self, each.name) + getattr(other, each.name) for each in fields(self)))
