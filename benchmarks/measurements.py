"""What a group yields, and the table made of it."""

from collections.abc import Iterable
from typing import NamedTuple

MB = 1_000_000


class Timing(NamedTuple):
    name: str
    seconds: float
    bound: float | None = None
    """In units of B."""

    def holds(self, baseline: float) -> bool:
        return self.bound is None or self.seconds <= self.bound * baseline

    def cells(self, baseline: float) -> list[str]:
        bound = "" if self.bound is None else f"{self.bound:g} B"
        return [f"{self.seconds:.3f} s", f"{self.seconds / baseline:.3f} B", bound]


class Size(NamedTuple):
    name: str
    megabytes: float
    bound: float | None = None

    def holds(self, baseline: float) -> bool:
        return self.bound is None or self.megabytes <= self.bound

    def cells(self, baseline: float) -> list[str]:
        return [
            f"{self.megabytes:.{0 if self.megabytes >= 10 else 2}f} MB",
            "",
            "" if self.bound is None else f"{self.bound:g} MB",
        ]


class Share(NamedTuple):
    name: str
    percent: float
    bound: float | None = None

    def holds(self, baseline: float) -> bool:
        return self.bound is None or self.percent <= self.bound

    def cells(self, baseline: float) -> list[str]:
        return [f"{self.percent:.1f}%", "", "" if self.bound is None else f"{self.bound:g}%"]


class Factor(NamedTuple):
    name: str
    times: float
    bound: float | None = None

    def holds(self, baseline: float) -> bool:
        return self.bound is None or self.times <= self.bound

    def cells(self, baseline: float) -> list[str]:
        return [f"{self.times:.2f} times", "", "" if self.bound is None else f"{self.bound:g} times"]


Measurement = Timing | Size | Share | Factor


def table(measurements: Iterable[tuple[Measurement, float]]) -> str:
    """Each comes with its B."""
    lines = ["| Work | Measured | Ratio | Bound | Holds |", "|---|--:|--:|--:|---|"]
    for each, baseline in measurements:
        verdict = "" if each.bound is None else "yes" if each.holds(baseline) else "**no**"
        lines.append(f"| {' | '.join([each.name, *each.cells(baseline), verdict])} |")
    return "\n".join(lines)
