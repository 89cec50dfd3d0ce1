"""Seeded ids, sizes and text. The text is cut from Python's standard library, so its vocabulary is a real one."""

import base64
import random
import re
import sysconfig
import uuid
from bisect import bisect
from pathlib import Path

Spread = tuple[int, int, int, int, int, int, int]
"""Measured sizes: the 10th, 25th, 50th, 75th, 90th and 99th percentile, and the largest."""
_RANKS = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 1)


class Material:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        root = Path(sysconfig.get_path("stdlib"))
        files = sorted(p for p in root.rglob("*.py") if "site-packages" not in p.parts)
        self.paths = [f"src/{p.relative_to(root).as_posix()}" for p in files]
        self.source = "".join(p.read_text("utf-8", "ignore") for p in files)
        self.words = " ".join(re.findall(r"^[ \t]*# ([A-Za-z].{30,})$", self.source, re.M))

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def id(self, prefix: str) -> str:
        return f"{prefix}_{self.rng.getrandbits(96):024x}"

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def times(self, mean: float) -> range:
        """For a loop that runs this often on average."""
        return range(int(mean + self.rng.random()))

    def size(self, median: int, sigma: float, most: int) -> int:
        """A log-normal draw."""
        return min(most, 1 + int(median * self.rng.lognormvariate(0, sigma)))

    def draw(self, spread: Spread) -> int:
        rank = self.rng.random()
        above = bisect(_RANKS, rank)
        low, high = (1 + size for size in (spread[0] // 2, *spread)[above - 1 : above + 1])
        way = (rank - _RANKS[above - 1]) / (_RANKS[above] - _RANKS[above - 1])
        # Sizes thin out towards the top, and most of all in the last percent.
        return round(low * float((high / low) ** (way ** (1, 1.4, 3)[max(0, above - 5)]))) - 1

    def cut(self, text: str, length: int) -> str:
        start = self.rng.randrange(max(1, len(text) - length))
        return text[start : start + length]

    def code(self, length: int) -> str:
        return self.cut(self.source, length)

    def prose(self, spread: Spread) -> str:
        return self.cut(self.words, self.draw(spread)).strip() or "ok"

    def opaque(self, length: int) -> str:
        return base64.b64encode(self.rng.randbytes(length * 3 // 4)).decode()
