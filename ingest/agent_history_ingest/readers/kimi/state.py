"""A session's `state.json`, which has its folder, its title and its lineage."""

from itertools import islice

from msgspec import Struct

from ...reader_api import (
    Claim,
    Integer,
    Reading,
    Row,
    Sighting,
    lenient,
    limits,
    open_utf8,
    read_document,
    times,
    whole_json,
)
from . import thread_of
from .records import Line, folder_in

_OPENING_LINES = 5


class Agent(Struct, rename="camel"):
    parent_agent_id: str | None = None
    labels: dict[str, str] = {}


class State(Struct, rename="camel"):
    cwd: str | None = None
    work_dir: str | None = None
    title: str | None = None
    is_custom_title: bool = False
    title_kind: str | None = None
    archived: bool = False
    created_at: Integer | str | None = None
    forked_from: str | None = None
    agents: dict[str, Agent] = {}


def read(reading: Reading) -> None:
    """Its agents' histories read it as a side file. Naming its folder keeps an excluded one out of the archive.

    Naming its title lets `forget` find it in a fork, whose title may quote its parent.
    """
    if state := read_document(reading, State):
        cwd = state.cwd or state.work_dir or _folder_of_main_agent(reading)
        reading.emit([_titled(Sighting(reading.unit.path.split("/")[-2], cwd=cwd), state)])


def _titled(sighting: Sighting, state: State) -> Sighting:
    """Any other title is the first prompt, or names a fork's parent."""
    if state.is_custom_title or state.title_kind in ("custom", "generated"):
        sighting.title = state.title
        sighting.title_source = "generated" if state.title_kind == "generated" else "custom"
    return sighting


def _folder_of_main_agent(reading: Reading) -> str | None:
    if not (
        path := reading.side_file(reading.unit.path.removesuffix("state.json") + "agents/main/wire.jsonl")
    ):
        return None
    with open_utf8(path) as file:
        opening = list(islice(iter(lambda: file.readline(limits.LINE_BYTES), b""), _OPENING_LINES))
    lines = (lenient.at(lenient.embedded(each.decode("utf-8", "replace"))) for each in opening)
    return next(filter(None, (folder_in(lenient.coerce(line, Line)) for line in lines)), None)


def described(reading: Reading, folder: str, session_id: str, agent: str) -> tuple[Sighting, list[Row]]:
    state = lenient.coerce(lenient.at(whole_json(reading.side_file(f"{folder}/state.json"))), State)
    sighting = Sighting(
        thread_of(session_id, agent), cwd=state.cwd or state.work_dir, archived=state.archived
    )
    if agent != "main":
        own = state.agents.get(agent, Agent())
        sighting.role, parent = (
            own.labels.get("profileName"),
            thread_of(session_id, own.parent_agent_id or "main"),
        )
        return sighting, [Claim(sighting.thread_id, parent, "subagent", "state.json")]
    began = state.created_at
    sighting.opened_at = times.normalised(began) if isinstance(began, str) else times.from_epoch_ms(began)
    claims: list[Row] = (
        [Claim(session_id, state.forked_from, "fork", "forkedFrom")] if state.forked_from else []
    )
    return _titled(sighting, state), claims
