"""Ids that hold a folder: where a thread has no id of its own, it is named by its folder and its start."""

import re

FOLDER_IN_ID = re.compile(r"\A(?:[/\\]|[A-Za-z]:[/\\]).*?(?=@\d{4}-\d\d-\d\dT)", re.S)


def without_folder(identifier: str, host_id: str) -> str:
    """The same in all that one machine shares, and not to be tested against a guess without its id."""
    import hashlib  # Every command loads this file, and few need it.

    def hashed(folder: re.Match[str]) -> str:
        return hashlib.sha256(f"{host_id}{folder[0]}".encode(errors="replace")).hexdigest()[:12]

    return FOLDER_IN_ID.sub(hashed, identifier)
