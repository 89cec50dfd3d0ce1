"""A Claude Code transcript. Its sizes, in characters, and its shares are those of entireio/cli's 273 sessions."""

from contextlib import ExitStack
from typing import NamedTuple

from .thread import Record, Thread

_PROMPT = (20, 41, 79, 167, 438, 6_680, 64_773)
_INJECTED = (245, 245, 3_266, 9_800, 13_328, 19_297, 24_528)
_REMARK = (38, 56, 85, 130, 240, 900, 4_000)
_ANSWER = (90, 230, 600, 1_100, 1_800, 4_500, 9_901)
_THINKING = (54, 80, 149, 431, 1_075, 4_010, 21_450)
_SIGNATURE = (304, 340, 432, 804, 1_720, 8_696, 61_964)
_BASH = (18, 70, 366, 1_124, 2_984, 15_139, 30_031)
_READ = (663, 1_093, 2_079, 4_405, 14_057, 47_893, 75_881)
_GREP = (16, 83, 454, 2_046, 4_733, 16_246, 20_031)
_OTHER = (22, 22, 75, 160, 672, 12_410, 77_914)
_EDIT = (170, 370, 770, 1_500, 3_000, 8_700, 26_400)
_WRITE = (565, 2_252, 4_828, 8_604, 14_185, 25_004, 39_871)
_BRIEF = (495, 721, 1_002, 1_627, 4_391, 6_454, 7_692)
_REPORT = (713, 1_936, 5_328, 9_745, 13_022, 24_920, 27_368)
_OF_A_SUB_AGENT = (48, 140, 1_285, 6_806, 20_035, 69_646, 99_638)
_CALLS = {
    "Bash": 5496,
    "Read": 4556,
    "Edit": 3910,
    "Grep": 2664,
    "TaskUpdate": 1495,
    "Write": 217,
    "Task": 153,
}
_CALLS_OF_A_SUB_AGENT = {"Read": 1231, "Bash": 823, "Grep": 661, "Edit": 117, "Write": 34}


class _Call(NamedTuple):
    name: str
    input: Record
    output: str
    detail: Record
    """`toolUseResult`, which repeats the output. That of an edit holds the whole file."""
    failed: bool = False


class ClaudeThread(Thread):
    steps = (0, 0, 3, 10, 24, 72, 139)
    reuse = 0.9
    model = "claude-sonnet-4-5-20250929"
    previous: str | None = None

    def identity(self) -> Record:
        return {"isSidechain": False, "sessionId": self.id}

    def record(self, kind: str, **fields: object) -> Record:
        """Returns the line without what every line repeats."""
        this = self.material.uuid()
        line = {"type": kind, **fields, "uuid": this, "timestamp": self.stamp()}
        where = {"cwd": self.cwd, "version": "2.1.42", "gitBranch": "main", "slug": "quiet-jumping-lantern"}
        self.write({"parentUuid": self.previous, "userType": "external", **self.identity(), **where, **line})
        self.previous = this
        return line

    def user(self, content: str | list[Record], **fields: object) -> Record:
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def progress(self, call_id: str, kind: str, **data: object) -> None:
        ids = {"toolUseID": self.material.id("toolu"), "parentToolUseID": call_id}
        self.record("progress", data={"type": kind, **data}, **ids)

    def snapshot(self) -> None:
        message_id, at = self.material.uuid(), self.stamp()
        backup = {"backupFileName": f"{self.rng.getrandbits(64):016x}@v2", "version": 2, "backupTime": at}
        backups = dict.fromkeys(list(self.files)[-4:], backup)
        snapshot = {"messageId": message_id, "trackedFileBackups": backups, "timestamp": at}
        self.write({"type": "file-history-snapshot", "messageId": message_id, "snapshot": snapshot})

    def reply(self, blocks: list[Record]) -> Record:
        """One response, with a line for each block. Returns the last."""
        cached, fresh, output = self.respond()
        tiers = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0}
        tiers[self.rng.choice(list(tiers))] = fresh - 1
        message_id, request_id = self.material.id("msg"), self.material.id("req")
        for block in blocks:
            usage = {
                "input_tokens": 1,
                "cache_creation_input_tokens": fresh - 1,
                "cache_read_input_tokens": cached,
                "cache_creation": tiers,
                "output_tokens": output if block is blocks[-1] else 1,
                "service_tier": "standard",
            }
            message = {
                "model": self.model,
                "id": message_id,
                "type": "message",
                "role": "assistant",
                "content": [block],
                "stop_reason": None,
                "stop_sequence": None,
                "usage": usage,
            }
            line = self.record("assistant", message=message, requestId=request_id)
        return line

    def thought(self) -> list[Record]:
        if not self.material.chance(0.63):
            return []
        signature = self.material.opaque(self.material.draw(_SIGNATURE))
        return [{"type": "thinking", "thinking": self.material.prose(_THINKING), "signature": signature}]

    def choose_call(self, shares: dict[str, int], length: int | None = None) -> _Call:
        (name,), material = self.rng.choices(list(shares), list(shares.values())), self.material
        length = length or material.draw({"Bash": _BASH, "Read": _READ, "Grep": _GREP}.get(name, _OTHER))
        if name == "Bash":
            command, output, failed = self.command(length, failing=0.15)
            arguments = {"command": command, "description": material.cut(material.words, 60)}
            detail = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
            return _Call(name, arguments, output, detail, failed)
        if name == "Task":
            arguments = {
                "description": "Explore",
                "prompt": material.prose(_BRIEF),
                "subagent_type": "Explore",
            }
            report = material.prose(_REPORT)
            detail = {"status": "completed", "agentId": material.id("a").replace("_", "")[:17]}
            return _Call(name, arguments, report, detail | {"content": [{"type": "text", "text": report}]})
        if name in ("Edit", "Write"):
            return self.edit() if name == "Edit" else self.new_file()
        path, content = self.open_file(length)
        text = material.cut(content, length)
        if name == "Read":
            numbered = "".join(f"{n:6}→{line}" for n, line in enumerate(text.splitlines(True), 1))
            detail = {"type": "text", "file": {"filePath": path, "content": text}}
            return _Call(name, {"file_path": path}, numbered, detail)
        if name == "Grep":
            arguments = {"pattern": material.cut(content, 25), "path": path, "output_mode": "content"}
            return _Call(name, arguments, text, {"mode": "content", "filenames": [], "content": text})
        return _Call(name, {"taskId": "1", "description": material.prose(_THINKING)}, text, {"result": text})

    def edit(self) -> _Call:
        (path, content), length = self.open_file(), self.material.draw(_EDIT)
        old = self.material.cut(content, length * 2 // 5)
        new = old[: len(old) // 2] + self.material.code(length * 2 // 5)
        self.files[path] = content.replace(old, new, 1)
        lines = [f"-{line}" for line in old.splitlines()] + [f"+{line}" for line in new.splitlines()]
        counts = {"oldLines": len(old.splitlines()), "newLines": len(new.splitlines())}
        patch = [{"oldStart": 1, "newStart": 1, "lines": lines, **counts}]
        detail = {"filePath": path, "oldString": old, "newString": new, "originalFile": content}
        output = f"The file {path} has been updated."
        if self.material.chance(0.15):
            output += f" Here is the edited part:\n{self.material.cut(content, 600)}{new}"
        arguments = {"file_path": path, "old_string": old, "new_string": new}
        return _Call("Edit", arguments, output, detail | {"structuredPatch": patch})

    def new_file(self) -> _Call:
        path, content = self.any_path(), self.material.code(self.material.draw(_WRITE))
        detail = {"type": "create", "filePath": path, "content": content, "structuredPatch": []}
        return _Call("Write", {"file_path": path, "content": content}, f"File created at: {path}", detail)

    def answer(self, call_id: str, call: _Call, **fields: object) -> Record:
        self.expected.update(tool_calls=1, tool_errors=call.failed)
        result = {"tool_use_id": call_id, "type": "tool_result", "content": call.output}
        return self.user([result | {"is_error": call.failed}], **fields)

    def step(self, count: int) -> None:
        material, blocks = self.material, self.thought()
        calls = {material.id("toolu"): self.choose_call(_CALLS) for _ in range(count)}
        if material.chance(0.46):
            blocks.append({"type": "text", "text": material.prose(_REMARK)})
        asked = self.reply([*blocks, *(_use(call_id, call) for call_id, call in calls.items())])
        for call_id, call in calls.items():
            if call.name == "Task":
                _SubAgent(self, call_id, call).work()
            for second in material.times(2.9 * (call.name == "Bash")):
                so_far = {"output": call.output[:60], "fullOutput": call.output[:350]}
                self.progress(call_id, "bash_progress", **so_far, elapsedTimeSeconds=second)
            self.answer(call_id, call, toolUseResult=call.detail, sourceToolAssistantUUID=asked["uuid"])
            if material.chance(0.45):
                hook = {"hookEvent": "PostToolUse", "hookName": f"PostToolUse:{call.name}"}
                self.progress(call_id, "hook_progress", **hook, command="scripts/after-tool.sh")
            if call.name == "Edit" and material.chance(0.3):
                self.snapshot()

    def turn(self, steps: int) -> None:
        material, started = self.material, self.now
        prompt = material.prose(_PROMPT)
        if material.chance(0.07):
            for queued in ({"operation": "enqueue", "content": prompt}, {"operation": "dequeue"}):
                self.write(
                    {"type": "queue-operation", "timestamp": self.stamp(), "sessionId": self.id} | queued
                )
        self.snapshot()
        if material.chance(0.0005):
            source = {"type": "base64", "media_type": "image/png", "data": material.opaque(415_000)}
            self.user([{"type": "text", "text": prompt}, {"type": "image", "source": source}])
        else:
            self.user(prompt)
        if material.chance(0.14):
            self.user([{"type": "text", "text": material.prose(_INJECTED)}], isMeta=True)
        while steps:
            count = min(steps, 3 if material.chance(0.1) else 1)
            self.step(count)
            steps -= count
        self.reply([*self.thought(), {"type": "text", "text": material.prose(_ANSWER)}])
        if material.chance(0.8):
            hooks = {"hookCount": 1, "hookInfos": [{"command": "scripts/after-turn.sh"}], "hookErrors": []}
            self.record("system", subtype="stop_hook_summary", **hooks, preventedContinuation=False)
        if material.chance(0.5):
            took = int((self.now - started).total_seconds() * 1000)
            self.record("system", subtype="turn_duration", durationMs=took, isMeta=False)


class _SubAgent(ClaudeThread):
    """Its parent's progress lines repeat its work. Half keep their own file, which the real sessions lacked."""

    model = "claude-haiku-4-5-20251001"

    def __init__(self, parent: ClaudeThread, call_id: str, call: _Call) -> None:
        super().__init__(parent.material, parent.now, parent.expected)
        self.parent, self.call_id, self.call = parent, call_id, call
        self.cwd, self.files, self.id = parent.cwd, parent.files, call.detail["agentId"]
        self.has_file, self.repeats_itself = self.material.chance(0.5), self.material.chance(0.04)
        self.told: list[Record] = []

    def identity(self) -> Record:
        return {"isSidechain": True, "sessionId": self.parent.id, "agentId": self.id}

    def write(self, record: Record) -> None:
        if self.has_file:
            super().write(record)

    def tell(self, line: Record) -> None:
        if self.repeats_itself:
            self.told.append(line)
        self.parent.now = self.now
        about = {"prompt": self.call.input["prompt"], "agentId": self.id}
        self.parent.progress(
            self.call_id, "agent_progress", message=line, normalizedMessages=self.told, **about
        )

    def work(self) -> None:
        with ExitStack() as stack:
            if self.has_file:
                folder = self.parent.path.with_suffix("") / "subagents"
                stack.enter_context(self.open(folder / f"agent-{self.id}.jsonl"))
            self.tell(self.user([{"type": "text", "text": self.call.input["prompt"]}]))
            for _ in range(self.material.size(15, 0.7, 60)):
                call = self.choose_call(_CALLS_OF_A_SUB_AGENT, self.material.draw(_OF_A_SUB_AGENT))
                call_id = self.material.id("toolu")
                self.tell(self.reply([_use(call_id, call)]))
                self.tell(self.answer(call_id, call))
            if self.has_file:
                self.reply([{"type": "text", "text": self.call.output}])
        self.parent.now = self.now
        self.parent.written += self.written
        self.expected["threads"] += 1


def _use(call_id: str, call: _Call) -> Record:
    return {"type": "tool_use", "id": call_id, "name": call.name, "input": call.input}
