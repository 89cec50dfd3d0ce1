"""The profile and a document for each project: naming, finding and exporting them."""

import math
import re
from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec

from agent_history_ingest.machine.locations import write_private_file
from agent_history_ingest.model import times
from agent_history_ingest.model.errors import HistoryError, NotFoundError

from ..base.capabilities import capability
from ..base.formatting import counted
from ..base.history import History
from ..base.markdown import inert
from ..base.parameters import Parameter
from ..base.records import Record
from .answers import Answer, Profile
from .material import fingerprint
from .state import Coverage, Document, Folder

PROFILE = "profile"
_MARK = "> Model-written"
_LONGEST_SLUG = 60


def revised(
    earlier: list[Document], merged: Answer, parts: list[Answer], projects: Collection[str], seen: Coverage
) -> list[Document]:
    """A project that the merge left out keeps its document, or gets the last that a chunk gave it."""
    now = times.now()
    kept = {each.project: each for each in earlier if each.project}
    for project in sorted(projects):
        sources = [merged] if project in kept else [merged, *reversed(parts)]
        if answer := next((each for each in sources if project in each.projects), None):
            name = kept[project].name if project in kept else _free_name(project, kept.values())
            text = answer.projects[project]
            kept[project] = Document(name, project, text.description, text.body, answer.model, now, seen)
    whole = merged.profile
    profile = Document(PROFILE, None, whole.description, _body(whole), merged.model, now, seen)
    return [profile, *sorted(kept.values(), key=lambda each: each.name)]


def _free_name(project: str, others: Iterable[Document]) -> str:
    """Safe on any file system. The prefix keeps clear of `profile`, and of names that Windows reserves."""
    slug = re.sub(r"[^a-z0-9]+", "-", project.lower())[:_LONGEST_SLUG].strip("-")
    if slug and all(each.name != f"project-{slug}" for each in others):
        return f"project-{slug}"
    return f"project-{slug}-{fingerprint(project)[:8]}".replace("--", "-")


def _body(profile: Profile) -> str:
    sections = [f"## Summary\n\n{profile.summary}"]
    for name, entries in profile.lists.items():
        if entries:
            listed = "\n".join(f"- {entry}" for entry in entries)
            sections.append(f"## {name.replace('_', ' ').capitalize()}\n\n{listed}")
    return "\n\n".join(sections)


def how_much(seen: Coverage) -> str:
    # Rounded down, so that 100% means all.
    return (
        f"{math.floor(round(seen.share * 100, 6))}% of the history ({seen.sessions_seen:,} of "
        f"{counted(seen.sessions, 'session')}, {seen.chunks_seen:,} of {counted(seen.chunks, 'chunk')})"
    )


def as_markdown(document: Document) -> str:
    return inert(
        f"{_MARK} by {document.model} on {document.written_at[:10]}, and may be wrong. "
        f"It saw {how_much(document.coverage)}.\n\n"
        f"# {' '.join((document.project or 'Profile').split())}\n\n{document.description}\n\n{document.body}\n"
    )


def as_record(document: Document, with_body: bool = True) -> Record:
    fields: Record = msgspec.to_builtins(document) | {"model_written": True}
    return {name: value for name, value in fields.items() if with_body or name != "body"}


def stored(history: Path, names: Collection[str] = ()) -> list[Document]:
    """All the documents, or those with these names. A project's own name also finds its document."""
    documents = Folder(history).read().documents
    known = {each.project: each for each in documents} | {each.name: each for each in documents}
    for name in names:
        if name not in known:
            raise NotFoundError(f"No document is named {name!r}. `agent-history profile list` lists them.")
    return list({known[name].name: known[name] for name in names}.values()) if names else documents


@capability("profile list")
def list_documents(history: History) -> Record:
    """List the model-written documents."""
    return {"results": [as_record(each, with_body=False) for each in stored(history.path)]}


@capability(
    "profile show",
    Parameter("name", "A document's name.", required=True),
    example="agent-history profile show acme/storefront",
)
def show_document(history: History, name: str) -> Record:
    """Print one document, by its name or its project's."""
    (document,) = stored(history.path, [name])
    return as_record(document) | {"_markdown": as_markdown(document)}


def export(history: Path, folder: Path, names: Collection[str] = ()) -> list[Path]:
    if not (documents := stored(history, names)):
        raise NotFoundError("There are no documents yet. `agent-history profile` writes them.")
    files = {folder / f"{each.name}.md": as_markdown(each).encode() for each in documents}
    try:
        for path in files:
            if path.exists() and not path.read_bytes().startswith(_MARK.encode()):
                raise HistoryError(f"{path} is not from an earlier export. Move it, or name another folder.")
        for path, content in files.items():
            write_private_file(path, content)
    except OSError as error:
        raise HistoryError(f"Cannot export to {folder}: {error.strerror}.") from None
    return list(files)
