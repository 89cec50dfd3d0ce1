"""One pass: a run for each chunk that is due, the merges, and the documents."""

from collections.abc import Callable
from dataclasses import dataclass, field

from agent_history_ingest.model import times

from ..base.history import reading
from . import documents, prompts
from .answers import Answer, MalformedAnswerError, as_notes, parse
from .chunks import grouped, tokens_in
from .material import fingerprint
from .models import Model
from .planning import Plan, basis, coverage
from .state import MOST_ATTEMPTS, ChunkEntry, Coverage, Failure, Folder, ReplacedError

_LONGEST_ERROR = 300


@dataclass
class Outcome:
    runs: int = 0
    coverage: Coverage | None = None
    """None if the model's answers made no profile."""
    warnings: list[str] = field(default_factory=list)


class Pass:
    """Making one claims the folder, or raises `LockedError`. `run` must follow."""

    def __init__(self, plan: Plan, model: Model, tell: Callable[[str], None] = lambda _: None) -> None:
        self._plan, self._model, self._tell = plan, model, tell
        self._folder, self._outcome = Folder(plan.history), Outcome()
        self._needed = {chunk.chunk_id for chunk in plan.chunks}
        self._may_retry_merge = False
        self._require_sessions()
        with self._folder.claiming(plan.force) as (state, lock):
            self._state, self._lock = state, lock
            if plan.force:
                state.answers, state.failures = {}, {}
            state.model, state.started_at, state.finished_at = model.name, times.now(), None
            state.chunk_tokens, state.settled, state.merge_failure = plan.chunk_tokens, None, None
            state.chunks = [
                ChunkEntry(chunk.chunk_id, [piece.key for piece in chunk.pieces], chunk.tokens)
                for chunk in plan.chunks
            ]

    def _require_sessions(self) -> None:
        """A session may have been forgotten while the person was being asked."""
        with reading(self._plan.history) as db:
            present = {row[0] for row in db.execute("select thread_id from threads")}
        if any(piece.unit_id not in present for chunk in self._plan.chunks for piece in chunk.pieces):
            raise ReplacedError

    def run(self) -> Outcome:
        try:
            answers = []
            for number, chunk in enumerate(chunks := self._plan.chunks, 1):
                if answer := self._answer(chunk.chunk_id, chunk.request, f"Chunk {number} of {len(chunks)}"):
                    answers.append(answer)
            self._finish(self._merged(answers), answers)
        finally:
            self._lock.release()
        return self._outcome

    def _answer(self, run_id: str, request: prompts.Request, name: str) -> Answer | None:
        if self._state.is_due(run_id, self._model.name):
            if self._folder.read().pass_id != self._state.pass_id:
                raise ReplacedError
            self._tell(name)
            self._ask(run_id, request, name)
            self._folder.save(self._state)
        return self._state.answers.get(run_id)

    def _ask(self, run_id: str, request: prompts.Request, name: str) -> None:
        state, model = self._state, self._model
        earlier = state.failures.pop(run_id, None)
        self._outcome.runs += 1
        try:
            state.answers[run_id] = parse(model.reply(request), model.name, self._plan.labels)
            return
        except MalformedAnswerError as error:
            reason = detail = str(error)
        except Exception as error:  # Each plugin of llm raises its own.
            # Its message may quote the material, so it is shown but not stored.
            reason = f"the model raised {type(error).__name__}"
            detail = f"{reason}: {str(error)[:_LONGEST_ERROR]}"
        attempts = 1 + (earlier.attempts if earlier and earlier.model == model.name else 0)
        state.failures[run_id] = Failure(attempts, reason, model.name)
        then = "The next pass tries again" if attempts < MOST_ATTEMPTS else "Try another model, or --force"
        self._outcome.warnings.append(f"{name} failed ({detail}). {then}.")

    def _merged(self, answers: list[Answer]) -> Answer | None:
        labels = self._plan.labels
        while len(answers) > 1:
            # Two at least, or answers that each fill the room would never become fewer.
            groups = grouped(
                answers, lambda answer: tokens_in(as_notes(answer, labels)), self._plan.chunk_tokens, least=2
            )
            merged = [self._merge(group) if len(group) > 1 else group[0] for group in groups]
            answers = [answer for answer in merged if answer]
            if len(answers) < len(merged):
                return None
        return answers[0] if answers else None

    def _merge(self, group: list[Answer]) -> Answer | None:
        labels = self._plan.labels
        projects = [labels[name] for answer in group for name in answer.projects if name in labels]
        request = prompts.to_merge([as_notes(answer, labels) for answer in group], projects)
        run_id = fingerprint(request.text)
        is_repeat = run_id in self._needed
        self._needed.add(run_id)
        if is_repeat:
            return self._state.answers.get(run_id)
        if not (answer := self._answer(run_id, request, f"Merge of {len(group)} results")):
            self._state.merge_failure = self._state.failures[run_id].reason
            self._may_retry_merge |= self._state.is_due(run_id, self._model.name)
        return answer

    def _finish(self, merged: Answer | None, answers: list[Answer]) -> None:
        plan, state = self._plan, self._state
        remaining = (None, *plan.labels) if plan.chunks else ()
        state.documents = [each for each in state.documents if each.project in remaining]
        if merged:
            seen = self._outcome.coverage = coverage(plan.chunks, state)
            state.documents = documents.revised(state.documents, merged, answers, plan.labels, seen)
        state.answers = {key: each for key, each in state.answers.items() if key in self._needed}
        state.failures = {key: each for key, each in state.failures.items() if key in self._needed}
        state.settled = None if self._may_retry_merge else basis(plan.chunks, plan.labels, state)
        state.finished_at = times.now()
        self._folder.save(state)
