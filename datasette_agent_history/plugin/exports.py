"""A session as a file to download, always redacted."""

import re
import sqlite3

from datasette.utils.asgi import Response

from agent_history_ingest.machine.config import Redaction

from ..sharing.exporting import FORMATS, as_text, shared
from .pages import PREFIX
from .served import config_of
from .web import View, Visit, route


def routes() -> list[tuple[str, View]]:
    return [(rf"{PREFIX}/export/(?P<subject>.+)\.(?P<format>{'|'.join(FORMATS)})$", route(_export))]


async def _export(visit: Visit) -> Response:
    depth, redaction = visit.args.get("depth") or "dialogue", config_of(visit.datasette).redact
    # Under no time limit, which a first scan of a large history would pass.
    await visit.datasette.get_database(visit.history.name).execute_fn(lambda db: _scan(db, redaction))
    text = await visit.run(lambda db: as_text(shared(db, visit.subject, depth, redaction), visit.format))
    name = re.sub(r"[^A-Za-z0-9-]", "-", visit.subject)[:40]
    return visit.send(
        text,
        FORMATS[visit.format],
        Content_Disposition=f'attachment; filename="session-{name}.{visit.format}"',
    )


def _scan(db: sqlite3.Connection, redaction: Redaction) -> None:
    from ..redaction.teaching import redactor_for

    redactor_for(db, redaction)
