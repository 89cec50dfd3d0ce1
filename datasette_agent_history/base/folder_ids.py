"""Ids that hold a folder: where a thread has no id of its own, it is named by its folder and its start."""

import re

FOLDER_IN_ID = re.compile(r"\A(?:[/\\]|[A-Za-z]:[/\\]).*?(?=@\d{4}-\d\d-\d\dT)", re.S)
HASH_IN_ID = re.compile(r"[0-9a-f]{12}@")


def without_folder(identifier: str, host_id: str) -> str:
    """The same in all that one machine shares, and not to be tested against a guess without its id."""
    import hashlib  # Every command loads this file, and few need it.

    def hashed(folder: re.Match[str]) -> str:
        return hashlib.sha256(f"{host_id}{folder[0]}".encode(errors="replace")).hexdigest()[:12]

    return FOLDER_IN_ID.sub(hashed, identifier)


def as_shared(identifier: str) -> str:
    """The id as this machine gives it to others."""
    if not FOLDER_IN_ID.match(identifier):
        return identifier
    from agent_history_ingest.machine.host import this_host

    return without_folder(identifier, this_host(mint=False).host_id)
