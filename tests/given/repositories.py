"""A real git repository, and sessions that work in it."""

import os
import subprocess
from datetime import datetime, timedelta

import pytest


class Shop:
    """Each step takes an hour, so that nothing is linked merely by being close in time."""

    def __init__(self, history, folder):
        self.history, self.folder = history, folder
        self.now = datetime.fromisoformat("2026-03-02T09:00:00Z")
        folder.mkdir()
        self.git("init", "-q", "-b", "main")

    def git(self, *words):
        person = {"NAME": "Robin Quill", "EMAIL": "robin@quill.example", "DATE": self.now.isoformat()}
        env = {
            f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in person.items()
        }
        command = ["git", "-C", self.folder, *words]
        return subprocess.check_output(
            command, env=os.environ | env, stderr=subprocess.PIPE, text=True
        ).strip()

    def wait(self, hours=1):
        self.now += timedelta(hours=hours)

    def session(self, prompt, agent=None, **settings):
        self.wait()
        session = (agent or self.history.claude).session(
            **{"cwd": str(self.folder), "at": self.now} | settings
        )
        session.prompt(prompt)
        return session

    def go_on(self, session, prompt):
        self.wait()
        session.clock.catch_up(self.now)
        session.prompt(prompt)

    def put(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(text.encode())

    def write(self, session, path, text, reply="Done."):
        session.write(path, text)
        session.reply(reply)
        self.put(path, text)

    def written(self, path, text, prompt="Write the next part of the shop, please", agent=None):
        """A new session that wrote this file."""
        session = self.session(prompt, agent)
        self.write(session, path, text)
        return session

    def commit(self, subject="By hand", hours=1):
        self.wait(hours)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def sync(self):
        self.history.save()
        homes = [
            f"--{name}={self.history.folder / name}"
            for name in ("claude", "codex")
            if [*(self.history.folder / name).rglob("*.jsonl")]
        ]
        return self.history.json("sync", *homes, "--workers", "0", "--no-archive")

    def links(self, sha):
        sql = "select thread_id, evidence, lines_matched from commit_links where sha = ? order by rank"
        return self.history.rows(sql, sha)

    @staticmethod
    def code(name, count=4):
        return "".join(f"{name}_{number} = price_of('{name}', {number})\n" for number in range(count))


@pytest.fixture
def shop(history, tmp_path):
    return Shop(history, tmp_path.resolve() / "shop")
