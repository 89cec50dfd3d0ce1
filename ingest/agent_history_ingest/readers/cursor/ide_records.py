"""The parts of the editor's values that we use. Nothing else is archived: beside them lie encryption keys."""

from typing import Any

from msgspec import Struct

from ...reader_api import Integer


class _Value(Struct, rename="camel", omit_defaults=True):
    pass


class Detail(_Value):
    """Any of the small objects of which one field matters."""

    text: str | None = None
    model_name: str | None = None
    status: str | None = None
    fs_path: str | None = None
    parent_composer_id: str | None = None


class Tool(_Value):
    name: str | None = None
    params: Any = None
    raw_args: Any = None
    result: Any = None
    status: str | None = None
    user_decision: str | None = None
    additional_data: Detail | None = None
    hunks: str | None = None
    """Ours: the difference between the two contents that the result names."""


class Tokens(_Value):
    input_tokens: Integer | None = None
    output_tokens: Integer | None = None


class Bubble(_Value):
    bubble_id: str | None = None
    type: Integer | None = None
    text: str | None = None
    created_at: str | Integer | None = None
    thinking: Detail | None = None
    model_info: Detail | None = None
    tool_former_data: Tool | None = None
    token_count: Tokens | None = None


class Listed(_Value):
    bubble_id: str | None = None


class Workspace(_Value):
    id: str | None = None
    uri: Detail | None = None


class Composer(_Value):
    name: str | None = None
    created_at: Integer | None = None
    last_updated_at: Integer | None = None
    status: str | None = None
    model_config: Detail | None = None
    workspace_identifier: Workspace | None = None
    full_conversation_headers_only: list[Listed] = []
    conversation: list[Bubble] = []
    subagent_composer_ids: list[str] = []
    sub_composer_ids: list[str] = []
    subagent_info: Detail | None = None

    @property
    def order(self) -> list[str | None]:
        listed = [each.bubble_id for each in self.full_conversation_headers_only]
        return listed or [each.bubble_id for each in self.conversation]


class Header(_Value):
    subagent_info: Detail | None = None
