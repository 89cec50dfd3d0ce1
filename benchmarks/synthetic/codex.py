"""A Codex rollout. Its sizes, in characters, and its shares are those of EntityProcess/agentv's 20 sessions."""

import json
from collections import Counter

from .thread import Record, Thread

_PROMPT = (30, 60, 130, 350, 900, 3_000, 6_000)
_REMARK = (110, 150, 195, 245, 300, 450, 900)
_ANSWER = (200, 500, 1_100, 1_700, 2_500, 4_500, 6_000)
_OUTPUT = (13, 81, 631, 4_112, 11_015, 40_056, 80_760)
_PATCH = (300, 600, 1_300, 2_700, 5_500, 15_000, 25_223)
# The publisher removed the encrypted reasoning, so its size is not a measured one.
_ENCRYPTED = 1_600


class CodexThread(Thread):
    steps = (1, 4, 14, 34, 65, 150, 200)
    reuse = 0.6
    turn_id: str
    total: Counter[str]

    def line(self, kind: str, /, **payload: object) -> None:
        self.write({"timestamp": self.stamp(), "type": kind, "payload": payload})

    def told(self, role: str, text: str) -> None:
        self.line("response_item", **_message(role, text))

    def say(self, phase: str, text: str) -> None:
        self.line("event_msg", type="agent_message", message=text, phase=phase, memory_citation=None)
        self.line("response_item", **_message("assistant", text), phase=phase)

    def begin(self) -> None:
        self.total, words = Counter(), self.material.words
        self.line(
            "session_meta",
            session_id=self.id,
            id=self.id,
            timestamp=self.stamp(),
            cwd=self.cwd,
            originator="codex-tui",
            cli_version="0.142.4",
            source="cli",
            thread_source="user",
            model_provider="openai",
            base_instructions={"text": words[:21_000]},
            git={"branch": "main", "repository_url": f"git@github.com:acme/{self.project}.git"},
        )
        self.instruct()

    def instruct(self) -> None:
        words = self.material.words
        self.told("developer", f"<permissions instructions>{words[21_000:39_000]}</permissions instructions>")
        agents = (
            f"# AGENTS.md instructions for {self.cwd}\n\n<INSTRUCTIONS>{words[39_000:49_000]}</INSTRUCTIONS>"
        )
        self.told("user", agents)

    def window(self, minutes: int) -> dict[str, float]:
        number, passed = divmod(int(self.now.timestamp()), 60 * minutes)
        used = float(90 * passed // (60 * minutes))
        return {"used_percent": used, "window_minutes": minutes, "resets_at": (number + 1) * 60 * minutes}

    def count(self) -> None:
        cached, fresh, output = self.respond()
        last = {
            "input_tokens": cached + fresh,
            "cached_input_tokens": cached,
            "output_tokens": output,
            "reasoning_output_tokens": output // 3,
            "total_tokens": cached + fresh + output,
        }
        self.total.update(last)
        windows = {"primary": self.window(300), "secondary": self.window(10_080)}
        self.line(
            "event_msg",
            type="token_count",
            info={"total_token_usage": self.total, "last_token_usage": last, "model_context_window": 258_400},
            rate_limits={
                "limit_id": "codex",
                "limit_name": None,
                **windows,
                "credits": None,
                "plan_type": "pro",
            },
        )

    def run_commands(self, count: int) -> None:
        outputs = {}
        for _ in range(count):
            command, output, failed = self.command(self.material.draw(_OUTPUT), failing=0.05)
            call_id, chunk = self.material.id("call"), f"{self.rng.getrandbits(24):06x}"
            arguments = {
                "cmd": command,
                "workdir": self.cwd,
                "yield_time_ms": 1000,
                "max_output_tokens": 12000,
            }
            call = {"name": "exec_command", "arguments": json.dumps(arguments), "call_id": call_id}
            self.line("response_item", type="function_call", **call)
            header = f"Chunk ID: {chunk}\nWall time: 0.0 seconds\nProcess exited with code {int(failed)}\n"
            outputs[call_id] = f"{header}Original token count: {len(output) // 4}\nOutput:\n{output}"
            self.expected.update(tool_calls=1, tool_errors=failed)
        for call_id, output in outputs.items():
            self.line("response_item", type="function_call_output", call_id=call_id, output=output)

    def patch(self) -> None:
        (path, content), length = self.open_file(), self.material.draw(_PATCH)
        old, new = self.material.cut(content, length // 3), self.material.code(length * 2 // 3)
        diff = "".join(
            f"{sign}{line}\n" for sign, text in (("-", old), ("+", new)) for line in text.split("\n")
        )
        call = {"call_id": self.material.id("call")}
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n{diff}*** End Patch\n"
        said = f"Success. Updated the following files:\nM {path}\n"
        changes = {path: {"type": "update", "unified_diff": f"@@ -1 +1 @@\n{diff}", "move_path": None}}
        self.line("response_item", type="custom_tool_call", **call, name="apply_patch", input=patch)
        self.line("event_msg", type="patch_apply_end", **call, stdout=said, success=True, changes=changes)
        output = f"Exit code: 0\nWall time: 0 seconds\nOutput:\n{said}"
        self.line("response_item", type="custom_tool_call_output", **call, output=output)
        self.expected.update(tool_calls=1)

    def step(self, count: int) -> None:
        material = self.material
        if material.chance(0.8):
            secret = material.opaque(_ENCRYPTED) if material.chance(0.38) else None
            self.line("response_item", type="reasoning", summary=[], encrypted_content=secret)
        if material.chance(0.8):
            self.say("commentary", material.prose(_REMARK))
        if material.chance(0.07):
            self.patch()
        else:
            self.run_commands(count)
        self.count()
        if material.chance(0.006):
            kept = [_message("user", material.cut(material.words, 45_000))]
            self.line("compacted", message="", replacement_history=kept)
            self.line("event_msg", type="context_compacted")
            self.instruct()

    def turn(self, steps: int) -> None:
        self.turn_id, started = self.material.uuid(), self.now
        prompt, answer = self.material.prose(_PROMPT), self.material.prose(_ANSWER)
        self.line("event_msg", type="task_started", turn_id=self.turn_id, model_context_window=258_400)
        self.line(
            "turn_context",
            turn_id=self.turn_id,
            cwd=self.cwd,
            model="gpt-5.5",
            effort=self.rng.choice(["medium", "high"]),
            approval_policy="never",
            collaboration_mode={"settings": {"developer_instructions": self.material.words[:1_300]}},
        )
        self.told("user", prompt)
        self.line("event_msg", type="user_message", message=prompt, images=[])
        while steps:
            count = min(steps, self.rng.choice([1, 1, 1, 3, 4]))
            self.step(count)
            steps -= count
        self.say("final_answer", answer)
        self.count()
        self.line(
            "event_msg",
            type="task_complete",
            turn_id=self.turn_id,
            last_agent_message=answer,
            duration_ms=int((self.now - started).total_seconds() * 1000),
        )


def _message(role: str, text: str) -> Record:
    part = "output_text" if role == "assistant" else "input_text"
    return {"type": "message", "role": role, "content": [{"type": part, "text": text}]}
