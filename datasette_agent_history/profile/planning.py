"""What a pass would do. Planning asks no model and writes nothing."""

from dataclasses import dataclass
from pathlib import Path

from agent_history_ingest.machine.config import Config
from agent_history_ingest.pricing.book import PriceBook

from ..base.history import History
from ..base.records import Record
from ..redaction.teaching import redactor_for
from . import material, prompts
from .chunks import DEFAULT_TOKENS, Chunk, grouped, pack, pieces_of, tokens_in
from .state import Coverage, Folder, State

_ANSWER_TOKENS = 800


@dataclass(frozen=True)
class Plan:
    history: Path
    force: bool
    chunk_tokens: int
    labels: dict[str, str]
    chunks: list[Chunk]
    to_reason: list[Chunk]
    has_work: bool

    def counts(self) -> Record:
        return {"chunks": len(self.chunks), "to_reason": len(self.to_reason), "projects": len(self.labels)}

    def estimate(self, model: str | None, prices: PriceBook) -> Record:
        """The merges are guessed from a usual answer's length, and as if none could be reused."""
        inputs = [tokens_in("".join(chunk.request)) for chunk in self.to_reason]
        instructions = tokens_in("".join(prompts.to_merge([], self.labels.values())))
        notes = len(self.chunks) if self.has_work else 0
        while notes > 1:
            groups = grouped([_ANSWER_TOKENS] * notes, int, self.chunk_tokens, least=2)
            inputs += [instructions + sum(group) for group in groups if len(group) > 1]
            notes = len(groups)
        costs = [
            prices.cost(model, n, None, None, None, _ANSWER_TOKENS, None, None, None, None) for n in inputs
        ]
        return {
            "tokens": sum(inputs),
            "merges": len(inputs) - len(self.to_reason),
            "estimated_usd": None if None in costs else sum(filter(None, costs)),
        }


def plan_pass(
    history: Path, config: Config, model: str | None, force: bool = False, chunk_tokens: int | None = None
) -> Plan:
    state = State() if force else Folder(history).read()
    limit = chunk_tokens or config.profile.chunk_tokens or state.chunk_tokens or DEFAULT_TOKENS
    pieces = []
    # Text that a sync adds meanwhile would be read without having been learnt from.
    with History(history, config) as opened, opened.snapshot():
        redactor, units = redactor_for(opened), material.units(opened.db)
        labels = material.project_labels(units, redactor)
        for unit in units:
            turns = material.read_turns(opened.db, unit.unit_id, redactor)
            pieces += pieces_of(unit, labels.get(unit.project or ""), turns, limit)
    layout = [chunk.keys for chunk in state.chunks] if limit == state.chunk_tokens else []
    chunks = pack(pieces, layout, labels, limit)
    due = [chunk for chunk in chunks if state.is_due(chunk.chunk_id, model)]
    if not chunks:
        has_work = bool(Folder(history).read(or_start_over=force).chunks)
    else:
        may_merge_better = state.merge_failure is not None and model not in (None, state.model)
        has_work = bool(due) or may_merge_better or state.settled != basis(chunks, labels, state)
    return Plan(history, force, limit, labels, chunks, due, has_work)


def basis(chunks: list[Chunk], labels: dict[str, str], state: State) -> str:
    """Everything that the documents depend on."""
    read = [(chunk.chunk_id, chunk.chunk_id in state.answers) for chunk in chunks]
    return material.fingerprint(repr((read, sorted(labels))))


def coverage(chunks: list[Chunk], state: State) -> Coverage:
    unseen = [chunk for chunk in chunks if chunk.chunk_id not in state.answers]
    sessions = {piece.unit_id for chunk in chunks for piece in chunk.pieces}
    missed = {piece.unit_id for chunk in unseen for piece in chunk.pieces}
    total = sum(chunk.tokens for chunk in chunks)
    share = 1 - sum(chunk.tokens for chunk in unseen) / total if total else 0.0
    return Coverage(len(chunks) - len(unseen), len(chunks), len(sessions - missed), len(sessions), share)
