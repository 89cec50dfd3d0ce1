"""The pages of each thread: its turns, its long texts, its files and its lineage."""

from collections.abc import Sequence

from ...base.capabilities import named
from ...base.records import Record
from ...pages import contexts, lineage_chart
from ...pages.cards import Room
from ...sessions.paging import every_page, whole_item
from .addresses import file_of
from .writing import Writer

_WHOLE = 2**31 - 1


def write_threads(writer: Writer, thread_ids: Sequence[str]) -> None:
    for thread_id in thread_ids:
        _write_thread(writer, thread_id)


def _says_anything(item: Record) -> bool:
    """A thought or a note of which the level kept nothing would be a line that opens on no text."""
    return bool(item["text"] is not None or item["tags"] or item["kind"] not in ("reasoning", "context"))


def _write_thread(writer: Writer, thread_id: str) -> None:
    db, items = writer.history.db, writer.links.items
    context: Record = {}
    for answer in every_page(writer.history, thread_id):
        for turn in answer["turns"]:
            turn["items"] = list(filter(_says_anything, turn["items"]))
        name, context = file_of("sessions", thread_id, answer["page"]), context or contexts.session(answer)
        writer.page(name, "session.html", answer, given={}, room=Room(), **context)
    thread = answer["record"]
    if answer["files"]:
        writer.page(file_of("sessions", thread_id, "files"), "session_files.html", answer, **context)
    while items:
        item = whole_item(db, items.popitem()[0], size=_WHOLE)
        writer.item(file_of("items", item["item_id"]), item, thread["title"])
    if thread["lineage_id"] == thread_id:
        tree = named("lineage").answer(writer.history, {"subject": thread_id}, "web")
        layout = lineage_chart.lay_out(tree, show_all=True, most_rows=None)
        writer.page(file_of("lineages", thread_id), "lineage.html", tree, layout=layout)
