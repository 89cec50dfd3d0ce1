"""A Codex rollout."""

import json
from collections import Counter

from .thread import Thread


class CodexThread(Thread):
    turn_id: str
    total: Counter[str]
    turn_total: Counter[str]

    def line(self, kind: str, /, **payload: object) -> None:
        self.write({"timestamp": self.stamp(), "ordinal": self.lines, "type": kind, "payload": payload})

    def item(self, **payload: object) -> None:
        self.line(
            "response_item", **payload, internal_chat_message_metadata_passthrough={"turn_id": self.turn_id}
        )

    def completed(self, **item: object) -> None:
        now = int(self.now.timestamp() * 1000)
        self.line(
            "event_msg",
            type="item_completed",
            thread_id=self.id,
            turn_id=self.turn_id,
            item=item,
            started_at_ms=now,
            completed_at_ms=now,
        )

    def begin(self) -> None:
        self.total = Counter()
        self.line(
            "session_meta",
            session_id=self.id,
            id=self.id,
            timestamp=self.stamp(),
            cwd=self.cwd,
            originator="codex-tui",
            cli_version="0.177.3",
            source="cli",
            thread_source="user",
            model_provider="openai",
            history_mode="paginated",
            base_instructions={"text": self.material.words[:15_000]},
            git={"branch": "main", "repository_url": f"git@github.com:acme/{self.project}.git"},
        )

    def usage(self) -> dict[str, int]:
        cached, fresh, output = self.respond()
        last = {
            "input_tokens": cached + fresh,
            "cached_input_tokens": cached,
            "cache_write_input_tokens": 0,
            "output_tokens": output,
            "reasoning_output_tokens": output // 3,
            "total_tokens": cached + fresh + output,
        }
        self.total.update(last)
        self.turn_total.update(last)
        self.line(
            "token_usage_record",
            thread_id=self.id,
            turn_id=self.turn_id,
            session_id=self.id,
            root_turn_id=self.turn_id,
            response_id=self.material.id("resp"),
            model="gpt-5.5",
            usage=last,
            turn_token_usage=self.turn_total,
            thread_token_usage=self.total,
        )
        return last

    def window(self, minutes: int) -> dict[str, float]:
        number, passed = divmod(int(self.now.timestamp()), 60 * minutes)
        used = float(90 * passed // (60 * minutes))
        return {"used_percent": used, "window_minutes": minutes, "resets_at": (number + 1) * 60 * minutes}

    def counter(self, last: dict[str, int]) -> None:
        self.line(
            "event_msg",
            type="token_count",
            info={"total_token_usage": self.total, "last_token_usage": last, "model_context_window": 258_400},
            rate_limits={"limit_id": "codex", "primary": self.window(300), "secondary": self.window(10_080)},
        )

    def turn(self, steps: int) -> None:
        self.turn_id, self.turn_total, started = self.material.uuid(), Counter(), self.now
        prompt = self.material.prose(200)
        self.line("event_msg", type="task_started", turn_id=self.turn_id, model_context_window=258_400)
        self.line(
            "turn_context",
            turn_id=self.turn_id,
            cwd=self.cwd,
            model="gpt-5.5",
            effort=self.rng.choice(["medium", "high"]),
            approval_policy="never",
        )
        self.item(
            type="message",
            id=self.material.id("msg"),
            role="user",
            content=[{"type": "input_text", "text": prompt}],
        )
        self.completed(
            type="UserMessage", id=self.material.uuid(), content=[{"type": "text", "text": prompt}]
        )
        for _ in range(steps):
            command, output, failed = self.command()
            call, thought, summary = (
                self.material.id("call"),
                self.material.id("rs"),
                self.material.prose(120),
            )
            self.completed(type="Reasoning", id=thought, summary_text=[summary], raw_content=[])
            self.item(
                type="reasoning",
                id=thought,
                encrypted_content=self.material.opaque(1_200),
                summary=[{"type": "summary_text", "text": summary}],
            )
            self.item(
                type="function_call",
                id=self.material.id("fc"),
                name="exec_command",
                arguments=json.dumps({"cmd": command}),
                call_id=call,
            )
            last = self.usage()
            self.completed(
                type="CommandExecution",
                id=call,
                command=["/bin/bash", "-lc", command],
                cwd=f"file://{self.cwd}",
                source="unified_exec_startup",
                status="failed" if failed else "completed",
                aggregated_output=output,
                exit_code=int(failed),
                duration={"secs": 0, "nanos": 400_000},
            )
            header = f"Wall time: 0.0 seconds\nProcess exited with code {int(failed)}\nOutput:\n"
            self.item(type="function_call_output", call_id=call, output=header + output)
            self.counter(last)
            self.expected.update(tool_calls=1, tool_errors=failed)
        answer, answer_id = self.material.prose(700), self.material.id("msg")
        self.completed(type="AgentMessage", id=answer_id, content=[{"type": "Text", "text": answer}])
        self.item(
            type="message",
            id=answer_id,
            role="assistant",
            phase="final_answer",
            content=[{"type": "output_text", "text": answer}],
        )
        self.counter(self.usage())
        self.line(
            "event_msg",
            type="task_complete",
            turn_id=self.turn_id,
            last_agent_message=answer,
            duration_ms=int((self.now - started).total_seconds() * 1000),
        )
