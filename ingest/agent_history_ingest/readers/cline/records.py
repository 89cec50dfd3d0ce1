"""The messages of a command-line session, and what is kept of the session itself."""

from typing import Any

from msgspec import Struct, field

from ...reader_api import Count, Integer


class Compaction(Struct, rename="camel"):
    summary: str = ""
    tokens_before: Count | None = None
    generated_at: Integer | None = None


class About(Struct):
    cwd: str | None = None
    branch: str | None = None
    version: str | None = None
    title: str | None = None
    started_at: str | None = None
    parent: str | None = None
    forked_from: str | None = None
    compaction: Compaction | None = None
    briefs: dict[str, str] = {}


class Metrics(Struct, rename="camel"):
    """The input holds the cache."""

    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None


class Model(Struct):
    id: str | None = None
    provider: str | None = None


class Block(Struct):
    type: str = ""
    text: str = ""
    thinking: str = ""
    data: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool = False


class Said(Struct, rename="camel"):
    role: str = ""
    ts: Integer | None = None
    content: list[Block] | str = []
    model_info: Model = field(default_factory=Model)
    metrics: Metrics | None = None
    metadata: Any = None

    @property
    def blocks(self) -> list[Block]:
        return [Block("text", self.content)] if isinstance(self.content, str) else self.content
