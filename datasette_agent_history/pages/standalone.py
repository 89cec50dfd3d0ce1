"""An export as one page that needs no server, script or other file."""

import base64
import hashlib
import math
from datetime import UTC

from markupsafe import Markup

from ..base.records import Record
from ..sessions.spending import COST_FIGURES
from .cards import Room
from .links import STATIC
from .rendering import render

_DEEPEST_NESTING = 6


def as_html(document: Record) -> str:
    threads = {each["record"]["id"]: each for each in [document, *document["descendants"]]}
    totals = {
        thread_id: {name: thread["record"].get(name) for name in COST_FIGURES}
        for thread_id, thread in threads.items()
    }
    for thread_id, thread in reversed(threads.items()):
        if above := totals.get(thread["record"]["parent_thread_id"]):
            for name, figure in totals[thread_id].items():
                if figure is not None:
                    above[name] = (above[name] or 0) + figure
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
                    "in_all": totals[child["record"]["id"]],
                }
    style = "".join((STATIC / name).read_text("utf-8") for name in ("base.css", "session.css"))
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    look = {"style": Markup(style), "digest": digest, "room": Room(math.inf), "zone": UTC}
    context = {"sections": sections, "cwd": document["record"]["cwd"], "target": ""}
    return render("export.html", document | look | context)
