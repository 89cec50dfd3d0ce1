"""The small files that Claude Code keeps beside its transcripts."""

from collections.abc import Callable
from pathlib import PurePosixPath

from msgspec import Struct

from ...reader_api import Claim, Reading, Response, Sighting, count_lines, read_document, times
from . import status_samples
from .records import LINES, Line, agent_thread_id


class _Facts(Struct, rename="camel"):
    agent_type: str | None = None
    description: str | None = None
    parent_agent_id: str | None = None
    custom_title: str | None = None
    cli_session_id: str | None = None
    title: str | None = None


def _session_above(path: PurePosixPath) -> str:
    return next((folder.parent.name for folder in path.parents if folder.name == "subagents"), "")


def _agent_meta(reading: Reading) -> None:
    if not (facts := read_document(reading, _Facts)):
        return
    path = PurePosixPath(reading.unit.path)
    session = _session_above(path)
    thread_id = agent_thread_id(path.name.removeprefix("agent-").removesuffix(".meta.json"), session)
    reading.emit(
        [Sighting(thread_id, title=facts.description, title_source="generated", role=facts.agent_type)]
    )
    if facts.parent_agent_id:
        parent = agent_thread_id(facts.parent_agent_id, session)
        reading.emit([Claim(thread_id, parent, "subagent", "parentAgentId", position=1)])


def _custom_title(reading: Reading) -> None:
    if facts := read_document(reading, _Facts):
        session = PurePosixPath(reading.unit.path).parent.name
        reading.emit([Sighting(session, title=facts.custom_title, title_source="custom")])


def _cowork_index(reading: Reading) -> None:
    if (facts := read_document(reading, _Facts)) and facts.cli_session_id:
        reading.emit([Sighting(facts.cli_session_id, title=facts.title, title_source="generated")])


def _model_calls(reading: Reading) -> None:
    """Requests that leave no assistant line. The model is in one line and the usage in a later one."""
    model: str | None = None

    def take(line: Line) -> None:
        nonlocal model
        call = line.attachment
        if call is None or call.type != "model_call":
            return
        model = call.sent.model if call.sent else model
        if call.came and call.came.usage and (request_id := call.came.request_id or line.uuid):
            session = line.session_id or _session_above(PurePosixPath(reading.unit.path))
            ts = reading.coverage.last_at = times.normalised(line.timestamp)
            response = Response(session, request_id, ts, model, "side_request", request_id)
            response.git_branch = line.git_branch
            response.action = "compact" if call.source == "compact" else "other"
            call.came.usage.apply_to(response)
            reading.emit([Sighting(session, holds=True, cwd=line.cwd), response])

    LINES.read(reading, take)


def _tool_result(reading: Reading) -> None:
    reading.coverage.reason = "read with the transcript that names it"


def _workflow_journal(reading: Reading) -> None:
    count_lines(reading)
    reading.only_count("a workflow's log; its agents have transcripts of their own")


PARSERS: dict[str, Callable[[Reading], None]] = {
    "agent-meta": _agent_meta,
    "custom-title": _custom_title,
    "cowork-index": _cowork_index,
    "status-line": status_samples.read,
    "model-calls": _model_calls,
    "tool-result": _tool_result,
    "workflow-journal": _workflow_journal,
}
