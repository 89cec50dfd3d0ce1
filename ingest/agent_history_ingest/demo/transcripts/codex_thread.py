"""The steps inside a Codex turn."""

from typing import Any, Unpack

from .billing import Bill, Call, Response
from .codex_rollout import CodexRollout
from .jsonl import Line, compact_json


class CodexThread(CodexRollout):
    _last_reply = ""
    _open_call: str | None = None

    def prompt(self, text: str) -> None:
        """Open a turn, or steer the one that is running."""
        self._open_turn()
        self._user_message(text, "user.text")
        self._restate(
            {"type": "user_message", "message": text, "images": []},
            {"type": "UserMessage", "id": self._ids.uuid(), "content": [{"type": "text", "text": text}]},
        )
        self.clock.advance()

    queued_prompt = prompt

    def context(self, text: str, kind: str = "environments.environment_context") -> None:
        """Text that Codex put in the person's mouth."""
        self._user_message(text, kind)
        self.clock.advance()

    def reply(self, text: str, **response: Unpack[Response]) -> None:
        """Give the final answer, which ends the turn."""
        self._begin_response(response)
        self._assistant_message(text, "final_answer")
        self._end_response(response)
        self._token_count()
        self._close_turn("task_complete", last_agent_message=text)
        self._last_reply = text
        self.clock.advance()

    def tool(self, name: str, arguments: Line, result: str | None = "ok", **call: Unpack[Call]) -> str:
        """Call a plain function and return the call's id. A `result` of None leaves the call open."""
        call_id = self._call(name, arguments, call)
        if result is not None:
            self._answer(call_id, result)
        return call_id

    def run(self, command: str, result: str | None = "", *, exit_code: int = 0, **call: Unpack[Call]) -> str:
        return self._execute({"type": "unknown", "cmd": command}, result, exit_code, call)

    def read(self, path: str, text: str = "", **call: Unpack[Call]) -> str:
        """Codex has no tool for reading, so this runs `cat`."""
        self.workspace.remember(path, text)
        parsed = {"type": "read", "cmd": f"cat {path}", "name": path.rpartition("/")[2], "path": path}
        return self._execute(parsed, text, 0, call)

    def edit(self, path: str, old: str, new: str, **call: Unpack[Call]) -> str:
        patch, diff = f"*** Update File: {path}\n", ""
        for hunk in self.workspace.replace(path, old, new)[1]:
            body = "".join(f"{line}\n" for line in hunk.lines)
            patch += f"@@\n{body}"
            diff += f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@\n{body}"
        change = {"type": "update", "unified_diff": diff, "move_path": None}
        return self._apply_patch(path, patch, change, call)

    def write(self, path: str, text: str, **call: Unpack[Call]) -> str:
        """Create a file."""
        self.workspace.remember(path, text)
        patch = f"*** Add File: {path}\n" + "".join(f"+{line}\n" for line in text.splitlines())
        return self._apply_patch(path, patch, {"type": "add", "content": text}, call)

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
        call_id = self._call(tool, arguments, call, namespace=f"mcp__{server}")
        seconds = call.get("seconds", 1)
        invocation = {"server": server, "tool": tool, "arguments": arguments}
        outcome = {"content": [{"type": "text", "text": result}], "isError": error}
        event = {"call_id": call_id, "invocation": invocation, "result": {"Ok": outcome}}
        item = {"id": call_id, **invocation, "status": "failed" if error else "completed", "result": outcome}
        self._restate(
            {"type": "mcp_tool_call_end", **event, "duration": _duration(seconds)},
            {"type": "McpToolCall", **item, "duration": _duration(seconds)},
            seconds,
        )
        self._answer(call_id, result)
        return call_id

    def web_search(self, query: str, **response: Unpack[Response]) -> str:
        """The server searches, so there is no output line and no time between call and answer."""
        self._begin_response(response)
        id, action = f"ws_{self._ids.hex()}", {"type": "search", "query": query}
        self._restate(
            {"type": "web_search_end", "call_id": id, "query": query, "action": action},
            {"type": "WebSearch", "id": id, "query": query, "action": action},
        )
        self._response_item("web_search_call", id=id, status="completed", action=action)
        self._end_response(response)
        self._token_count()
        self.clock.advance()
        return id

    def commit(self, message: str = "Fix it", sha: str | None = None, **call: Unpack[Call]) -> str:
        """Run `git commit`, and return the commit's hash."""
        sha = sha or self._ids.hex(7)
        self.run(f'git commit -am "{message}"', f"[{self._meta['git']['branch']} {sha}] {message}", **call)
        return sha

    def pull_request(
        self, number: int = 1, repository: str = "acme/shop", title: str = "Fix it", **call: Unpack[Call]
    ) -> str:
        """Run `gh pr create`, and return the pull request's address."""
        url = f"https://github.com/{repository}/pull/{number}"
        self.run(f'gh pr create --fill --title "{title}"', url, **call)
        return url

    def rate_limits(
        self,
        primary: float,
        secondary: float = 0,
        *,
        reached: bool = False,
        credits: float | None = None,
        plan: str = "plus",
    ) -> None:
        """Set the five-hour and weekly percentages, and the balance, that later counters report."""
        balance = None
        if credits is not None:
            balance = {"has_credits": credits > 0, "unlimited": False, "balance": f"{credits:.2f}"}
        self._rate_limits = {
            "limit_id": "codex",
            "limit_name": None,
            "primary": self._window(primary, minutes=300),
            "secondary": self._window(secondary, minutes=10_080),
            "credits": balance,
            "plan_type": plan,
            "rate_limit_reached_type": "rate_limit_reached" if reached else None,
        }

    def interrupt(self) -> None:
        """The person stops the turn. An open call is first aborted, in a step of its own."""
        if self._open_call:
            self._answer(self._open_call, "aborted by user")
        else:
            self._token_count()
        text = "<turn_aborted>\nThe turn was interrupted.\n</turn_aborted>"
        self._user_message(text, "generic.turn_aborted")
        self._close_turn("turn_aborted", reason="interrupted")
        self.clock.advance()

    def fail(self, message: str = "The stream was dropped.", kind: str = "other") -> None:
        """End the turn with a failed request. Legacy mode does not say that it failed."""
        self._token_count()
        error = {} if self.legacy else {"error": {"message": message, "codex_error_info": kind}}
        self._close_turn("task_complete", last_agent_message=None, **error)
        self.clock.advance()

    def compact(
        self,
        before: int = 150_000,
        after: int = 20_000,
        summary: str = "Work so far.",
        *,
        cached: int = 0,
        output: int = 10,
    ) -> None:
        """One billed response that reads `before` tokens. Between turns, it is a turn of its own."""
        between_turns = self._turn is None
        response_id = self._end_response({"input": before - cached, "cached": cached, "output": output})
        self._token_count()
        payload = {"message": summary, "replacement_history": [], "window_id": self._ids.uuid()}
        if not self.legacy:
            payload["compaction_response_id"] = response_id
        self.raw({"type": "compacted", "payload": payload})
        self._set_counter_info(self._usage(Bill()) | {"total_tokens": after})
        self._token_count()
        self._restate({"type": "context_compacted"}, {"type": "ContextCompaction", "id": self._ids.uuid()})
        if between_turns:
            self._close_turn("task_complete", last_agent_message=None)
        self.clock.advance()

    def _window(self, used_percent: float, minutes: int) -> Line:
        length = minutes * 60
        resets_at = (self.clock.epoch_ms // 1000 // length + 1) * length
        return {"used_percent": float(used_percent), "window_minutes": minutes, "resets_at": resets_at}

    def _call(self, name: str, arguments: Line | str, call: Call, **fields: Any) -> str:
        """Make a call, and wait for as long as it takes. Free text as `arguments` makes it a custom tool's."""
        self._begin_response(call)
        self._open_call = call_id = f"call_{self._ids.hex()}"
        fields |= {"name": name, "call_id": call_id}
        if isinstance(arguments, str):
            fields |= {"id": f"ctc_{self._ids.hex()}", "status": "completed", "input": arguments}
            self._response_item("custom_tool_call", **fields)
        else:
            fields |= {"id": f"fc_{self._ids.hex()}", "arguments": compact_json(arguments)}
            self._response_item("function_call", **fields)
        self._end_response(call)
        self.clock.advance(call.get("seconds", 1))
        return call_id

    def _answer(self, call_id: str, output: str, type: str = "function_call_output") -> None:
        self._response_item(type, call_id=call_id, output=output)
        self._open_call = None
        self._token_count()
        self.clock.advance()

    def _execute(self, parsed: Line, result: str | None, exit_code: int, call: Call) -> str:
        call_id = self._call("exec_command", {"cmd": parsed["cmd"]}, call)
        if result is None:
            return call_id
        # Codex starts its stopwatch late, so the quickest commands report no time at all.
        reported = seconds if (seconds := call.get("seconds", 1)) > 0.15 else 0
        item = {
            "type": "CommandExecution",
            "id": call_id,
            "command": ["/bin/bash", "-lc", parsed["cmd"]],
            "cwd": f"file://{self.workspace.cwd}",
            "parsed_cmd": [parsed],
            "source": "unified_exec_startup",
            "status": "failed" if exit_code else "completed",
            "aggregated_output": result,
            "exit_code": exit_code,
            "duration": _duration(reported),
        }
        self._restate(None, item, reported)
        header = f"Chunk ID: {self._ids.hex(6)}\nWall time: {reported:.4f} seconds"
        self._answer(call_id, f"{header}\nProcess exited with code {exit_code}\nOutput:\n{result}")
        return call_id

    def _apply_patch(self, path: str, patch: str, change: Line, call: Call) -> str:
        call_id = self._call("apply_patch", f"*** Begin Patch\n{patch}*** End Patch\n", call)
        report = f"Success. Updated the following files:\n{'A' if change['type'] == 'add' else 'M'} {path}\n"
        outcome = {
            "changes": {self.workspace.absolute(path): change},
            "status": "completed",
            "stdout": report,
        }
        event = {"type": "patch_apply_end", "call_id": call_id, "turn_id": self.turn_id, "success": True}
        item = {"type": "FileChange", "id": call_id}
        self._restate(event | outcome, item | outcome, call.get("seconds", 1))
        output = f"Exit code: 0\nWall time: 0 seconds\nOutput:\n{report}"
        self._answer(call_id, output, "custom_tool_call_output")
        return call_id


def _duration(seconds: float) -> Line:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return {"secs": whole, "nanos": milliseconds * 1_000_000}
