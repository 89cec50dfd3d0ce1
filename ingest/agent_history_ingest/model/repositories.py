"""Naming the repository and the project that a thread worked in."""

import re

_REMOTE = re.compile(r"(?:[a-z][a-z0-9+.-]*://(?:.*@)?[^/]+/|(?:[^/]*@)?[^/:\\]{2,}:(?!//))(.+)", re.I)
_NESTED_WORKTREE = re.compile(r"/(?:\.claude/worktrees|\.worktrees)/.*|(?<=[^/])\.worktrees/.*")
_GROUPED_WORKTREE = re.compile(r"(/conductor/workspaces/[^/]+)/.*")


def repo_of_remote(url: str | None) -> str | None:
    """`owner/name` for any spelling of a remote. The host, and any credentials with it, are dropped."""
    match = _REMOTE.fullmatch(url.strip()) if url else None
    if not match:
        return None
    path = re.split(r"[?#]", match[1])[0].strip("/").removesuffix(".git")
    return "/".join([part for part in path.split("/") if part not in ("", "_git")][-2:]) or None


def main_folder(cwd: str) -> str:
    """The folder in one spelling for every system, with a worktree folded into its checkout."""
    folder = cwd.removeprefix("\\\\?\\").replace("\\", "/").rstrip("/") or "/"
    if folder[1:2] == ":":
        folder = folder[0].upper() + folder[1:]
    return _NESTED_WORKTREE.sub("", _GROUPED_WORKTREE.sub(r"\1", folder)) or folder


def folder_name(folder: str) -> str:
    return folder.rpartition("/")[2] or folder
