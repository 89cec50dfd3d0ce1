"""Telling a person at a terminal why an answer takes long."""

import sys
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import TypeVar

_Step = TypeVar("_Step")
_PATIENCE_SECONDS = 1.0


def explained_if_slow(steps: Iterable[_Step], why: str) -> Iterator[_Step]:
    remaining, deadline = iter(steps), monotonic() + _PATIENCE_SECONDS
    if sys.stderr and sys.stderr.isatty():
        for step in remaining:
            yield step
            if monotonic() >= deadline:
                print(why, file=sys.stderr, flush=True)
                break
    yield from remaining
