"""Telling what a person typed from everything else that Claude Code files under `user`."""

import re
from typing import NamedTuple

from ...reader_api import Form, MessageKind, StartedBy, images, plain
from .records import Block, Line, Part, Source

_INJECTED_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "fork-boilerplate")
_FROM_A_HOOK = ("Stop hook feedback:", "Operation stopped by hook")
_FROM_AN_AGENT = ("<teammate-message", "<cross-session-message", "Another Claude session sent a message:")
_FROM_A_TASK = ("<task-notification>", "<agent-notification>", "<bash-notification>")
_FROM_THE_CLI = re.compile(
    r"Tool loaded\.$|Unknown (?:skill|slash command): |Continue from where you left off\.$"
)
_ACCEPTED_PLAN = "Implement the following plan:"
_ENVELOPE = re.compile(r"</?(?:channel|teammate-message|cross-session-message)(?: [^<>]*)?>")
_WRAPPER = re.compile(r"</?(?:local-command-\w+|bash-stdout|bash-stderr)>")


class UserText(NamedTuple):
    kind: MessageKind
    text: str
    starts: StartedBy | None = None
    injected: str = ""
    """Editor or harness text that was wrapped around a prompt."""
    interrupts: bool = False
    form: Form | None = None


def text_and_images(content: str | list[Block] | list[Part] | Part | None) -> tuple[str, list[int | None]]:
    if isinstance(content, Part):
        content = [content]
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


def is_from_a_task(text: str) -> bool:
    return text[:200].lstrip().startswith(_FROM_A_TASK)


def classify(line: Line, text: str, has_images: bool, in_subagent: bool) -> UserText:
    start, origin = text[:200].lstrip(), line.origin and line.origin.kind
    if line.is_compact_summary:
        return UserText("compaction", text)
    if start.startswith(_FROM_A_HOOK):
        return UserText("notice", text, "hook", form="hook")
    if start.startswith(("<channel ", "<channel>")) and not in_subagent:
        return UserText("prompt", _ENVELOPE.sub("", text).strip(), "person", form="channel")
    if origin == "peer" or start.startswith(_FROM_AN_AGENT):
        words = _ENVELOPE.sub("", text).strip()
        return (
            UserText("brief", words, "parent")
            if in_subagent
            else UserText("notice", words, "agent", form="agent")
        )
    if line.is_meta or _FROM_THE_CLI.match(start):
        return UserText("context", text)
    if is_from_a_task(text) or origin == "task-notification":
        return UserText("notice", text, "task")
    if start.startswith("[Request interrupted by user"):
        return UserText("notice", text, interrupts=True)
    if not in_subagent and start.startswith("<") and (command := _command(start, text)):
        return command
    typed, injected = without_injected(text)
    if not typed and not has_images:
        return UserText("context", injected)
    if in_subagent:
        return UserText("brief", typed, "parent", injected)
    return UserText(
        "prompt", typed, "person", injected, form="plan" if typed.startswith(_ACCEPTED_PLAN) else None
    )


def _command(start: str, text: str) -> UserText | None:
    if start.startswith(("<command-name>", "<command-message>")):
        typed = f"{_inside('command-name', text)} {_inside('command-args', text)}".strip() or text
        # Only the order of the tags tells a built-in command from one that the model answers.
        if start.startswith("<command-message>"):
            return UserText("prompt", typed, "person")
        return UserText("prompt", typed, form="command") if " " in typed else UserText("notice", typed)
    if start.startswith("<bash-input>"):
        return UserText("prompt", f"! {_inside('bash-input', text)}", "shell", form="shell")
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
