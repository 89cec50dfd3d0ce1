"""A session from before 3.0: a folder with `meta.json` and `messages.jsonl`, or in 1.x one JSON file."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from ...reader_api import (
    UnreadableError,
    digest,
    exchanges,
    first_text,
    lenient,
    times,
    whole_json,
    whole_text,
)
from . import OLDER_NAME
from .records import Message, Meta, Session, Stats, Usage

_MOST_NEIGHBOURS = 20


def documents(path: Path) -> Iterator[tuple[str, str]]:
    """What is known of the session under its id, and then each message. One that cannot be read is empty."""
    if path.suffix == ".json":
        place, records = path, exchanges.listed(whole_json(path), "messages")
    else:
        # What follows the last line end is still being written.
        lines = filter(str.strip, whole_text(path).split("\n")[:-1])
        place, records = path.parent, [lenient.embedded(line) for line in lines]
    if not (meta := _meta(place)).session_id:
        raise UnreadableError(
            "its session's metadata is missing or damaged. If Vibe is writing it, sync again"
        )
    messages = [lenient.coerce(lenient.at(record), Message) for record in records]
    about, first = _described(place, meta, messages), 0
    # The last releases of 2.x can resume a session of the newer layout, by copying it.
    if source := first_text(lenient.at(meta.import_provenance, "source"), "session_id"):
        about.kind, about.parent = "continued", source
        if (place.parent / "unified" / Path(source).name).is_dir():
            first, about.uncounted_steps = _first_counted(messages, about.uncounted_steps), 0
    yield meta.session_id, msgspec.json.encode(about).decode()
    # Vibe rewrites the file, with other ids or without its end, so a message is named by what it says.
    times_said = Counter[str]()
    for number, (record, message) in enumerate(zip(records, messages, strict=True), 1):
        if not isinstance(record, dict):
            yield f"message {number}", ""
        elif message.role != "system" and number > first:
            times_said[message.words] += 1
            yield digest(message.words, times_said[message.words]), json.dumps(record)


def _first_counted(messages: list[Message], uncounted_steps: int) -> int:
    """The place of the prompt with which the total began."""
    for number, message in enumerate(messages):
        if message.role == "user" and message.is_step and uncounted_steps <= 1:
            return number
        uncounted_steps -= message.is_step
    return len(messages)


def folders_of(sessions: Path, session_id: str) -> list[Path]:
    """A folder's name ends in the start of its session's id."""
    ending = f"_{session_id[:8]}"
    named = (each for each in sessions.iterdir() if each.name.endswith(ending))
    return [each for each in named if _meta(each).session_id == session_id]


def _meta(place: Path) -> Meta:
    if place.suffix == ".json":
        return lenient.coerce(lenient.at(whole_json(place), "metadata"), Meta)
    return lenient.coerce(lenient.at(whole_json(place / "meta.json")), Meta)


def _in_utc(text: str | None) -> str | None:
    """Early releases name no zone, so this machine's is taken."""
    with suppress(ValueError, OverflowError, OSError):
        return times.normalised(datetime.fromisoformat(text or "").astimezone().isoformat())
    return None


def _model(config: Any) -> str | None:
    alias = first_text(config, "active_model") or first_text(config, "routed_default_model")
    models = exchanges.listed(config, "models") or list(lenient.at(config, "models").values())
    # With none chosen, the default is the first.
    chosen = (each for each in models if not alias or first_text(each, "alias") == alias)
    return first_text(next(chosen, None), "name") or alias


def _most_unseen_steps(meta: Meta, messages: list[Message]) -> int:
    """A request that failed or was interrupted is a step that leaves no reply. So is a lost line."""
    spoken = [each for each in messages if each.is_step or each.role == "tool"]
    unanswered = sum(
        message.role != "assistant" and after.role == "user"
        for message, after in pairwise([*spoken, Message(role="user")])
    )
    readable = sum(bool(message.role) for message in messages)
    return unanswered + max(meta.total_messages, len(messages)) - readable


def _counted_on_from(place: Path, meta: Meta, spare_steps: int) -> Meta | None:
    """Compacting or rewinding starts a new session, whose counters go on from those of the old one.

    It shows in a count of steps that the messages do not explain. One may be a summary that failed.
    """
    if spare_steps < 2:
        return None
    if meta.parent_session_id and (named := folders_of(place.parent, meta.parent_session_id)):
        candidates = [_meta(each) for each in named]
    else:
        # Early releases name no parent. It is the last session of the project to end before this one.
        earlier = (each for each in place.parent.iterdir() if OLDER_NAME.fullmatch(each.name))
        nearest = sorted(each for each in earlier if each.name < place.name)[-_MOST_NEIGHBOURS:]
        start = _in_utc(meta.start_time) or ""
        ended = [
            each
            for each in map(_meta, nearest)
            if each.environment == meta.environment and (_in_utc(each.end_time) or "~") <= start
        ]
        last = sorted(ended, key=lambda each: _in_utc(each.end_time) or "")[-1:]
        candidates = [each for each in last if each.stats.steps < 2 * spare_steps]
    return next((each for each in candidates if _fits(each, meta)), None)


def _fits(earlier: Meta, later: Meta) -> bool:
    return (
        earlier.stats.session_prompt_tokens <= later.stats.session_prompt_tokens
        and earlier.stats.session_completion_tokens <= later.stats.session_completion_tokens
    )


def _described(place: Path, meta: Meta, messages: list[Message]) -> Session:
    """Only named fields, since the metadata has all of the settings, which can hold keys."""
    steps, stats = sum(message.is_step for message in messages), meta.stats
    opening = next((message for message in messages if message.role == "user"), Message())
    spare_steps = stats.steps - steps
    # Early releases do not mark a summary, but ask for one with numbered headings.
    lines = f"\n{opening.content}"
    is_compacted = opening.injected or bool(meta.parent_session_id and "\n## 1. " in lines)
    is_fresh = not is_compacted and 0 <= spare_steps <= _most_unseen_steps(meta, messages)
    earlier = None if is_fresh else _counted_on_from(place, meta, spare_steps)
    before = earlier.stats if earlier else Stats()
    cached = stats.session_cached_tokens
    is_compacted |= bool(earlier and "\n#" in lines)
    about = Session(
        kind="continued" if is_compacted else "fork",
        # Releases such as 2.9 name a session that was cleared as the parent of the next.
        parent=None if is_fresh else meta.parent_session_id or (earlier.session_id if earlier else None),
        cwd=meta.environment.working_directory,
        agent=first_text(meta.agent_profile, "name"),
        model=_model(meta.config or meta.agent_config),
        title_source=meta.title_source,
        git_branch=meta.git_branch,
        archived_at=meta.archived_at,
        usage=Usage(
            stats.session_prompt_tokens - before.session_prompt_tokens,
            cached and max(cached - (before.session_cached_tokens or 0), 0),
            stats.session_completion_tokens - before.session_completion_tokens,
        ),
        started_at=_in_utc(meta.start_time),
        ended_at=_in_utc(meta.end_time),
        uncounted_steps=steps - (stats.steps - before.steps),
        opens_with_summary=is_compacted and not opening.injected,
        children={each.tool_call_id: each.session_id for each in meta.child_sessions},
    )
    # Most releases only repeat the start of the first message, whoever wrote it.
    if (
        meta.title
        and meta.title != "Untitled session"
        and not opening.content.startswith(meta.title.removesuffix("…"))
    ):
        about.title = meta.title
    if place.parent.name == "agents" and OLDER_NAME.fullmatch(place.parent.parent.name):
        about.kind, about.parent = "subagent", _meta(place.parent.parent).session_id
    return about
