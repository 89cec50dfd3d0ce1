"""A Claude Code transcript."""

from .thread import Record, Thread


class ClaudeThread(Thread):
    previous: str | None = None
    session: str | None = None
    """Of a sub-agent: the session that started it."""
    agent: str | None = None

    def record(self, kind: str, message: Record, **extra: object) -> None:
        this = self.material.uuid()
        who = {"agentId": self.agent} if self.agent else {}
        self.write(
            {
                "parentUuid": self.previous,
                "isSidechain": bool(self.agent),
                **who,
                "type": kind,
                "message": message,
                "uuid": this,
                "timestamp": self.stamp(),
                **extra,
                "userType": "external",
                "entrypoint": "cli",
                "cwd": self.cwd,
                "sessionId": self.session or self.id,
                "version": "2.1.328",
                "gitBranch": "main",
            }
        )
        self.previous = this

    def reply(self, blocks: list[Record]) -> None:
        cached, fresh, output = self.respond()
        tiers = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0}
        tiers[self.rng.choice(list(tiers))] = fresh - 1
        model = "claude-haiku-4-5-20251001" if self.agent else "claude-sonnet-4-5-20250929"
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
                "model": model,
                "id": message_id,
                "type": "message",
                "role": "assistant",
                "content": [block],
                "stop_reason": None,
                "usage": usage,
            }
            self.record("assistant", message, requestId=request_id)

    def tool(self) -> tuple[str, Record, str, Record, bool]:
        """Return a tool's name, input, result text, structured result and whether it failed."""
        path, roll = f"{self.cwd}/{self.rng.choice(self.material.paths)}", self.rng.random()
        if roll < 0.45:
            command, output, failed = self.command()
            detail = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
            return "Bash", {"command": command}, output, detail, failed
        if roll < 0.75:
            text = self.material.code(1_600)
            numbered = "".join(f"{n}\t{s}" for n, s in enumerate(text.splitlines(True), 1))
            detail = {"type": "text", "file": {"filePath": path, "content": text}}
            return "Read", {"file_path": path}, numbered, detail, False
        old, new = self.material.code(250, 6_000), self.material.code(400, 8_000)
        lines = [f"-{s}" for s in old.splitlines()] + [f"+{s}" for s in new.splitlines()]
        detail = {
            "filePath": path,
            "oldString": old,
            "newString": new,
            "originalFile": self.material.code(4_000),
            "structuredPatch": [
                {
                    "oldStart": 1,
                    "newStart": 1,
                    "lines": lines,
                    "oldLines": len(old.splitlines()),
                    "newLines": len(new.splitlines()),
                }
            ],
        }
        edit = {"file_path": path, "old_string": old, "new_string": new}
        return "Edit", edit, f"The file {path} has been updated.", detail, False

    def turn(self, steps: int) -> None:
        prompt_id = self.material.uuid()
        prompt: str | list[Record] = self.material.prose(200)
        if self.rng.random() < 0.03:
            source = {"type": "base64", "media_type": "image/png", "data": self.material.opaque(250_000)}
            prompt = [{"type": "text", "text": prompt}, {"type": "image", "source": source}]
        self.record("user", {"role": "user", "content": prompt}, promptId=prompt_id)
        for _ in range(steps):
            name, arguments, text, detail, failed = self.tool()
            call, blocks = self.material.id("toolu"), []
            if self.rng.random() < 0.25:
                blocks.append(
                    {
                        "type": "thinking",
                        "thinking": self.material.prose(300),
                        "signature": self.material.opaque(500),
                    }
                )
            if self.rng.random() < 0.45:
                blocks.append({"type": "text", "text": self.material.prose(150)})
            self.reply([*blocks, {"type": "tool_use", "id": call, "name": name, "input": arguments}])
            result = {"tool_use_id": call, "type": "tool_result", "content": text, "is_error": failed}
            self.record(
                "user", {"role": "user", "content": [result]}, promptId=prompt_id, toolUseResult=detail
            )
            self.expected.update(tool_calls=1, tool_errors=failed)
        self.reply([{"type": "text", "text": self.material.prose(700)}])
