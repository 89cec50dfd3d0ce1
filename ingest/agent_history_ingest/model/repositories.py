"""Naming the repository and the project that a thread worked in."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

_LONGEST_REMOTE, _DEEPEST_CHECKOUT = 2048, 64
# Every sync imports this file, so its patterns are compiled only when they are used.
_REMOTE = r"(?i)(?:[a-z][a-z0-9+.-]*://(?:.*@)?[^/]+/|(?:[^/]*@)?[^/:\\]{2,}:(?!//))(.+)"
_NESTED_WORKTREE = r"/(?:\.claude/worktrees|\.worktrees)/.*|(?<=[^/])\.worktrees/.*"
_GROUPED_WORKTREE = r"(/conductor/workspaces/[^/]+)/.*"
# Where tools keep worktrees apart from their checkout. The first group that matches is the checkout's name.
_KEPT_APART = (
    r"/\.(?:codex|cursor|gemini)/worktrees/[0-9a-f]{4,}/([^/]+)"
    r"|/[.\w-]*worktrees?/[\w-]+\.(?:com|org|io|dev|net)/[^/]+/([^/]+)/."
    r"|/(?:\.?(?:[a-z]+-)?worktrees|\.[\w-]+/(?:worktrees?|workspaces))/([^/]+)/."
)
_HOME = r"(?:[A-Z]:|/mnt/[a-z])?(?:/|/root|/(?:home|Users)(?:/[^/]+)?)?"


def repo_of_remote(url: str | None) -> str | None:
    """`owner/name` for any spelling of a remote. The host, and any credentials with it, are dropped."""
    match = re.fullmatch(_REMOTE, url.strip()) if url and len(url) <= _LONGEST_REMOTE else None
    if not match:
        return None
    path = re.split(r"[?#]", match[1])[0].strip("/").removesuffix(".git")
    return "/".join([part for part in path.split("/") if part.strip(".") not in ("", "_git")][-2:]) or None


def main_folder(cwd: str) -> str:
    """The folder in one spelling for every system, with a worktree folded into its checkout."""
    folder = cwd.removeprefix("\\\\?\\").replace("\\", "/").rstrip("/") or "/"
    if folder[1:2] == ":":
        folder = folder[0].upper() + folder[1:]
    return re.sub(_NESTED_WORKTREE, "", re.sub(_GROUPED_WORKTREE, r"\1", folder)) or folder


def folder_name(folder: str) -> str:
    return folder.rpartition("/")[2] or folder


class Place(NamedTuple):
    host_id: str
    folder: str | None
    repo: str | None


def projects_of(places: Mapping[Place, bool], named: Mapping[str, Sequence[str]]) -> dict[Place, str | None]:
    """The project of each place. `places` says which had a git branch, and `named` is the config file's."""
    repos_by_name = defaultdict(set)
    for repo in filter(None, {place.repo for place in places}):
        repos_by_name[folder_name(repo).casefold()].add(repo)
    checkouts = {
        (place.host_id, place.folder): place.repo
        for place in sorted(places, key=lambda place: place.repo or "")
        if (place.repo or places[place]) and not re.fullmatch(_HOME, place.folder or "")
    }

    def project(place: Place) -> str | None:
        if place.repo or not place.folder:
            return place.repo
        parts = place.folder.split("/")
        above = ["/".join(parts[:count]) for count in range(min(len(parts), _DEEPEST_CHECKOUT), 0, -1)]
        within = [folder for folder in above if (place.host_id, folder) in checkouts]
        if repo := next(filter(None, (checkouts[place.host_id, folder] for folder in within)), None):
            return repo
        apart = re.search(_KEPT_APART, place.folder)
        name = apart[apart.lastindex or 0] if apart else folder_name(within[-1] if within else place.folder)
        repos = repos_by_name[name.casefold()]
        return min(repos) if len(repos) == 1 else name if name.strip(".") else None

    def renamed(place: Place, found: str | None) -> str | None:
        for name, members in named.items():
            for member in map(main_folder, members):
                if found == member or (place.folder and fnmatchcase(f"{place.folder}/", f"{member}/*")):
                    return name
        return found

    return {place: renamed(place, project(place)) for place in places}
