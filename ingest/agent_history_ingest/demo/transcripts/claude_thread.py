"""The steps that a Claude Code session and its sub-agents have in common."""

from hashlib import sha256
from typing import Any, Unpack

from . import jsonl
from .billing import Bill, Call, Response
from .claude_chain import ClaudeChain
from .clock import Clock
from .jsonl import Line

REJECTED = "The user doesn't want to proceed with this tool use."
_HUNK_KEYS = ("oldStart", "oldLines", "newStart", "newLines", "lines")


class ClaudeThread(ClaudeChain):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.subagents: list[ClaudeSubagent] = []
        self._last_reply = ""

    def reply(self, text: str, **response: Unpack[Response]) -> None:
        self._respond({"type": "text", "text": text}, response)
        self._last_reply = text
        self.clock.advance()

    def tool(
        self,
        name: str,
        arguments: Line,
        result: str | None = "ok",
        *,
        error: bool = False,
        denied: bool | str = False,
        details: Line | None = None,
        **call: Unpack[Call],
    ) -> str:
        """Call any tool and return the call's id. A `result` of None leaves the call open.

        `denied` is True for a permission rule, or "user-rejected". `details` becomes `toolUseResult`.
        """
        call_id = self._call(name, arguments, call)
        self.clock.advance(call.get("seconds", 1))
        if denied:
            kind = "permission-rule" if denied is True else denied
            text = REJECTED if kind == "user-rejected" else f"Permission to use {name} has been denied."
            self._answer(call_id, text, f"Error: {text}", error=True, toolDenialKind=kind)
        elif result is None:
            pass
        elif error:
            self._answer(call_id, result, f"Error: {result}", error=True)
        elif name.startswith("mcp__"):
            blocks = [{"type": "text", "text": result}]
            self._answer(call_id, blocks, blocks)
        else:
            self._answer(call_id, result, details or {})
        return call_id

    def run(
        self,
        command: str,
        result: str | None = "",
        *,
        exit_code: int = 0,
        denied: bool | str = False,
        details: Line | None = None,
        **call: Unpack[Call],
    ) -> str:
        details = {"stdout": result, "stderr": "", "interrupted": False, "isImage": False} | (details or {})
        text = f"Exit code {exit_code}\n{result}" if exit_code else result
        return self.tool(
            "Bash", {"command": command}, text, error=exit_code != 0, denied=denied, details=details, **call
        )

    def read(self, path: str, text: str = "", **call: Unpack[Call]) -> str:
        self.workspace.remember(path, text)
        path, lines = self.workspace.absolute(path), text.splitlines()
        numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))
        extent = {"numLines": len(lines), "startLine": 1, "totalLines": len(lines)}
        details = {"type": "text", "file": {"filePath": path, "content": text, **extent}}
        return self.tool("Read", {"file_path": path}, numbered, details=details, **call)

    def edit(self, path: str, old: str, new: str, **call: Unpack[Call]) -> str:
        original, hunks = self.workspace.replace(path, old, new)
        path = self.workspace.absolute(path)
        patch = [dict(zip(_HUNK_KEYS, hunk, strict=True)) for hunk in hunks]
        details = {"filePath": path, "oldString": old, "newString": new, "originalFile": original}
        arguments = {"file_path": path, "old_string": old, "new_string": new}
        result = f"The file {path} has been updated successfully."
        return self.tool("Edit", arguments, result, details=details | {"structuredPatch": patch}, **call)

    def write(self, path: str, text: str, **call: Unpack[Call]) -> str:
        """Create a file."""
        self.workspace.remember(path, text)
        path = self.workspace.absolute(path)
        result = f"File created successfully at: {path}"
        details = {"type": "create", "filePath": path, "content": text, "structuredPatch": []}
        return self.tool("Write", {"file_path": path, "content": text}, result, details=details, **call)

    def mcp(
        self,
        server: str,
        tool: str,
        arguments: Line,
        result: str = "ok",
        *,
        error: bool = False,
        **call: Unpack[Call],
    ) -> str:
        return self.tool(f"mcp__{server}__{tool}", arguments, result, error=error, **call)

    def skill(self, name: str, text: str = "Follow these steps.", **response: Unpack[Response]) -> str:
        """Two steps: the call, then the skill's text as a line the person never typed."""
        details = {"success": True, "commandName": name}
        call_id = self.tool("Skill", {"skill": name}, f"Launching skill: {name}", details=details, **response)
        self.context(text)
        return call_id

    def web_search(self, query: str, result: str = "", **call: Unpack[Call]) -> str:
        text = f'Web search results for query: "{query}"\n\n{result}'
        details = {"query": query, "searchCount": 1}
        return self.tool("WebSearch", {"query": query}, text, details=details, **call)

    def commit(self, message: str = "Fix it", sha: str | None = None, **call: Unpack[Call]) -> str:
        """Run `git commit`, and return the commit's hash."""
        sha = sha or self._ids.hex(7)
        details = {"gitOperation": {"commit": {"sha": sha, "kind": "committed", "branch": self.branch}}}
        self.run(f'git commit -am "{message}"', f"[{self.branch} {sha}] {message}", details=details, **call)
        return sha

    def pull_request(
        self, number: int = 1, repository: str = "acme/shop", title: str = "Fix it", **call: Unpack[Call]
    ) -> str:
        """Run `gh pr create`, and return the pull request's address."""
        url = f"https://github.com/{repository}/pull/{number}"
        details = {"gitOperation": {"pr": {"number": number, "url": url, "action": "created"}}}
        self.run(f'gh pr create --fill --title "{title}"', url, details=details, **call)
        answered_at = self.lines[-1]["timestamp"]
        self._note("pr-link", prNumber=number, prUrl=url, prRepository=repository, timestamp=answered_at)
        return url

    def context(self, text: str) -> None:
        """Text that the CLI put in the person's mouth."""
        self._user(text, isMeta=True)

    def api_error(self, status: int = 529, message: str = "Overloaded", *, retried: bool = False) -> None:
        """A failed request, which is no response. Unless it is `retried`, it ends the turn."""
        text = f"{status} {message}"
        if retried:
            error = {"status": status, "message": text, "formatted": text}
            retry = {"retryAttempt": 1, "retryInMs": 1000}
            self.chained("system", subtype="api_error", level="error", error=error, **retry)
        else:
            body = {
                "id": self._ids.uuid(),
                "type": "message",
                "role": "assistant",
                "model": "<synthetic>",
                "content": [{"type": "text", "text": f"API Error: {text}"}],
                "stop_reason": "stop_sequence",
                "usage": self._usage(Bill()),
            }
            kind = "rate_limit" if status == 429 else "server_error"
            self.chained("assistant", message=body, isApiErrorMessage=True, apiErrorStatus=status, error=kind)
        self.clock.advance()

    def compact(
        self, before: int = 150_000, after: int = 20_000, summary: str = "Work so far.", trigger: str = "auto"
    ) -> None:
        """The request that writes the summary leaves no assistant line, and is not billed."""
        self.chained(
            "system",
            subtype="compact_boundary",
            content="Conversation compacted",
            parentUuid=None,
            logicalParentUuid=self._leaf,
            compactMetadata={"trigger": trigger, "preTokens": before, "postTokens": after},
        )
        text = f"This session is being continued from a previous conversation.\n\nSummary:\n{summary}"
        self._user(text, isCompactSummary=True, isVisibleInTranscriptOnly=True)

    def request_shape(
        self, system: str = "You write code.", tools: tuple[str, ...] = ("Bash", "Read")
    ) -> str:
        """Return the shape's hash. Each later response has an `api-request` that names it. Takes no time."""
        shape = {
            "system": [{"type": "text", "text": system}],
            "tools": [{"name": name, "input_schema": {"type": "object"}} for name in tools],
        }
        self._shape_hash = digest = sha256(jsonl.encode([shape])).hexdigest()
        stamp = self.clock.stamp
        self._note("api-request-shape", shapeHash=digest, timestamp=stamp, version=self.version, shape=shape)
        return digest

    def task_notification(
        self, result: str = "Done.", task_id: str | None = None, call_id: str | None = None
    ) -> None:
        """Start a turn with the news that a background task has finished."""
        parts = {
            "task-id": task_id or f"b{self._ids.hex(8)}",
            "tool-use-id": call_id,
            "status": "completed",
            "summary": "Background task finished",
            "result": result,
        }
        body = "".join(f"<{tag}>{value}</{tag}>\n" for tag, value in parts.items() if value)
        self._prompt_id = self._ids.uuid()
        text = f"<task-notification>\n{body}</task-notification>"
        self._user(text, origin={"kind": "task-notification"}, promptSource="system")

    def subagent(
        self,
        brief: str,
        *,
        agent_type: str = "general-purpose",
        description: str | None = None,
        model: str | None = None,
        background: bool = False,
        **response: Unpack[Response],
    ) -> "ClaudeSubagent":
        """Call `Agent`. The brief is stamped a second later; tell the child's story, then `finish` it."""
        description = description or brief[:40]
        arguments: Line = {"description": description, "prompt": brief, "subagent_type": agent_type}
        if background:
            arguments["run_in_background"] = True
        call_id = self._call("Agent", arguments, response)
        self.clock.advance()
        child = ClaudeSubagent(self, f"a{self._ids.hex(16)}", call_id, arguments, model or self.model)
        self.subagents.append(child)
        if background:
            details = {"isAsync": True, "status": "async_launched", "agentId": child.id, "prompt": brief}
            self._answer(call_id, [{"type": "text", "text": "Async agent launched successfully."}], details)
        return child

    def with_descendants(self) -> list["ClaudeThread"]:
        return [self, *(thread for child in self.subagents for thread in child.with_descendants())]

    def save(self) -> None:
        jsonl.save(self.path, self.lines)


class ClaudeSubagent(ClaudeThread):
    def __init__(self, parent: ClaudeThread, id: str, call_id: str, arguments: Line, model: str) -> None:
        # However deep an agent is nested, its file lies in the session's one folder.
        nested = isinstance(parent, ClaudeSubagent)
        folder = parent.path.parent if nested else parent.path.with_suffix("") / "subagents"
        super().__init__(
            id=id,
            session_id=parent.session_id,
            path=folder / f"agent-{id}.jsonl",
            clock=Clock(parent.clock.now),
            workspace=parent.workspace,
            model=model,
            effort=parent.effort if model == parent.model else None,
            branch=parent.branch,
            version=parent.version,
        )
        self.parent = parent
        self.call_id = call_id
        self.meta: Line = {
            "agentType": arguments["subagent_type"],
            "description": arguments["description"],
            "toolUseId": call_id,
            "spawnDepth": 1,
            "model": model,
        }
        if isinstance(parent, ClaudeSubagent):
            self.meta |= {"parentAgentId": parent.id, "spawnDepth": parent.meta["spawnDepth"] + 1}
        self._own_fields = {"isSidechain": True, "agentId": id}
        self._prompt_id = parent._prompt_id
        self._user(arguments["prompt"])

    def finish(self) -> None:
        """Hand the last reply back: as the call's result, or else as a notification that starts a turn."""
        parent = self.parent
        parent.clock.catch_up(self.clock.now)
        if self.call_id not in parent._open_calls:
            parent.task_notification(self._last_reply, self.id, self.call_id)
            return
        content = [{"type": "text", "text": self._last_reply}]
        details: Line = {"status": "completed", "agentId": self.id, "content": content}
        # The CLI repeats the child's last usage here, which a reader must not count again.
        if responses := [line for line in self.lines if line.get("type") == "assistant"]:
            details["usage"] = responses[-1]["message"]["usage"]
        parent._answer(self.call_id, content, details)

    def follow_up(self, message: str, **response: Unpack[Response]) -> None:
        """The parent calls `SendMessage`, and this agent wakes in the background."""
        arguments = {"to": self.id, "message": message}
        self.call_id = self.parent.tool("SendMessage", arguments, "Message delivered.", **response)
        self.clock.catch_up(self.parent.clock.now)
        self._prompt_id = self.parent._prompt_id
        self._user(message)

    def save(self) -> None:
        super().save()
        jsonl.save(self.path.with_suffix(".meta.json"), [self.meta])
