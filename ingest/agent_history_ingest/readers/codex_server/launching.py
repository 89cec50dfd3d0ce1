"""A server of our own, on a snapshot that lasts as long as it does."""

import os
import queue
import re
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...reader_api import UnreadableError, limits, scratch_folder
from . import client as rpc
from . import snapshot

# Enough to start a program, and no key or token. `codex` is often a version manager's stand-in, which finds the
# real one from the person's home or from its own variables.
_INHERITED = re.compile(
    r"PATH|PATHEXT|SYSTEMROOT|COMSPEC|LANG|TZ|HOME|USERPROFILE|(?:LOCAL)?APPDATA"
    r"|(?:XDG|VOLTA|ASDF|MISE|NODENV|NVM|FNM|PROTO|PNPM)_(?:\w+_)?(?:HOME|DIR|ROOT|VERSION)"
)
_EXIT_SECONDS = 3.0


@contextmanager
def launched(home: Path) -> Iterator[rpc.Client]:
    if (program := shutil.which("codex")) is None:
        raise UnreadableError(
            "`codex` is not on PATH. Install it (npm install -g @openai/codex), or read the files with --codex"
        )
    with scratch_folder() as folder:
        copy = folder.resolve() / "codex"
        copy.mkdir()
        try:
            snapshot.take(home, copy)
            server = _Server(program, copy)
        except OSError as error:
            raise UnreadableError(f"an app-server could not be started on a copy of it: {error}") from None
        try:
            client = rpc.Client(server.send, server.receive)
            # It indexes a home before it answers.
            client.greet(rpc.ANSWER_SECONDS)
            yield client
        finally:
            server.stop()


class _Server:
    def __init__(self, program: str, home: Path) -> None:
        inherited = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
        self._log = home.parent / "stderr"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [Path(program).absolute(), "app-server"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=home.parent,
                env=inherited | {"CODEX_HOME": str(home)},
            )
        self._lines = queue.SimpleQueue[bytes]()
        # A pipe cannot be read with a timeout on every platform.
        threading.Thread(target=self._collect, daemon=True).start()

    def _collect(self) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            while line := output.readline(limits.LINE_BYTES):
                self._lines.put(line)
        self._lines.put(b"")

    def _stopped(self) -> UnreadableError:
        said = self._log.read_text("utf-8", "replace").strip().rpartition("\n")[2][:200]
        return UnreadableError(f"`codex app-server` stopped: {said or 'it gave no reason'}")

    def send(self, text: str) -> None:
        assert self._process.stdin
        try:
            self._process.stdin.write(f"{text}\n".encode())
            self._process.stdin.flush()
        except OSError:
            raise self._stopped() from None

    def receive(self, seconds: float) -> bytes:
        try:
            line = self._lines.get(timeout=seconds)
        except queue.Empty:
            raise TimeoutError from None
        if not line:
            raise self._stopped()
        return line

    def stop(self) -> None:
        """Gently first: npm's `codex` is a wrapper, and killing it would leave the server behind."""
        assert self._process.stdin
        for ending in (self._process.stdin.close, self._process.terminate, self._process.kill):
            with suppress(OSError, subprocess.TimeoutExpired):
                ending()
                self._process.wait(_EXIT_SECONDS)
                return
