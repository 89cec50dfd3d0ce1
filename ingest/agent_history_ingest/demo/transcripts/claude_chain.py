"""The lines of one Claude Code file: their shared fields, their chain of parents, and responses."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .billing import Bill, Response
from .clock import Clock
from .identifiers import Identifiers
from .jsonl import Line
from .workspace import Workspace

CURRENT_VERSION = "2.1.358"


@dataclass(kw_only=True, eq=False, repr=False)
class ClaudeChain:
    """Set `model`, `effort`, `branch` or `speed` between steps to change the lines that follow."""

    id: str
    session_id: str
    path: Path
    clock: Clock
    workspace: Workspace
    model: str
    effort: str | None
    branch: str
    version: str
    speed: str = "standard"

    def __post_init__(self) -> None:
        self.lines: list[Line] = []
        self.billed_by_model: defaultdict[str, Bill] = defaultdict(Bill)
        self._ids = Identifiers(self.id)
        self._leaf: str | None = None
        self._prompt_id: str | None = None
        self._shape_hash: str | None = None
        self._own_fields: Line = {}
        # Call id to the uuid of the line that made it.
        self._open_calls: dict[str, str] = {}

    @property
    def billed(self) -> Bill:
        """This thread's own responses: no copies, and no sub-agents."""
        return sum(self.billed_by_model.values(), Bill())

    def wait(self, seconds: float) -> None:
        self.clock.advance(seconds)

    def raw(self, line: Line) -> None:
        """Append a line exactly as given. Takes no time."""
        self.lines.append(line)

    def chained(self, type: str, **fields: Any) -> Line:
        """Append a chain record with the shared fields filled in. Takes no time."""
        line = {
            "parentUuid": self._leaf,
            "isSidechain": False,
            "type": type,
            "uuid": self._ids.uuid(),
            "timestamp": self.clock.stamp,
            "userType": "external",
            "entrypoint": "cli",
            "cwd": self.workspace.cwd,
            "sessionId": self.session_id,
            "version": self.version,
            "gitBranch": self.branch,
            **self._own_fields,
            **fields,
        }
        self.lines.append(line)
        self._leaf = str(line["uuid"])
        return line

    def _note(self, type: str, **fields: Any) -> None:
        self.raw({"type": type, **fields, "sessionId": self.session_id})

    def _user(self, content: str | list[Line], **fields: Any) -> None:
        if self._prompt_id:
            fields["promptId"] = self._prompt_id
        self.chained("user", message={"role": "user", "content": content}, **fields)
        self.clock.advance()

    def _respond(self, block: Line, response: Response) -> None:
        """One line per content block, all at the same moment."""
        bill = Bill.of(response)
        self.billed_by_model[self.model] += bill
        blocks: list[Line] = []
        if thinking := response.get("thinking"):
            blocks.append({"type": "thinking", "thinking": thinking, "signature": self._ids.hex()})
        if remark := response.get("say"):
            blocks.append({"type": "text", "text": remark})
        fields = {"requestId": f"req_011C{self._ids.hex(20)}", **self._record_request()}
        if self.effort:
            fields["effort"] = self.effort
        head = {"id": f"msg_01{self._ids.hex(22)}", "type": "message", "role": "assistant"}
        usage = self._usage(bill)
        # Only the last line knows the real output; the earlier ones hold a placeholder.
        early_usage = usage | {"output_tokens": min(1, bill.output)}
        stop_reason = "tool_use" if block["type"] == "tool_use" else "end_turn"
        for content in [*blocks, block]:
            body = {
                "model": self.model,
                "content": [content],
                "stop_reason": stop_reason if content is block else None,
                "stop_sequence": None,
                "usage": usage if content is block else early_usage,
            }
            self.chained("assistant", message=head | body, **fields)

    def _record_request(self) -> dict[str, str]:
        if self._shape_hash is None:
            return {}
        request_id = self._ids.uuid()
        self._note(
            "api-request",
            id=request_id,
            timestamp=self.clock.stamp,
            version=self.version,
            querySource="repl_main_thread",
            shapeHash=self._shape_hash,
            params={"model": self.model, "max_tokens": 64000},
            keep=0,
            tail=[],
            cacheControl=[{"path": ["system", 0], "value": {"type": "ephemeral"}}],
        )
        return {"requestRef": request_id}

    def _usage(self, bill: Bill) -> Line:
        return {
            "input_tokens": bill.input,
            "cache_creation_input_tokens": bill.written,
            "cache_read_input_tokens": bill.cached,
            "output_tokens": bill.output,
            "output_tokens_details": {"thinking_tokens": bill.reasoning},
            "service_tier": "standard",
            "cache_creation": {
                "ephemeral_1h_input_tokens": bill.cache_write_1h,
                "ephemeral_5m_input_tokens": bill.cache_write,
            },
            "speed": self.speed,
        }

    def _call(self, name: str, arguments: Line, response: Response) -> str:
        call_id = f"toolu_01{self._ids.hex(22)}"
        self._respond({"type": "tool_use", "id": call_id, "name": name, "input": arguments}, response)
        self._open_calls[call_id] = self.lines[-1]["uuid"]
        return call_id

    def _answer(
        self, call_id: str, content: str | list[Line], details: object, error: bool = False, **fields: Any
    ) -> None:
        block: Line = {"type": "tool_result", "tool_use_id": call_id, "content": content}
        if error:
            block["is_error"] = True
        caller = self._open_calls.pop(call_id)
        self._user([block], toolUseResult=details, sourceToolAssistantUUID=caller, **fields)
