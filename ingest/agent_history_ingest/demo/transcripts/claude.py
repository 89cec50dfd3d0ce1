"""A Claude Code home, and the steps that only a whole session can take."""

import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

from .billing import Bill
from .claude_chain import CURRENT_VERSION
from .claude_thread import REJECTED, ClaudeThread
from .clock import DEFAULT_START, Clock
from .identifiers import Identifiers
from .jsonl import Line
from .workspace import Workspace

# Dollars per million tokens: input, cache read, five-minute write, one-hour write, output.
# These stand for the CLI's own table, so they are deliberately not read from the product's.
CLI_RATES = {
    "claude-opus-5-6": (4, 0.2, 5, 8, 20),
    "claude-sonnet-5-6": (2, 0.1, 2.5, 4, 10),
    "claude-sonnet-4-5-20250929": (3, 0.3, 3.75, 6, 15),
    "claude-haiku-4-5-20251001": (1, 0.1, 1.25, 2, 5),
}


class ClaudeHome:
    """The folder that holds `projects/`."""

    def __init__(self, folder: Path, seed: str = "") -> None:
        self.folder = folder
        self.sessions: list[ClaudeSession] = []
        self._seed = seed

    def session(
        self,
        id: str | None = None,
        cwd: str = "/work/shop",
        at: str | datetime = DEFAULT_START,
        model: str = "claude-sonnet-4-5-20250929",
        branch: str = "main",
        effort: str | None = None,
        version: str = CURRENT_VERSION,
    ) -> "ClaudeSession":
        clock = Clock(at)
        id = id or Identifiers(f"claude/{self._seed}/{cwd}/{clock.stamp}/{len(self.sessions)}").uuid()
        session = ClaudeSession(
            self,
            id=id,
            session_id=id,
            path=self.folder / "projects" / re.sub(r"[^A-Za-z0-9]", "-", cwd) / f"{id}.jsonl",
            clock=clock,
            workspace=Workspace(cwd),
            model=model,
            effort=effort,
            branch=branch,
            version=version,
        )
        self.sessions.append(session)
        return session

    @property
    def threads(self) -> list[ClaudeThread]:
        return [thread for session in self.sessions for thread in session.with_descendants()]

    @property
    def billed(self) -> Bill:
        return sum((thread.billed for thread in self.threads), Bill())

    def save(self) -> Path:
        """Write every file as the story now stands, and return the folder."""
        (self.folder / "projects").mkdir(parents=True, exist_ok=True)
        for thread in self.threads:
            thread.save()
        return self.folder


class ClaudeSession(ClaudeThread):
    def __init__(self, home: ClaudeHome, **settings: Any) -> None:
        super().__init__(**settings)
        self.home = home
        self._started_ms = self.clock.epoch_ms
        self._inherited_bills: dict[str, Bill] = {}
        self._leaves_before_prompts: list[str | None] = []

    def prompt(self, text: str) -> None:
        self._leaves_before_prompts.append(self._leaf)
        self._prompt_id = self._ids.uuid()
        self._user(text, origin={"kind": "human"}, promptSource="typed", permissionMode="default")

    def queued_prompt(self, text: str) -> None:
        """A prompt typed while the agent works. It joins the running turn."""
        self._note("queue-operation", operation="enqueue", timestamp=self.clock.stamp, content=text)
        attachment = {"type": "queued_command", "prompt": text, "commandMode": "prompt"}
        self.chained("attachment", attachment=attachment)
        self.clock.advance()

    def hook_feedback(self, text: str) -> None:
        """A Stop hook sends the agent back to work."""
        self._user(f"Stop hook feedback:\n{text}")

    def interrupt(self) -> None:
        """The person presses Escape. Each open call is first rejected, in a step of its own."""
        suffix = " for tool use" if self._open_calls else ""
        for call_id in list(self._open_calls):
            self._answer(
                call_id, REJECTED, "User rejected tool use", error=True, toolDenialKind="user-rejected"
            )
        self._user([{"type": "text", "text": f"[Request interrupted by user{suffix}]"}])

    def rewind(self, turns: int = 1) -> None:
        """Go back to before the last prompts. Their lines stay, as an abandoned branch. Takes no time."""
        self._leaf = self._leaves_before_prompts[-turns]
        del self._leaves_before_prompts[-turns:]

    def title(self, text: str, *, custom: bool = False) -> None:
        if custom:
            self._note("custom-title", customTitle=text)
        else:
            self._note("ai-title", aiTitle=text)

    def cost_state(self, total_usd: float | None = None) -> None:
        """The CLI's running bill, with sub-agents and ancestors. It is right unless given a total."""
        usage = {model: _model_usage(model, bill) for model, bill in self._running_bills().items()}
        true_total = sum(entry["costUSD"] for entry in usage.values())
        self._note(
            "cost-state",
            totalCostUSD=true_total if total_usd is None else total_usd,
            totalDuration=self.clock.epoch_ms - self._started_ms,
            startTime=self._started_ms,
            modelUsage=usage,
            hasUnknownModelCost=any(model not in CLI_RATES for model in usage),
        )

    def fork(self, *, marked: bool = True, id: str | None = None) -> "ClaudeSession":
        """Copy the live chain since the last compaction into a new session, as `--fork-session` does.

        Unless it is `marked`, only shared uuids give the copy away, as in 2.1.220.
        """
        return self._copy(id, marked, {})

    def continue_in(self, id: str | None = None) -> "ClaudeSession":
        """Carry on in a new session that this one names, as `/background` does."""
        successor = self._copy(id, True, {"sessionKind": "bg"})
        self._note("continued-in", timestamp=self.clock.stamp, continuedInSessionId=successor.id)
        return successor

    def _copy(self, id: str | None, marked: bool, own_fields: Line) -> "ClaudeSession":
        cwd = self.workspace.cwd
        copy = self.home.session(id, cwd, self.clock.now, self.model, self.branch, self.effort, self.version)
        for line in self._live_chain():
            mark = {"requestSessionId": self.id} if marked and line["type"] == "assistant" else {}
            # A mark made by an earlier fork survives: it names the session that paid.
            copy.raw(mark | line | own_fields | {"sessionId": copy.id})
        copy._leaf = self._leaf
        copy._own_fields = own_fields
        copy._started_ms = self._started_ms
        copy._inherited_bills = self._running_bills()
        return copy

    def _live_chain(self) -> list[Line]:
        by_uuid = {line["uuid"]: line for line in self.lines if "uuid" in line}
        chain, uuid = [], self._leaf
        while uuid in by_uuid:
            chain.append(by_uuid[uuid])
            uuid = by_uuid[uuid]["parentUuid"]
        return chain[::-1]

    def _running_bills(self) -> dict[str, Bill]:
        bills = defaultdict(Bill, self._inherited_bills)
        for thread in self.with_descendants():
            for model, bill in thread.billed_by_model.items():
                bills[model] += bill
        return bills


def _model_usage(model: str, bill: Bill) -> Line:
    tokens = (bill.input, bill.cached, bill.cache_write, bill.cache_write_1h, bill.output)
    rates = CLI_RATES.get(model, (0, 0, 0, 0, 0))
    return {
        "inputTokens": bill.input,
        "outputTokens": bill.output,
        "cacheReadInputTokens": bill.cached,
        "cacheCreationInputTokens": bill.written,
        "cacheCreationEphemeral5mInputTokens": bill.cache_write,
        "cacheCreationEphemeral1hInputTokens": bill.cache_write_1h,
        "webSearchRequests": 0,
        "costUSD": sum(count * rate for count, rate in zip(tokens, rates, strict=True)) / 1_000_000,
    }
