"""The folder that a chat was held in, which its own file does not name."""

import hashlib

from ...reader_api import Reading, lenient, open_utf8

_MOST_BYTES = 16 * 1024**2


def _text(reading: Reading, alias: str) -> str:
    if (path := reading.side_file(alias)) is None:
        return ""
    try:
        with open_utf8(path) as file:
            return file.read(_MOST_BYTES).decode("utf-8-sig", "replace").strip()
    except OSError:
        # That file's own unit reports the problem, and the chat is worth having without its folder.
        return ""


def working_folder(reading: Reading, project_hash: str | None) -> str | None:
    project = reading.unit.path.partition("/chats/")[0]
    if folder := _text(reading, f"{project}/.project_root"):
        return folder
    index = lenient.embedded(_text(reading, "projects.json"))
    projects = index.get("projects") if isinstance(index, dict) else None
    for path, name in projects.items() if isinstance(projects, dict) else ():
        if f"tmp/{name}" == project or hashlib.sha256(path.encode()).hexdigest() == project_hash:
            return str(path)
    return None
