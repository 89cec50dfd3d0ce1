"""A session as a file to download, always redacted."""

import asyncio
import re

from datasette.utils.asgi import Response

from ..base.capabilities import for_json, named
from ..sharing.exporting import FORMATS, as_text
from .web import Visit


async def export(visit: Visit) -> Response:
    text = await asyncio.to_thread(as_text, for_json(await visit.ask(named("export"))), visit.format)
    name = f"session-{re.sub(r'[^A-Za-z0-9-]', '-', visit.subject)[:40]}.{visit.format}"
    return visit.send(text, FORMATS[visit.format], Content_Disposition=f'attachment; filename="{name}"')
