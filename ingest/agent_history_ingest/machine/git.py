"""Running the `git` program so that it only reads, whatever a repository's own config says."""

import os
import subprocess
import tempfile
from collections.abc import Iterator

from ..model.errors import HistoryError
from ..model.repositories import repo_of_remote

# Whoever made the repository chose its config, and these would run a program of theirs.
_SETTINGS = ("core.fsmonitor=", "log.showSignature=false", "protocol.allow=never", "core.quotePath=false")
_VARIABLES = {
    # A partial clone would download what it lacks. An older git knows only the second way to forbid that.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}
# Any other, such as the GIT_DIR of a hook that started us, would point git at another repository.
_INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES")
_CHUNK = 1024**2


class GitError(HistoryError):
    """git refused, in these words."""


class NoGitError(HistoryError):
    """git could not be started."""


def is_local_folder(folder: str) -> bool:
    # A network path in a transcript must not make this machine call out.
    return not folder.startswith(("\\\\", "//")) and os.path.isabs(folder) and os.path.isdir(folder)  # noqa: PTH112, PTH117


def _start(folder: str, words: tuple[str, ...], **streams: object) -> "subprocess.Popen[bytes]":
    env = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name in _INHERITED}
    settings = [word for each in _SETTINGS for word in ("-c", each)]
    try:
        command = ["git", "--no-pager", "-C", folder, *settings, *words]
        return subprocess.Popen(command, env=env | _VARIABLES, stdout=subprocess.PIPE, **streams)  # type: ignore[call-overload,no-any-return]
    except OSError as error:
        raise NoGitError(f"Cannot run git: {error.strerror}. Install it, or put it on the PATH.") from None


def _refusal(said: bytes) -> GitError:
    lines = said.decode("utf-8", "replace").splitlines() or ["git failed"]
    line = next((each for each in lines if each.startswith("fatal: ")), lines[-1])
    return GitError(line.removeprefix("fatal: ").removeprefix("error: ").rstrip("."))


def git(folder: str, *words: str, given: bytes = b"", seconds: float = 120) -> bytes:
    """What it prints."""
    with _start(folder, words, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            printed, said = process.communicate(given, seconds)
        except subprocess.TimeoutExpired:
            process.kill()
            raise GitError(f"git gave no answer in {seconds:g} seconds") from None
    if process.returncode:
        raise _refusal(said)
    return printed


def git_records(folder: str, *words: str, given: bytes, separator: bytes) -> Iterator[bytes]:
    """What it prints, a record at a time. If it fails, the record that it was at is not given."""
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as said:
        source.write(given)
        source.seek(0)
        with _start(folder, words, stdin=source, stderr=said, bufsize=0) as process:
            held = bytearray()
            while process.stdout and (chunk := process.stdout.read(_CHUNK)):
                start = max(len(held) - len(separator), 0)
                held += chunk
                if (end := held.rfind(separator, start)) >= 0:
                    yield from bytes(held[:end]).split(separator)
                    del held[: end + len(separator)]
        if process.returncode:
            said.seek(0)
            raise _refusal(said.read())
        yield bytes(held)


def ask_git(folder: str) -> str | None:
    """The folder's repository, as owner/name."""
    if not is_local_folder(folder):
        return None
    try:
        remote = git(folder, "config", "--local", "--get", "remote.origin.url", seconds=5)
    except HistoryError:
        return None
    return repo_of_remote(remote.decode("utf-8", "replace"))
