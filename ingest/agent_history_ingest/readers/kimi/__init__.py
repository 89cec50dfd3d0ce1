"""Kimi Code: where its sessions are."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import UUID, Described, Folder, Reader, Unit, from_environment

if TYPE_CHECKING:
    from ...reader_api import Reading

_WIRE = re.compile(r"(sessions/[^/]+/([^/]+))/agents/([^/]+)/wire\.jsonl")
_STATE = re.compile(r"sessions/[^/]+/[^/]+/state\.json")


def place_of(path: str) -> tuple[str, str, str]:
    """Of an agent's history: its session's folder and id, and its own name there."""
    found = _WIRE.fullmatch(path)
    assert found
    return found[1], found[2], found[3]


def thread_of(session_id: str, agent: str) -> str:
    """An agent's name is unique only within its session."""
    return session_id if agent == "main" else f"{session_id}:{agent}"


class KimiReader(Reader):
    runtime = "kimi"
    label = "Kimi Code"
    takes = "the folder that holds sessions/"
    version = 4
    place_variables = ("KIMI_CODE_HOME",)
    cannot_say = "Reasoning tokens apart from output, the CLI's version, the git branch, or rate limits."
    described = Described(
        places="`$KIMI_CODE_HOME`, `~/.kimi-code`",
        tokens="Each response",
        tool_calls="With results and diffs",
        lineage="Both",
        checked="A recording with a known bill; real files",
    )

    def standard_places(self) -> Iterator[Path]:
        usual = Path.home() / ".kimi-code"
        yield from_environment("KIMI_CODE_HOME", usual)
        yield usual

    def discover(self, root: Folder) -> Iterator[Unit]:
        for path in root.files("sessions", depth=4):
            if _WIRE.fullmatch(path):
                yield from root.file(path, "wire", alias=path)
            elif _STATE.fullmatch(path):
                yield from root.file(path, "state", alias=path)

    def watched(self, root: Path) -> tuple[str, ...]:
        return "sessions/*/*", "sessions/*/*/agents/*"

    def read(self, reading: "Reading") -> None:
        from . import state, wire

        (wire.read if reading.unit.format == "wire" else state.read)(reading)

    def threads_named_by(self, path: str) -> set[str]:
        if _WIRE.fullmatch(path):
            _, session_id, agent = place_of(path)
            return {session_id, thread_of(session_id, agent)}
        return set(re.findall(rf"/(session_{UUID})/", path))

    def resume_command(self, thread_id: str) -> list[str]:
        return ["kimi", "--session", thread_id]


READER = KimiReader
