"""One thread in the store of each of the other runtimes. A sync with nothing to do opens none, so that is enough."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

_AT, _PROMPT = "2026-01-01T10:00:00Z", "Why does the cart test fail?"
_AIDER = f"# aider chat started at 2026-01-01 10:00:00\n\n#### {_PROMPT}  \n"
_OPENCODE = f"""
    create table session (id, directory, time_created);
    create table message (id, session_id, time_created, time_updated, data);
    create table part (id, message_id, session_id, time_created, time_updated, data);
    insert into session values ('ses_1', '/work/shop', 1767261600000);
    insert into message values ('msg_1', 'ses_1', 1767261600000, 0, json_object('role', 'user'));
    insert into part
    values ('prt_1', 'msg_1', 'ses_1', 1767261600000, 0, json_object('type', 'text', 'text', '{_PROMPT}'));
"""
_FILES: dict[str, list[object]] = {
    "pi/sessions/shop/2026-01-01T10-00-00-000Z_pi-1.jsonl": [
        {"type": "message", "timestamp": _AT, "message": {"role": "user", "content": _PROMPT}}
    ],
    "qwen/projects/shop/chats/qwen-1.jsonl": [
        {"type": "user", "timestamp": _AT, "message": {"parts": [{"text": _PROMPT}]}}
    ],
    "kimi/sessions/shop/session_1/agents/main/wire.jsonl": [
        {"type": "turn.prompt", "input": [{"text": _PROMPT}]}
    ],
    "vibe/unified/vibe-1/CURRENT": [{"generation": "1"}],
    "vibe/unified/vibe-1/generations/1/manifest.json": [{}],
    "vibe/unified/vibe-1/generations/1/projection-state.json": [
        {"snapshot": {"history": {"entries": [{"type": "reasoning", "turnId": "1", "text": _PROMPT}]}}}
    ],
    "cline/sessions/cline-1/cline-1.messages.json": [{"messages": [{"role": "user", "content": _PROMPT}]}],
    "roo/tasks/roo-1/ui_messages.json": [[{"say": "text", "text": _PROMPT}]],
    "gemini/tmp/shop/chats/session-1.jsonl": [
        {"sessionId": "gemini-1", "projectHash": "shop", "startTime": _AT},
        {"id": "m1", "timestamp": _AT, "type": "user", "content": [{"text": _PROMPT}]},
    ],
    "copilot/session-state/copilot-1/events.jsonl": [
        {"type": "user.message", "id": "e1", "timestamp": _AT, "data": {"content": _PROMPT}}
    ],
    "copilot-chat/workspaceStorage/1/chatSessions/copilot-chat-1.jsonl": [
        {"kind": 0, "v": {"requests": [{"requestId": "r1", "timestamp": 1767261600000, "message": _PROMPT}]}}
    ],
    "agents-sdk/traces.jsonl": [
        {"object": "trace", "id": "trace_1", "workflow_name": "Shop"},
        {
            "object": "trace.span",
            "id": "span_1",
            "trace_id": "trace_1",
            "started_at": _AT,
            "ended_at": _AT,
            "span_data": {"type": "generation", "input": [{"role": "user", "content": _PROMPT}]},
        },
    ],
    "cursor/agent-transcripts/cursor-1.jsonl": [
        {"role": "user", "message": {"content": [{"type": "text", "text": _PROMPT}]}}
    ],
    "claude-ai/conversations.json": [
        {
            "uuid": "chat-1",
            "chat_messages": [{"uuid": "m1", "sender": "human", "created_at": _AT, "text": _PROMPT}],
        }
    ],
}


def write_small_stores(folder: Path) -> dict[str, Path]:
    """Returns each runtime's root."""
    for name, records in _FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    for runtime in ("opencode", "kilo", "aider"):
        (folder / runtime).mkdir()
    for runtime in ("opencode", "kilo"):
        with closing(sqlite3.connect(folder / runtime / f"{runtime}.db")) as db:
            db.executescript(_OPENCODE.replace("ses_1", f"ses_{runtime}"))
    (folder / "aider/.aider.chat.history.md").write_text(_AIDER, "utf-8")
    runtimes = ["opencode", "kilo", "aider", *(name.split("/")[0] for name in _FILES)]
    return {runtime: folder / runtime for runtime in runtimes}
