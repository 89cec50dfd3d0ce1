"""Server-sent events that tell an open page when a sync has changed what it shows."""

import asyncio
import time
from contextlib import suppress
from datetime import datetime
from typing import Any

from datasette.utils.asgi import AsgiStream

from agent_history_ingest.model.errors import HistoryError

from ..sessions import activity
from .web import Visit

_POLL_SECONDS = 0.25
# The browser reconnects by itself, and a server that is stopping waits for every open response.
_STREAM_SECONDS = 4


async def events(visit: Visit) -> Any:
    lineage_id = visit.args.get("lineage")
    is_stopping = getattr(visit.datasette, "is_stopping", lambda: False)  # Only our own `serve` says.

    async def stream(writer: Any) -> None:
        await writer.write("retry: 100\n\n")
        sent, deadline = None, time.monotonic() + _STREAM_SECONDS
        while time.monotonic() < deadline and not is_stopping():
            # The file may be lost for a moment, while it is rebuilt.
            with suppress(HistoryError):
                revision = await visit.run(lambda db: activity.revision(db, lineage_id))
                # What is stuck changes with the clock alone.
                revision = revision if lineage_id else f"{revision}-{datetime.now().minute}"
                if revision != sent:
                    await writer.write(f"data: {revision}\n\n")
                    sent = revision
            await asyncio.sleep(_POLL_SECONDS)

    return AsgiStream(stream, headers={"Cache-Control": "no-store"}, content_type="text/event-stream")
