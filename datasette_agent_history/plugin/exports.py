"""A session as a file to download, always redacted."""

import asyncio
import re

from datasette.utils.asgi import Response

from ..base.capabilities import for_json, named
from ..sharing.exporting import FORMATS, as_text
from .served import opened
from .web import Visit


async def export(visit: Visit) -> Response:
    from ..redaction.teaching import redactor_for

    # Under no time limit, which a first scan of a large history would pass.
    database = visit.datasette.get_database(visit.history.name)
    await database.execute_fn(lambda db: redactor_for(opened(visit.datasette, visit.history, db)))
    text = await asyncio.to_thread(as_text, for_json(await visit.ask(named("export"))), visit.format)
    name = f"session-{re.sub(r'[^A-Za-z0-9-]', '-', visit.subject)[:40]}.{visit.format}"
    return visit.send(text, FORMATS[visit.format], Content_Disposition=f'attachment; filename="{name}"')
