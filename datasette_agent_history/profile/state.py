"""`NAME.profile/`: the last pass, its results and the documents. It never holds the material."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import msgspec

from agent_history_ingest.machine.companions import PROFILE
from agent_history_ingest.machine.locations import make_private_folder, write_private_file
from agent_history_ingest.model.errors import HistoryError, LockedError

from ..base.capabilities import capability
from ..base.history import History
from ..base.records import Record
from .answers import Answer

MOST_ATTEMPTS = 3


class ReplacedError(HistoryError):
    """Another pass has started over, or `forget` has removed the folder."""

    def __init__(self) -> None:
        super().__init__("This pass was replaced, or sessions were forgotten, so its results were dropped.")


class Failure(msgspec.Struct):
    attempts: int
    reason: str
    model: str


class ChunkEntry(msgspec.Struct):
    chunk_id: str
    keys: list[str]
    tokens: int


class Coverage(msgspec.Struct):
    chunks_seen: int
    chunks: int
    sessions_seen: int
    sessions: int
    share: float


class Document(msgspec.Struct):
    name: str
    project: str | None
    description: str
    body: str
    model: str
    written_at: str
    coverage: Coverage


class State(msgspec.Struct):
    pass_id: str | None = None
    model: str | None = None
    started_at: str | None = None
    finished_at: str | None = None
    chunk_tokens: int | None = None
    chunks: list[ChunkEntry] = []
    answers: dict[str, Answer] = {}
    """By the id of a chunk or a merge, as are the failures."""
    failures: dict[str, Failure] = {}
    merge_failure: str | None = None
    settled: str | None = None
    """What the documents were last brought up to date with."""
    documents: list[Document] = []

    def is_due(self, run_id: str, model: str | None) -> bool:
        """Another model may succeed where one has used up its attempts."""
        failure = self.failures.get(run_id)
        given_up = failure and failure.attempts >= MOST_ATTEMPTS and model in (None, failure.model)
        return run_id not in self.answers and not given_up


class Folder:
    def __init__(self, history: Path) -> None:
        self.path = PROFILE.beside(history)
        self._file = self.path / "state.json"

    def read(self, or_start_over: bool = False) -> State:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=State)
        except FileNotFoundError:
            return State()
        except (OSError, msgspec.DecodeError) as error:
            if or_start_over:
                return State()
            raise HistoryError(
                f"Cannot read {self._file} ({error}). `agent-history profile --force` starts over."
            ) from None

    def is_out(self, state: State) -> bool:
        """A pass holds a lock, which the system releases if its process dies."""
        if not state.pass_id or state.finished_at:
            return False
        try:
            with self._lock(state.pass_id).acquire(timeout=0):
                return False
        except filelock.Timeout:
            return True

    def require_idle(self) -> None:
        if self.is_out(state := self.read()):
            raise LockedError(
                f"A profile pass has been out since {state.started_at}. Wait for it, or force a new one."
            )

    @contextmanager
    def claiming(self, force: bool) -> Iterator[tuple[State, filelock.BaseFileLock]]:
        """The state under a new pass's id, and the lock that the pass holds until it ends."""
        with self._exclusively(create=True):
            if not force:
                self.require_idle()
            state = self.read(or_start_over=force)
            if state.pass_id:
                with suppress(OSError):
                    Path(self._lock(state.pass_id).lock_file).unlink()
            state.pass_id = secrets.token_hex(8)
            lock = self._lock(state.pass_id)
            lock.acquire()
            yield state, lock
            write_private_file(self._file, msgspec.json.encode(state))

    def save(self, state: State) -> None:
        with self._exclusively():
            if self.read().pass_id != state.pass_id:
                raise ReplacedError
            write_private_file(self._file, msgspec.json.encode(state))

    @contextmanager
    def _exclusively(self, create: bool = False) -> Iterator[None]:
        try:
            if create:
                make_private_folder(self.path)
            elif not self.path.is_dir():
                raise ReplacedError
            with self._lock("state"):
                yield
        except OSError as error:
            raise HistoryError(f"Cannot write in {self.path}: {error.strerror}.") from None

    def _lock(self, name: str) -> filelock.BaseFileLock:
        # A served pass starts in one thread and ends in another.
        return filelock.FileLock(self.path / f"{name}.lock", mode=0o600, thread_local=False)


@capability("profile progress", route="profile")
def progress(history: History) -> Record:
    """Show how far the last profile pass has come, without any of its text."""
    folder = Folder(history.path)
    state = folder.read()
    is_out = folder.is_out(state)
    ended = "finished" if state.finished_at else "interrupted" if state.pass_id else "none"
    return {
        "profiling": is_out,
        "state": "running" if is_out else ended,
        "model": state.model,
        "started_at": state.started_at,
        "finished_at": state.finished_at,
        "chunks": [_chunk_progress(state, chunk) for chunk in state.chunks],
        "merge_error": state.merge_failure,
        "documents": len(state.documents),
    }


def _chunk_progress(state: State, chunk: ChunkEntry) -> Record:
    if failure := state.failures.get(chunk.chunk_id):
        status = "failed" if failure.attempts < MOST_ATTEMPTS else "given_up"
    else:
        status = "done" if chunk.chunk_id in state.answers else "waiting"
    return {
        "chunk_id": chunk.chunk_id,
        "state": status,
        "sessions": len(chunk.keys),
        "tokens": chunk.tokens,
        "failures": failure.attempts if failure else 0,
        "error": failure.reason if failure else None,
    }
