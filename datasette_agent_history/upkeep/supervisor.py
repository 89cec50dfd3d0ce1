"""What the service needs from systemd or launchd."""

import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Literal

from agent_history_ingest.model.errors import HistoryError

from .jobs import Job

Part = Literal["watch", "digest"]
PARTS: tuple[Part, ...] = ("watch", "digest")
ARGUMENTS: dict[Part, tuple[str, ...]] = {"watch": ("watch",), "digest": ("digest", "--send")}
_TIMEOUT_SECONDS = 120


class Supervisor(ABC):
    name: ClassVar[str]
    program: ClassVar[tuple[str, ...]]

    @abstractmethod
    def paths(self, part: Part) -> list[Path]: ...

    @abstractmethod
    def render(self, part: Part, job: Job) -> list[bytes]:
        """The content of each of `paths`."""

    @abstractmethod
    def parse(self, content: bytes) -> Job:
        """The job that the first of `paths` was rendered from."""

    @abstractmethod
    def enable(self, part: Part) -> None:
        """Start it afresh from its files, now and at each login."""

    @abstractmethod
    def disable(self, part: Part) -> None: ...

    @abstractmethod
    def start(self, part: Part) -> None: ...

    @abstractmethod
    def stop(self, part: Part) -> None: ...

    @abstractmethod
    def state(self, part: Part) -> str:
        """`running`, `stopped`, `failed`, or `waiting` to be run or run again."""

    def reload(self) -> None:  # noqa: B027 - only some supervisors cache files
        """Called after files are written or removed."""

    def call(self, *arguments: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        command = [*self.program, *arguments]
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
            )
        except OSError as error:
            raise HistoryError(
                f"Cannot run {command[0]}: {error.strerror}. Without {self.name}, start `agent-history watch` "
                "at login some other way."
            ) from None
        except subprocess.TimeoutExpired:
            raise HistoryError(f"`{' '.join(command)}` gave no answer in {_TIMEOUT_SECONDS} s.") from None
        if check and done.returncode:
            raise failure(done)
        return done


def failure(done: subprocess.CompletedProcess[str]) -> HistoryError:
    cause = done.stderr.strip() or f"exit status {done.returncode}"
    return HistoryError(f"`{' '.join(done.args)}` failed: {cause}")
