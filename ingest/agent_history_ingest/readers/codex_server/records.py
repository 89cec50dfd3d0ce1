"""The parts of the server's answers that we use, which are also all that the archive keeps."""

from typing import Any

from msgspec import Struct, field

from ...reader_api import Count, Integer


class _Record(Struct, rename="camel", omit_defaults=True):
    pass


class Tagged(_Record):
    type: str = ""
    text: str | None = None
    path: str | None = None


class Failure(_Record):
    message: str | None = None
    codex_error_info: Any = None


class Change(_Record):
    path: str = ""
    kind: Tagged = field(default_factory=Tagged)
    diff: str = ""


class McpResult(_Record):
    content: list[Tagged] = []


class Item(_Record):
    type: str = ""
    id: str | None = None
    started_at_ms: Integer | None = None
    completed_at_ms: Integer | None = None
    text: str | None = None
    content: list[Tagged | str] = []
    summary: list[str] = []
    fragments: list[Tagged] = []
    content_items: list[Tagged] = []
    review: str | None = None
    status: str | None = None
    source: str | None = None
    command: str | None = None
    command_actions: list[Tagged] = []
    aggregated_output: str | None = None
    exit_code: Integer | None = None
    duration_ms: Count | None = None
    changes: list[Change] = []
    server: str | None = None
    tool: str | None = None
    arguments: Any = None
    result: McpResult | None = None
    error: Failure | None = None
    query: str | None = None
    path: str | None = None
    prompt: str | None = None
    kind: str | None = None
    agent_thread_id: str | None = None
    receiver_thread_ids: list[str] = []

    @property
    def spawned(self) -> str | None:
        if self.type == "subAgentActivity" and self.kind == "started":
            return self.agent_thread_id
        return next(iter(self.receiver_thread_ids), None) if self.tool == "spawnAgent" else None


class Turn(_Record):
    id: str = ""
    status: str = ""
    error: Failure | None = None
    started_at: Count | None = None
    completed_at: Count | None = None
    duration_ms: Count | None = None
    items: list[Item] = []


class Git(_Record):
    branch: str | None = None
    origin_url: str | None = None


class Thread(_Record):
    id: str = ""
    name: str | None = None
    cwd: str | None = None
    cli_version: str | None = None
    originator: str | None = None
    source: Any = None
    agent_role: str | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    git_info: Git | None = None
    history_mode: str | None = None
    model: str | None = None
    reasoning_effort: str | None = None
    created_at: Count | None = None
    updated_at: Count | None = None
    status: Tagged = field(default_factory=Tagged)
    archived: bool | None = None
    """Ours: the server says it only by which list holds the thread."""


class PlacedTurn(_Record):
    """A turn is archived alone, so that it outlives a revert and is not stored again as its thread grows."""

    thread_id: str
    position: int
    items_before: int
    turn: Turn
    is_last: bool = False
