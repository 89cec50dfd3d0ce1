"""Qwen Code: where its chats are."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit, from_environment

if TYPE_CHECKING:
    from ...reader_api import Reading

_CHAT = re.compile(r"projects/[^/]+/(?:chats/(?:archive/)?[^/.]+|subagents/[^/]+/agent-[^/]+)\.jsonl")
_META = re.compile(r"projects/[^/]+/subagents/[^/]+/agent-[^/]+\.meta\.json")


class QwenReader(Reader):
    runtime = "qwen"
    label = "Qwen Code"
    takes = "the folder that holds projects/"
    session_variables = ("QWEN_CODE_SESSION_ID",)
    version = 4
    place_variables = ("QWEN_HOME", "QWEN_RUNTIME_DIR")
    cannot_say = "Cache writes, which it counts as ordinary input, or rate limits."
    described = Described(
        places="`$QWEN_RUNTIME_DIR`, `$QWEN_HOME`, `~/.qwen`",
        tokens="Each response, without cache writes",
        tool_calls="With results and diffs",
        lineage="Both",
        checked="A recording with a known bill",
    )

    def standard_places(self) -> Iterator[Path]:
        usual = Path.home() / ".qwen"
        yield from (from_environment(name, usual) for name in reversed(self.place_variables))
        yield usual

    def discover(self, root: Folder) -> Iterator[Unit]:
        for path in root.files("projects", depth=3):
            if _CHAT.fullmatch(path):
                yield from root.file(path, "chat")
            elif _META.fullmatch(path):
                # It holds the endpoint's address, which may hold a key.
                yield from (unit._replace(selective=True) for unit in root.file(path, "subagent-meta", path))

    def watched(self, root: Path) -> tuple[str, ...]:
        return "projects/*/chats/**", "projects/*/subagents/**"

    def read(self, reading: "Reading") -> None:
        from . import chat, subagents

        (chat.read if reading.unit.format == "chat" else subagents.read)(reading)

    def resume_command(self, thread_id: str) -> list[str]:
        return ["qwen", "--resume", thread_id]


READER = QwenReader
