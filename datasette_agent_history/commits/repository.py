"""A git repository: its folders, its branches and the commits on them."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from agent_history_ingest.machine.git import GitError, ask_git, git
from agent_history_ingest.model import times
from agent_history_ingest.model.errors import BadInputError

_USUAL_DEFAULTS = ("main", "master", "trunk")
# As GitHub, Bitbucket, Azure DevOps and GitLab word a merge or a squash.
_PULL_REQUEST = re.compile(
    r"\AMerge pull request #(\d{1,9})\b|\A.*\((?:pull request )?#(\d{1,9})\)$|\AMerged PR (\d{1,9}):"
    r"|^See merge request \S*!(\d{1,9})$",
    re.M,
)


class Commit(NamedTuple):
    sha: str
    parents: list[str]
    authored_at: str
    committed_at: str
    subject: str
    pull_request: int | None
    """The one that its message names."""


def time_of(seconds: str | bytes) -> str:
    return (seconds.isdigit() and times.from_epoch_ms(int(seconds) * 1000)) or "1970-01-01T00:00:00.000Z"


def is_storable(path: str) -> bool:
    return path.encode("utf-8", "replace").decode() == path


@dataclass
class Repository:
    folder: str
    """The top of the checkout, or the git directory of a bare repository."""
    git_folder: str
    is_shallow: bool

    @classmethod
    def at(cls, folder: str | Path) -> "Repository":
        if not os.path.isdir(folder):  # noqa: PTH112 - pathlib raises for a name that is too long
            raise BadInputError(f"There is no folder {folder}.")
        folder = Path(folder).resolve()
        try:
            asked = ("--is-shallow-repository", "--is-inside-work-tree", "--git-common-dir")
            shallow, inside, common = git(str(folder), "rev-parse", *asked)[:-1].split(b"\n", 2)
            git_folder = str((folder / os.fsdecode(common)).resolve())
            top = git(str(folder), "rev-parse", "--show-toplevel")[:-1] if inside == b"true" else git_folder
        except GitError as error:
            if "not a git repository" in str(error):
                raise BadInputError(f"{folder} is not in a git repository.") from None
            raise GitError(f"git cannot read {folder}: {error}.") from None
        if not is_storable(os.fsdecode(top) + git_folder):
            raise BadInputError(f"The path {git_folder!a} is not valid UTF-8. Rename its folder.")
        return cls(str(Path(os.fsdecode(top))), git_folder, shallow == b"true")

    def git(self, *words: str, given: bytes = b"") -> bytes:
        return git(self.folder, *words, given=given)

    @cached_property
    def _worktrees(self) -> list[str]:
        return os.fsdecode(self.git("worktree", "list", "--porcelain")).split("\n")

    @property
    def checkouts(self) -> set[str]:
        return {self.folder, *(line[9:] for line in self._worktrees if line.startswith("worktree "))}

    @cached_property
    def name(self) -> str | None:
        """As owner/name, if it has a remote."""
        return ask_git(self.folder)

    @cached_property
    def _tips(self) -> tuple[set[str], set[str]]:
        """Of the default branch, here and at the remote, and of all that is local."""
        shape = "--format=%(objectname) %(refname) %(symref)"
        listed = self.git("for-each-ref", shape, "refs/heads", "refs/remotes/origin")
        rows = [os.fsdecode(line).split(" ") for line in listed.splitlines()]
        refs, at_origin = {name: sha for sha, name, _ in rows}, "refs/remotes/origin/"
        heads = [line[5:] for line in self._worktrees if line.startswith("HEAD ") and line[5:].strip("0")]
        local = {*heads, *(sha for name, sha in refs.items() if name.startswith("refs/heads/"))}
        for name in (*(target.removeprefix(at_origin) for *_, target in rows if target), *_USUAL_DEFAULTS):
            if default := {refs[each] for each in (f"refs/heads/{name}", at_origin + name) if each in refs}:
                return default, local
        return set(heads[:1]) or local, local

    @property
    def is_empty(self) -> bool:
        return not any(self._tips)

    @cached_property
    def boundary(self) -> set[str]:
        """The commits at which a shallow clone was cut off. Each seems to add every file."""
        with suppress(OSError):
            return set(Path(self.git_folder, "shallow").read_text("ascii", "replace").split())
        return set()

    def commits(self, *revisions: str, given: bytes = b"") -> list[Commit]:
        """Children before their parents. No author is ever asked for."""
        shape = "--format=%x00%H %P%x00%at%x00%ct%x00%s%x00%b"
        printed = self.git(
            "rev-list", "--topo-order", "--encoding=UTF-8", shape, *revisions, "--", given=given
        )
        fields, found = printed.decode("utf-8", "replace").split("\0")[1:], []
        for hashes, authored, committed, subject, body in zip(*[iter(fields)] * 5, strict=True):
            sha, *parents = hashes.split()
            # A squash repeats the messages of its commits, so only a merge's body is about itself.
            named = _PULL_REQUEST.search(f"{subject}\n{body}" if len(parents) > 1 else subject)
            number = int(named[named.lastindex or 0]) if named else None
            found.append(Commit(sha, parents, time_of(authored), time_of(committed), subject, number))
        return found

    def history(self, since: str) -> tuple[list[Commit], set[str]]:
        """The commits of every branch, with the pull requests that merged them, and those on the default one."""
        default, local = self._tips
        tips = "".join(f"{sha}\n" for sha in sorted(default | local)).encode()
        found = {each.sha: each for each in self.commits(f"--since={since[:19]}Z", "--stdin", given=tips)}
        on_default: set[str] = set()
        for tip in sorted(default):
            line = []
            while tip in found:
                line.append(found[tip])
                tip = next(iter(found[tip].parents), "")
            # From the oldest on, so that what a merge reaches and nothing before it did is what it brought in.
            for merge in reversed(line):
                waiting = [merge.sha]
                while waiting:
                    if (sha := waiting.pop()) in found and sha not in on_default:
                        on_default.add(sha)
                        waiting += found[sha].parents
                        if merge.pull_request and merge.sha != sha:
                            found[sha] = found[sha]._replace(pull_request=merge.pull_request)
        return [each for each in found.values() if len(each.parents) < 2], on_default
