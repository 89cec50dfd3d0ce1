"""A Codex home, and the steps that relate its threads: sub-agents, forks and undoing."""

from datetime import datetime
from pathlib import Path
from typing import Unpack

from . import jsonl
from .billing import Bill, Call
from .clock import DEFAULT_START, Clock
from .codex_rollout import Cut
from .codex_thread import CodexThread
from .identifiers import Identifiers
from .jsonl import Line, compact_json

AGENT_TOOLS = "multi_agent_v1"
LINEAGE_FIELDS = {"parent_thread_id", "forked_from_id", "forked_from_ordinal_exclusive"}


class CodexHome:
    """The folder that holds `sessions/`. No catalogue or projection database is written."""

    def __init__(self, folder: Path, seed: str = "") -> None:
        self.folder = folder
        self.threads: list[CodexSession] = []
        self._seed = seed
        self._index: list[Line] = []

    def session(
        self,
        id: str | None = None,
        cwd: str = "/work/shop",
        at: str | datetime = DEFAULT_START,
        model: str = "gpt-5.5",
        branch: str = "main",
        effort: str = "medium",
        legacy: bool = False,
        origin_url: str | None = None,
        version: str | None = None,
    ) -> "CodexSession":
        """Start a thread: paginated with usage records, or `legacy` with counters only."""
        clock = Clock(at)
        ids = Identifiers(f"codex/{self._seed}/{cwd}/{len(self.threads)}")
        id = id or ids.timed_uuid(clock.epoch_ms)
        git = {"commit_hash": ids.hex(40), "branch": branch}
        meta = {
            "session_id": id,
            "id": id,
            "cwd": cwd,
            "originator": "codex_cli_rs",
            "cli_version": version or ("0.144.0" if legacy else "0.177.3"),
            "source": "cli",
            "model_provider": "openai",
            "base_instructions": {"text": "You write code."},
            "history_mode": "legacy" if legacy else "paginated",
            "git": git | {"repository_url": origin_url} if origin_url else git,
        }
        return CodexSession(self, clock, meta, model, effort)

    @property
    def billed(self) -> Bill:
        return sum((thread.billed for thread in self.threads), Bill())

    def save(self) -> Path:
        """Write every file as the story now stands, and return the folder."""
        (self.folder / "sessions").mkdir(parents=True, exist_ok=True)
        for thread in self.threads:
            for file in thread.files:
                jsonl.save(file.path, file.lines)
        if self._index:
            jsonl.save(self.folder / "session_index.jsonl", self._index)
        return self.folder


class CodexSession(CodexThread):
    def __init__(
        self, home: CodexHome, clock: Clock, meta: Line, model: str, effort: str, base: Cut | None = None
    ) -> None:
        super().__init__(home.folder, clock, meta, model, effort, base)
        self.home = home
        self.depth = 0
        home.threads.append(self)

    def title(self, text: str, *, custom: bool = False) -> None:
        """Codex does not record whether the person chose it."""
        self.home._index.append({"id": self.id, "thread_name": text, "updated_at": self.clock.stamp})

    def archive(self) -> None:
        """Move the thread's files to `archived_sessions/`, at once if they are already saved."""
        for file in self.files:
            target = self.home.folder / "archived_sessions" / file.path.name
            if file.path.exists():
                target.parent.mkdir(exist_ok=True)
                file.path.rename(target)
            file.path = target

    def rollback(self, turns: int = 1) -> None:
        """Undo turns the legacy way, with an event. They stay in the file, and on the bill."""
        del self._turn_starts[-turns:]
        self._event("thread_rolled_back", num_turns=turns)
        self.clock.advance()

    def revert(self, turns: int = 1) -> None:
        """Undo turns the paginated way, with a second file. They stay in the first, and on the bill."""
        cut = self._turn_starts[-turns]
        del self._turn_starts[-turns:]
        self._begin_file(self._ids.timed_uuid(self.clock.epoch_ms), cut)
        self.clock.advance()

    def fork(self, id: str | None = None) -> "CodexSession":
        """A legacy fork copies the whole history under new timestamps; a paginated one points at it."""
        id = id or self._ids.timed_uuid(self.clock.epoch_ms)
        meta = self._meta_for(id) | {"session_id": id, "forked_from_id": self.id}
        if not self.legacy:
            meta["forked_from_ordinal_exclusive"] = self.files[-1].first_ordinal + len(self.lines)
        fork = CodexSession(self.home, Clock(self.clock.now), meta, self.model, self.effort, self._here())
        if self.legacy:
            for line in self.lines:
                fork.raw(line | {"timestamp": fork.clock.stamp})
        return fork

    def subagent(
        self, brief: str, *, agent_type: str | None = None, model: str | None = None, **call: Unpack[Call]
    ) -> "CodexSubagent":
        """Call `spawn_agent`. The brief is stamped a second later. Tell the child's story, then `finish`."""
        arguments: Line = {"message": brief, "fork_context": False}
        if agent_type:
            arguments["agent_type"] = agent_type
        call_id = self._call("spawn_agent", arguments, call, namespace=AGENT_TOOLS)
        child = CodexSubagent(self, agent_type, model or self.model)
        child.prompt(brief)
        self._answer_about(child, call_id, "spawn_agent", {"agent_id": child.id})
        return child

    def _meta_for(self, id: str) -> Line:
        return {key: value for key, value in self._meta.items() if key not in LINEAGE_FIELDS} | {"id": id}

    def _answer_about(self, child: "CodexSubagent", call_id: str, tool: str, output: Line) -> None:
        item = {"type": "CollabAgentToolCall", "id": call_id, "tool": tool, "status": "completed"}
        self._restate(None, item | {"sender_thread_id": self.id, "receiver_thread_ids": [child.id]})
        self._answer(call_id, compact_json(output))


class CodexSubagent(CodexSession):
    def __init__(self, parent: CodexSession, role: str | None, model: str) -> None:
        spawn = {"parent_thread_id": parent.id, "depth": parent.depth + 1, "agent_role": role}
        meta = parent._meta_for(parent._ids.timed_uuid(parent.clock.epoch_ms)) | {
            "parent_thread_id": parent.id,
            "source": {"subagent": {"thread_spawn": spawn}},
            "thread_source": "subagent",
        }
        super().__init__(parent.home, Clock(parent.clock.now), meta, model, parent.effort)
        self.parent = parent
        self.depth = parent.depth + 1

    def finish(self, **call: Unpack[Call]) -> None:
        """The parent calls `wait_agent`, one response of its own, and is given the last reply."""
        parent = self.parent
        call_id = parent._call("wait_agent", {"targets": [self.id]}, call, namespace=AGENT_TOOLS)
        parent.clock.catch_up(self.clock.now)
        status = {self.id: {"completed": self._last_reply}}
        parent._answer_about(self, call_id, "wait", {"status": status, "timed_out": False})

    def follow_up(self, message: str, **call: Unpack[Call]) -> None:
        """The parent calls `send_input`, which opens a turn here."""
        parent = self.parent
        arguments = {"target": self.id, "message": message}
        call_id = parent._call("send_input", arguments, call, namespace=AGENT_TOOLS)
        self.clock.catch_up(parent.clock.now)
        self.prompt(message)
        parent._answer_about(self, call_id, "send_input", {"submission_id": self.turn_id})
