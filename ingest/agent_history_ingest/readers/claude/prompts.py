"""Telling what a person typed from everything else that Claude Code files under `user`."""

import re
from typing import NamedTuple

from ...reader_api import MessageKind, StartedBy, images, plain
from .records import Block, Line, Part, Source

_INJECTED_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "fork-boilerplate")
_WRAPPER = re.compile(r"</?(?:local-command-\w+|bash-stdout|bash-stderr)>")


class UserText(NamedTuple):
    kind: MessageKind
    text: str
    starts: StartedBy | None = None
    injected: str = ""
    """Editor or harness text that was wrapped around a prompt."""
    interrupts: bool = False


def text_and_images(content: str | list[Block] | list[Part] | None) -> tuple[str, list[int | None]]:
    if not isinstance(content, list):
        return content or "", []
    texts, estimates = [], []
    for block in content:
        if block.type == "image":
            data = block.source.data if isinstance(block.source, Source) else b""
            estimates.append(images.image_tokens(memoryview(data)))
        elif block.text is not None:
            texts.append(block.text)
        elif isinstance(block, Part):
            texts.append(" ".join(filter(None, [block.tool_name, block.title, block.url])))
    return "\n".join(texts), estimates


def classify(line: Line, text: str, has_images: bool, in_subagent: bool) -> UserText:
    start = text[:200].lstrip()
    if line.is_compact_summary:
        return UserText("compaction", text)
    if start.startswith("Stop hook feedback:"):
        return UserText("notice", text, "hook")
    if line.is_meta:
        return UserText("context", text)
    if start.startswith("<task-notification>") or (line.origin and line.origin.kind == "task-notification"):
        return UserText("notice", text, "task")
    if start.startswith("[Request interrupted by user"):
        return UserText("notice", text, interrupts=True)
    if not in_subagent and start.startswith("<") and (command := _command(start, text)):
        return command
    typed, injected = without_injected(text)
    if not typed and not has_images:
        return UserText("context", injected)
    return (
        UserText("brief", typed, "parent", injected)
        if in_subagent
        else UserText("prompt", typed, "person", injected)
    )


def _command(start: str, text: str) -> UserText | None:
    if start.startswith(("<command-name>", "<command-message>")):
        typed = f"{_inside('command-name', text)} {_inside('command-args', text)}".strip() or text
        # Only the order of the tags tells a built-in command from one that the model answers.
        return (
            UserText("notice", typed)
            if start.startswith("<command-name>")
            else UserText("prompt", typed, "person")
        )
    if start.startswith("<bash-input>"):
        return UserText("notice", f"! {_inside('bash-input', text)}", "shell")
    if start.startswith(("<local-command-", "<bash-stdout>", "<bash-stderr>")):
        return UserText("notice", command_output(text))
    return None


def command_output(text: str) -> str:
    return plain(_WRAPPER.sub("\n", text)).strip()


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def without_injected(text: str) -> tuple[str, str]:
    """The person's words, and the wrappers that stood on lines of their own around them."""
    injected = []
    for tag in _INJECTED_TAGS if "</" in text else ():
        opening, closing = f"<{tag}>", f"</{tag}>"
        kept, position = [], 0
        while (start := text.find(opening, position)) >= 0 and (end := text.find(closing, start)) >= 0:
            end += len(closing)
            quoted = start > position and text[start - 1] not in "\n>"
            kept.append(text[position : end if quoted else start])
            if not quoted:
                injected.append(text[start:end])
            position = end
        text = "".join(kept) + text[position:]
    return text.strip(), "\n".join(injected)
