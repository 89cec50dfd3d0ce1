"""Commits and pull requests, from what a command printed or a runtime noted."""

import re
from collections.abc import Iterator

from ..model.rows import GitRef, Message, ToolCall

__all__ = ["commit", "pull_requests"]

_COMMIT = re.compile(r"^\[(\S+|detached HEAD) (?:\(root-commit\) )?([0-9a-f]{7,40})\] ", re.M)
_SWITCHED = re.compile(r"^Switched to (?:and reset |a new )?branch '(\S{1,200})'$", re.M)
_ELSEWHERE = re.compile(r"\b(?:cd|pushd|ssh|worktree) |git -C ")
_WORKDIR = re.compile(r"^(?:workdir|dir_path|cwd): (.+)", re.M)
_PULL_REQUEST = re.compile(r"https?://[\w.:-]+/([\w.-]+/[\w.-]+)/(?:pull|-/merge_requests)/(\d{1,9})\b")


def commit(call: ToolCall | Message, sha: str, branch: str | None) -> GitRef:
    key = f"commit:{sha[:7]}"
    return GitRef(
        f"{call.thread_id}:{key}", call.thread_id, call.item_id, call.ts, "commit", key, sha, branch
    )


def pull_requests(thread_id: str, item_id: str | None, ts: str | None, text: str) -> Iterator[GitRef]:
    for match in _PULL_REQUEST.finditer(text):
        repo, number = match[1], int(match[2])
        key = f"pull:{repo}#{number}"
        ref_id = f"{thread_id}:{key}"
        yield GitRef(
            ref_id, thread_id, item_id, ts, "pull_request", key, number=number, url=match[0], repo=repo
        )


def printed_by(call: ToolCall, command: str, output: str) -> Iterator[GitRef]:
    if "git" in command and "commit" in command:
        for branch, sha in _COMMIT.findall(output):
            yield commit(call, sha, branch)
    if "pr create" in command or "mr create" in command:
        yield from pull_requests(call.thread_id, call.item_id, call.ts, output)


def branch_after(call: ToolCall, command: str, output: str, cwd: str | None) -> str | None:
    """The branch that the call checked out in the thread's own folder, if it did."""
    if "checkout" not in command and "switch" not in command:
        return None
    is_here = not _ELSEWHERE.search(command) and set(_WORKDIR.findall(call.input or "")) <= {cwd, "."}
    return next(reversed(_SWITCHED.findall(output)), None) if is_here else None
