"""Seeded ids, sizes and text. The text is cut from Python's standard library, so its vocabulary is a real one."""

import base64
import random
import re
import sysconfig
import uuid
from pathlib import Path


class Material:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        root = Path(sysconfig.get_path("stdlib"))
        files = sorted(p for p in root.rglob("*.py") if "site-packages" not in p.parts)
        self.paths = [f"src/{p.relative_to(root).as_posix()}" for p in files]
        self.source = "".join(p.read_text("utf-8", "ignore") for p in files)
        self.words = " ".join(re.findall(r"^\s*# ([A-Za-z].{30,})$", self.source, re.M))

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def id(self, prefix: str) -> str:
        return f"{prefix}_{self.rng.getrandbits(96):024x}"

    def size(self, median: int, sigma: float, most: int) -> int:
        """A log-normal draw."""
        return min(most, 1 + int(median * self.rng.lognormvariate(0, sigma)))

    def _cut(self, text: str, length: int) -> str:
        start = self.rng.randrange(len(text) - length)
        return text[start : start + length]

    def code(self, median: int, most: int = 60_000) -> str:
        return self._cut(self.source, self.size(median, 1.5, most))

    def prose(self, median: int) -> str:
        return self._cut(self.words, self.size(median, 1.0, 8_000)).strip() or "ok"

    def opaque(self, length: int) -> str:
        return base64.b64encode(self.rng.randbytes(length)).decode()
