"""The data export of claude.ai: which of its files hold conversations."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit
from .names import CONVERSATIONS, WHAT_TO_GIVE

if TYPE_CHECKING:
    from ...reader_api import Reading

_ACCOUNT_DATA = re.compile(
    r"(?:users?|account|memor(?:y|ies)|light_metadata|login\w*|projects|frames|claude_code_cloud)(?![a-z])"
    r"|.*manifest|\._",
    re.I,
)


class ClaudeAiReader(Reader):
    runtime = "claude-ai"
    label = "claude.ai"
    takes = "an export's zip, its conversations.json, or a folder of them"
    takes_files = True
    version = 3
    cannot_say = "Tokens, cost, the project, which branch was on screen, or (usually) the model."
    is_restorable = False
    described = Described(
        tool_calls="With results",
        lineage="Branches, as undone turns",
        checked="Real files; for the current layout, only public descriptions",
    )

    def discover(self, root: Folder) -> Iterator[Unit]:
        if root.path.is_dir():
            paths = _exports(list(root.files(depth=2)))
        else:
            paths = [] if _ACCOUNT_DATA.match(root.path.name) else [""]
        if not paths and not root.problems and not (root.path.is_dir() and not any(root.path.iterdir())):
            root.problems[""] = f"it holds no conversations. {WHAT_TO_GIVE}"
        for path in paths:
            yield from (unit._replace(selective=True) for unit in root.file(path, "export"))

    def read(self, reading: "Reading") -> None:
        from . import conversation, export

        for _, text in reading.documents(lambda: export.conversations(reading)):
            conversation.read(reading, text)

    def threads_named_by(self, path: str) -> set[str]:
        return set()


def _exports(paths: list[str]) -> list[str]:
    paths = [path for path in paths if not _ACCOUNT_DATA.match(path.rpartition("/")[2])]
    named = [path for path in paths if CONVERSATIONS.search(path)]
    # Beside a conversations.json, any other JSON is account data, whatever it is called.
    renamed = [path for path in paths if path.lower().endswith(".json") and "/" not in path]
    return [*(named or renamed), *(path for path in paths if path.lower().endswith(".zip"))]


READER = ClaudeAiReader
