"""Asking the `git` program about a folder."""

import os
import subprocess

from ..model.repositories import repo_of_remote


def ask_git(folder: str) -> str | None:
    # A network path in a transcript must not make this machine call out.
    if folder.startswith(("\\\\", "//")) or not os.path.isabs(folder) or not os.path.isdir(folder):  # noqa: PTH112, PTH117
        return None
    env = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        command = ["git", "-C", folder, "config", "--local", "--get", "remote.origin.url"]
        answer = subprocess.run(command, capture_output=True, timeout=5, env=env, stdin=subprocess.DEVNULL)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return repo_of_remote(answer.stdout.decode("utf-8", "replace"))
