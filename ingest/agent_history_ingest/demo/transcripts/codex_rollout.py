"""The lines of one Codex thread: its files, turns, usage records and counters, in either history mode."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import jsonl
from .billing import Bill, Response
from .clock import Clock
from .identifiers import Identifiers
from .jsonl import Line
from .workspace import Workspace

CONTEXT_WINDOW = 258_400


@dataclass(slots=True)
class RolloutFile:
    id: str
    path: Path
    first_ordinal: int
    lines: list[Line] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Cut:
    """A place in a thread's history that a fork or a revert can start from."""

    file: RolloutFile
    length: int
    counter: Bill

    def history_base(self) -> Line:
        return {
            "thread_id": self.file.id,
            "end_ordinal_exclusive": self.file.first_ordinal + self.length,
            "end_byte_offset": len(jsonl.encode(self.file.lines[: self.length])),
        }


@dataclass(slots=True)
class OpenTurn:
    id: str
    started_ms: int
    first_token_ms: int | None = None
    billed: Bill = field(default_factory=Bill)


class CodexRollout:
    """Set `model` or `effort` between turns to change the turns that follow."""

    def __init__(
        self, folder: Path, clock: Clock, meta: Line, model: str, effort: str, base: Cut | None = None
    ) -> None:
        self.id: str = meta["id"]
        self.legacy: bool = meta["history_mode"] == "legacy"
        self.clock = clock
        self.workspace = Workspace(meta["cwd"])
        self.model = model
        self.effort = effort
        self.billed = Bill()
        self.files: list[RolloutFile] = []
        self._folder = folder
        self._meta = meta
        self._ids = Identifiers(self.id)
        self._turn: OpenTurn | None = None
        self._turn_starts: list[Cut] = []
        self._counter = Bill()
        self._counter_info: Line | None = None
        self._rate_limits: Line | None = None
        self._begin_file(self.id, base)

    @property
    def path(self) -> Path:
        """The file being written. A reverted thread has earlier ones, in `files`."""
        return self.files[-1].path

    @property
    def lines(self) -> list[Line]:
        return self.files[-1].lines

    @property
    def turn_id(self) -> str:
        return self._open_turn().id

    def wait(self, seconds: float) -> None:
        self.clock.advance(seconds)

    def raw(self, line: Line) -> None:
        """Append a line, adding the timestamp and ordinal if it has none. Takes no time."""
        ordinal = {} if self.legacy else {"ordinal": self.files[-1].first_ordinal + len(self.lines)}
        self.lines.append({"timestamp": self.clock.stamp, **ordinal, **line})

    def _begin_file(self, rollout_id: str, base: Cut | None) -> None:
        now = self.clock.now
        suffix = "" if rollout_id == self.id else f"_{rollout_id}"
        name = f"rollout-{now:%Y-%m-%dT%H-%M-%S}-{self.id}{suffix}.jsonl"
        meta: Line = self._meta | {"timestamp": self.clock.stamp}
        first_ordinal = 0
        if base:
            self._counter = base.counter
            if not self.legacy:
                meta["history_base"] = base.history_base()
                first_ordinal = meta["history_base"]["end_ordinal_exclusive"]
        path = self._folder / "sessions" / f"{now:%Y/%m/%d}" / name
        self.files.append(RolloutFile(rollout_id, path, first_ordinal))
        self.raw({"type": "session_meta", "payload": meta})

    def _here(self) -> Cut:
        return Cut(self.files[-1], len(self.lines), self._counter)

    def _event(self, type: str, /, **fields: Any) -> None:
        self.raw({"type": "event_msg", "payload": {"type": type, **fields}})

    def _response_item(self, type: str, /, **fields: Any) -> None:
        if self._turn:
            fields["internal_chat_message_metadata_passthrough"] = {"turn_id": self._turn.id}
        self.raw({"type": "response_item", "payload": {"type": type, **fields}})

    def _restate(self, event: Line | None, item: Line | None, seconds: float = 0) -> None:
        """Say it again for the interface: as a small event in legacy mode, else as an item."""
        if self.legacy and event:
            self.raw({"type": "event_msg", "payload": event})
        elif not self.legacy and item:
            now = self.clock.epoch_ms
            times = {"started_at_ms": now - round(seconds * 1000), "completed_at_ms": now}
            self._event("item_completed", thread_id=self.id, turn_id=self.turn_id, item=item, **times)

    def _open_turn(self) -> OpenTurn:
        """The running turn. A step that needs one and finds none starts it."""
        if self._turn is None:
            self._turn_starts.append(self._here())
            now = self.clock.epoch_ms
            self._turn = turn = OpenTurn(self._ids.timed_uuid(now), now)
            started = {"started_at": now // 1000, "model_context_window": CONTEXT_WINDOW}
            self._event("task_started", turn_id=turn.id, **started)
            context = {
                "turn_id": turn.id,
                "cwd": self.workspace.cwd,
                "model": self.model,
                "effort": self.effort,
                "summary": "auto",
                "approval_policy": "on-request",
                "sandbox_policy": {"type": "workspace-write"},
            }
            self.raw({"type": "turn_context", "payload": context})
        return self._turn

    def _close_turn(self, event: str, **fields: Any) -> None:
        turn, now = self._open_turn(), self.clock.epoch_ms
        if event == "task_complete" and turn.first_token_ms is not None:
            fields["time_to_first_token_ms"] = turn.first_token_ms - turn.started_ms
        ended = {"completed_at": now // 1000, "duration_ms": now - turn.started_ms}
        self._event(event, turn_id=turn.id, **ended, **fields)
        self._turn = None

    def _user_message(self, text: str, kind: str) -> None:
        message: Line = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
        passthrough: Line = {"turn_id": self._turn.id} if self._turn else {}
        if not self.legacy:
            message["id"] = f"msg_{self._ids.hex()}"
            passthrough["content_item_kinds"] = [kind]
        message["internal_chat_message_metadata_passthrough"] = passthrough
        self.raw({"type": "response_item", "payload": message})

    def _assistant_message(self, text: str, phase: str) -> None:
        id = f"msg_{self._ids.hex()}"
        self._restate(
            {"type": "agent_message", "message": text, "phase": phase},
            {"type": "AgentMessage", "id": id, "content": [{"type": "Text", "text": text}], "phase": phase},
        )
        content = [{"type": "output_text", "text": text}]
        self._response_item("message", id=id, role="assistant", content=content, phase=phase)

    def _begin_response(self, response: Response) -> None:
        turn = self._open_turn()
        turn.first_token_ms = turn.first_token_ms or self.clock.epoch_ms
        if thinking := response.get("thinking"):
            id = f"rs_{self._ids.hex()}"
            self._restate(
                {"type": "agent_reasoning", "text": thinking},
                {"type": "Reasoning", "id": id, "summary_text": [thinking], "raw_content": []},
            )
            summary = [{"type": "summary_text", "text": thinking}]
            self._response_item("reasoning", id=id, summary=summary, encrypted_content=self._ids.hex())
        if remark := response.get("say"):
            self._assistant_message(remark, "commentary")

    def _end_response(self, response: Response) -> str:
        """Bill the response and return its id. The counter follows later, after any tool output."""
        bill, turn = Bill.of(response), self._open_turn()
        self.billed += bill
        self._counter += bill
        turn.billed += bill
        self._set_counter_info(self._usage(bill))
        response_id = f"resp_{self._ids.hex()}"
        if not self.legacy:
            record = {
                "thread_id": self.id,
                "turn_id": turn.id,
                "session_id": self._meta["session_id"],
                "response_id": response_id,
                "model": self.model,
                "usage": self._usage(bill),
                "turn_token_usage": self._usage(turn.billed),
                "thread_token_usage": self._usage(self._counter),
            }
            self.raw({"type": "token_usage_record", "payload": record})
        return response_id

    def _set_counter_info(self, last: Line) -> None:
        self._counter_info = {
            "total_token_usage": self._usage(self._counter),
            "last_token_usage": last,
            "model_context_window": CONTEXT_WINDOW,
        }

    def _token_count(self) -> None:
        self._event("token_count", info=self._counter_info, rate_limits=self._rate_limits)

    def _usage(self, bill: Bill) -> Line:
        return {
            "input_tokens": bill.full_input,
            "cached_input_tokens": bill.cached,
            **({} if self.legacy else {"cache_write_input_tokens": bill.written}),
            "output_tokens": bill.output,
            "reasoning_output_tokens": bill.reasoning,
            "total_tokens": bill.full_input + bill.output,
        }
