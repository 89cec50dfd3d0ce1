"""The reasons for which a line of the conversation may give no row."""

from .prompts import command_output
from .records import Block, Line


def why_no_row(line: Line) -> tuple[str, str | None]:
    """The line's kind, and the reason if that is as it should be."""
    part = line.data or line.attachment
    kind = "/".join(filter(None, [line.type, line.subtype or (part.type if part else None)]))
    if line.type == "queue-operation":
        is_withdrawn = line.operation == "popAll"
        return kind, "taken back unsent" if is_withdrawn else "a waiting message, stored if it is sent"
    if line.data and line.data.type == "agent_progress":
        return kind, "stored in the sub-agent's thread" if line.data.agent_id else None
    if line.type == "progress":
        return kind, "the live status of a call or a hook"
    content = line.message.content if line.message else line.content
    if isinstance(content, str) and not command_output(content):
        return kind, "the output of a command that printed nothing"
    if line.type == "assistant" and isinstance(content, list) and all(map(_is_blank, content)):
        return kind, "an empty or encrypted block of a response that is stored"
    return kind, None


def _is_blank(block: Block) -> bool:
    return block.type in ("text", "thinking", "redacted_thinking") and not (block.text or block.thinking)
