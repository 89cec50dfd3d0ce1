"""An export as one page that needs no server, script or other file."""

import base64
import hashlib
import math
from datetime import UTC

from markupsafe import Markup

from ..base.records import Record
from .cards import Room
from .links import STATIC
from .rendering import render

_DEEPEST_NESTING = 6


def as_html(document: Record) -> str:
    threads = {each["record"]["id"]: each for each in [document, *document["descendants"]]}
    totals = {thread_id: thread["record"]["usd"] for thread_id, thread in threads.items()}
    for thread_id, thread in reversed(threads.items()):
        if (parent := thread["record"]["parent_thread_id"]) in totals and totals[thread_id] is not None:
            totals[parent] = (totals[parent] or 0) + totals[thread_id]
    sections, depths = [], {}
    for thread_id, thread in threads.items():
        if thread_id not in depths:
            sections.append(thread)
            depths[thread_id] = 0
        for item in (item for turn in thread["turns"] for item in turn["items"]):
            child = threads.get(item["spawned_thread_id"])
            if child and child["record"]["id"] not in depths and depths[thread_id] < _DEEPEST_NESTING:
                depths[child["record"]["id"]] = depths[thread_id] + 1
                item["subagent"] = child["record"] | {
                    "turns": child["turns"],
                    "total_usd": totals[child["record"]["id"]],
                }
    style = "".join((STATIC / name).read_text("utf-8") for name in ("base.css", "session.css"))
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    look = {"style": Markup(style), "digest": digest, "room": Room(math.inf), "zone": UTC}
    context = {"sections": sections, "cwd": document["record"]["cwd"], "target": ""}
    return render("export.html", document | look | context)
