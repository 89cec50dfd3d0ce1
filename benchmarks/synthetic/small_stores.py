"""One thread in the store of each of the other runtimes. A sync with nothing to do opens none, so that is enough."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

_AT, _PROMPT = "2026-01-01T10:00:00Z", "Why does the cart test fail?"
_OPENCODE = f"""
    create table session (id, directory, time_created);
    create table message (id, session_id, time_created, time_updated, data);
    create table part (id, message_id, session_id, time_created, time_updated, data);
    insert into session values ('ses_1', '/work/shop', 1767261600000);
    insert into message values ('msg_1', 'ses_1', 1767261600000, 0, json_object('role', 'user'));
    insert into part
    values ('prt_1', 'msg_1', 'ses_1', 1767261600000, 0, json_object('type', 'text', 'text', '{_PROMPT}'));
"""
_FILES: dict[str, list[dict[str, object]]] = {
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
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    (folder / "opencode").mkdir()
    with closing(sqlite3.connect(folder / "opencode/opencode.db")) as db:
        db.executescript(_OPENCODE)
    return {runtime: folder / runtime for runtime in ["opencode", *(name.split("/")[0] for name in _FILES)]}
