"""Conductor's sessions, each told under the id of the agent's own thread."""

import re
from collections.abc import Iterator

import msgspec

from ...reader_api import (
    ForeignDatabase,
    Reading,
    Record,
    Revisits,
    Sighting,
    object_in,
    repo_of_remote,
    text_of,
    times,
)
from .frames import Chat

_RUNTIMES = {None: "claude"} | {name: name for name in ("claude", "codex", "opencode", "cursor", "gemini")}
_HOME = re.compile(r"/(?:Users|home)/[^/]+")
_SESSION = "workspace_id claude_session_id agent_type model title status created_at updated_at"
_WORKSPACE = "id local_id repository_id directory_name workspace_path branch state"
_MESSAGE = "full_message created_at sent_at cancelled_at queue_order model turn_id"
_SYSTEM_FIELDS = ("type", "subtype", "parent_tool_use_id")


def _as_text(row: Record) -> Record:
    return {name: value if name == "rowid" else text_of(value) for name, value in row.items()}


def _trim_repo(row: Record) -> Record:
    """A remote's URL can hold a token."""
    repo = repo_of_remote(text_of(row.get("remote_url")))
    return _as_text(row) | {"remote_url": repo and f"remote:{repo}"}


def _trim_message(row: Record) -> Record | None:
    row = _as_text(row)
    if row.get("cancelled_at") or (row.get("queue_order") is not None and not row.get("sent_at")):
        return None
    content = row["content"] or row.get("full_message") or ""
    # The frame that opens a session describes the agent's environment and servers.
    frame = object_in(content) if row["role"] != "user" and '"system"' in content else None
    if frame and frame.get("type") == "system":
        content = msgspec.json.encode({name: frame.get(name) for name in _SYSTEM_FIELDS}).decode()
    return row | {"content": content, "full_message": None}


def read(reading: Reading) -> None:
    revisits = Revisits(reading)
    with reading.database() as db:
        places = _places(db)
        sent = ", count(sent_at), max(sent_at)" if "sent_at" in db.columns("session_messages") else ""
        for session in list(db.select("sessions", "id", _SESSION, "order by rowid", trim=_as_text)):
            if not session["id"]:
                continue
            # Answered from an index alone: the table grows to gigabytes.
            sql = f"select count(*), max(rowid){sent} from session_messages where session_id = ?"
            has_column = "session_id" in db.columns("session_messages")
            extent = db.peek("session_messages", sql, [session["id"]]) if has_column else None
            sighting = _sighting(session, places.get(session["workspace_id"], {}))
            if visit := revisits.begin(session["id"], session, sighting, extent):
                chat = Chat(reading, sighting, session["model"], visit)
                for message in _messages(db, session["id"]):
                    chat.take(message)
                # Until the agent answers, the id of its own thread may still be to come.
                if session["claude_session_id"] or session["status"] != "working" or chat.is_answered:
                    chat.flush()
                if sighting.thread_id != session["id"]:
                    reading.emit([msgspec.structs.replace(sighting, thread_id=session["id"], holds=False)])
    revisits.finish()


def _messages(db: ForeignDatabase, session_id: str) -> Iterator[Record]:
    where = "where session_id = ? order by rowid"
    required = "id rowid session_id role content"
    return db.select("session_messages", required, _MESSAGE, where, [session_id], trim=_trim_message)


def _places(db: ForeignDatabase) -> dict[str | None, Record]:
    """Each workspace with its repository, under both of the keys that releases have used."""
    repos = {row["id"]: row for row in db.select("repos", "id", "name root_path remote_url", trim=_trim_repo)}
    keys = [key for key in ("id", "local_id") if key in db.columns("workspaces")] or ["id"]
    optional = " ".join(name for name in _WORKSPACE.split() if name not in keys)
    rows = list(db.select("workspaces", " ".join(keys), optional, key=" ".join(keys), trim=_as_text))
    return {row[key]: repos.get(row["repository_id"], {}) | row for key in keys for row in rows if row[key]}


def _cwd(place: Record) -> str | None:
    root, name, directory = place.get("root_path"), place.get("name"), place.get("directory_name")
    if not place.get("workspace_path") and name and directory and (home := _HOME.match(root or "")):
        return f"{home[0]}/conductor/workspaces/{name}/{directory}"
    return place.get("workspace_path") or root


def _sighting(session: Record, place: Record) -> Sighting:
    return Sighting(
        session["claude_session_id"] or session["id"],
        title=None if session["title"] == "Untitled" else session["title"],
        title_source="custom",
        cwd=_cwd(place),
        repo=repo_of_remote(place.get("remote_url")),
        git_branch=place.get("branch"),
        originator="conductor",
        archived=place.get("state") == "archived",
        opened_at=times.normalised(session["created_at"]),
        runtime=_RUNTIMES.get(session["agent_type"]),
    )
