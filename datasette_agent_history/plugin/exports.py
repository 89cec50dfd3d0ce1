"""A session as a file to download, always redacted."""

import asyncio
import re

from datasette.utils.asgi import Response

from ..base.capabilities import for_json, named
from ..base.history import History
from ..sharing.exporting import FORMATS, as_text
from .served import opened
from .web import PREFIX, View, Visit, route


def routes() -> list[tuple[str, View]]:
    return [(rf"{PREFIX}/export/(?P<subject>.+)\.(?P<format>{'|'.join(FORMATS)})$", route(_export))]


async def _export(visit: Visit) -> Response:
    # Under no time limit, which a first scan of a large history would pass.
    database = visit.datasette.get_database(visit.history.name)
    await database.execute_fn(lambda db: _scan(opened(visit.datasette, visit.history, db)))
    text = await asyncio.to_thread(as_text, for_json(await visit.ask(named("export"))), visit.format)
    name = re.sub(r"[^A-Za-z0-9-]", "-", visit.subject)[:40]
    return visit.send(
        text,
        FORMATS[visit.format],
        Content_Disposition=f'attachment; filename="session-{name}.{visit.format}"',
    )


def _scan(history: History) -> None:
    from ..redaction.teaching import redactor_for

    redactor_for(history)
