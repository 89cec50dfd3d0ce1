"""Where a turn or an item is in the browser, for what is said outside it."""

import hashlib
import os
import re
from urllib.parse import quote

from .history import History

USUAL_PORT = 8001


def anchor(subject_id: str) -> str:
    """The HTML id of a turn or an item."""
    return "a" + hashlib.blake2b(subject_id.encode(), digest_size=5).hexdigest()


def address_of(history: History, subject_id: str) -> str:
    """Under `serve`. A server gives only the path, since it does not know by which name it was reached."""
    # Datasette's spelling of a name in a path, without the time that importing it takes.
    name = re.sub(rb"[^\w-]", lambda byte: b"~%02X" % byte[0][0], os.fsencode(history.path.stem)).decode()
    server = "" if history.is_served else f"http://127.0.0.1:{USUAL_PORT}"
    return f"{server}/-/history/{name}/session/{quote(subject_id, safe=':')}#{anchor(subject_id)}"
