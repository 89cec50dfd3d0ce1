"""Ids that look random but repeat from run to run."""

from hashlib import sha256
from itertools import count


class Identifiers:
    """An endless supply of ids, decided by its seed."""

    def __init__(self, seed: str) -> None:
        self._seed = seed
        self._serials = count()

    def hex(self, length: int = 24) -> str:
        return sha256(f"{self._seed}/{next(self._serials)}".encode()).hexdigest()[:length]

    def uuid(self) -> str:
        return _as_uuid(self.hex(30), version=4)

    def timed_uuid(self, epoch_ms: int) -> str:
        """Codex's ids begin with their time, so neighbours share a long prefix."""
        return _as_uuid(f"{epoch_ms:012x}{self.hex(18)}", version=7)


def _as_uuid(digits: str, version: int) -> str:
    return f"{digits[:8]}-{digits[8:12]}-{version}{digits[12:15]}-a{digits[15:18]}-{digits[18:]}"
