"""What the first line of a rollout, and its path, say about the thread."""

import re
from collections.abc import Iterator
from typing import Any

from ...reader_api import Claim, Sighting, first_text, repo_of_remote
from .records import Payload

_IDS = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(_[0-9a-f-]{36})?\.jsonl")


def thread_id_in(path: str) -> str:
    match = _IDS.search(path)
    return match[1] if match else path.rpartition("/")[2].partition(".")[0]


def is_revert(path: str) -> bool:
    match = _IDS.search(path)
    return bool(match and match[2])


def _subagent(meta: Payload) -> Any:
    described = meta.source.get("subagent") if isinstance(meta.source, dict) else None
    return described.get("thread_spawn", described) if isinstance(described, dict) else described


def is_subagent(meta: Payload) -> bool:
    return bool(meta.parent_thread_id or _subagent(meta))


def sighting(meta: Payload, path: str, ts: str | None) -> Sighting:
    spawn = _subagent(meta)
    role = spawn if isinstance(spawn, str) else meta.agent_role or first_text(spawn, "agent_role", "other")
    return Sighting(
        meta.id or thread_id_in(path),
        holds=True,
        cwd=meta.cwd,
        repo=repo_of_remote(meta.git.repository_url) if meta.git else None,
        git_branch=meta.git.branch if meta.git else None,
        runtime_version=meta.cli_version,
        originator=meta.originator,
        role=(role or "subagent") if is_subagent(meta) else None,
        archived=path.startswith("archived_sessions/"),
        opened_at=ts,
    )


def claims(meta: Payload, thread_id: str) -> Iterator[Claim]:
    if parent := meta.parent_thread_id or first_text(_subagent(meta), "parent_thread_id"):
        yield Claim(thread_id, parent, "subagent", "parent_thread_id")
    # A sub-agent has this too when it inherits context.
    if meta.forked_from_id:
        yield Claim(thread_id, meta.forked_from_id, "fork", "forked_from_id", position=1)
