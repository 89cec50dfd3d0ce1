"""Which machine and user this is."""

import getpass
import os
import platform
from dataclasses import dataclass

from ..model.errors import HistoryError
from . import locations


@dataclass(frozen=True)
class Host:
    host_id: str
    hostname: str | None = None
    os_user: str | None = None


def user_name() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return None


def this_host(mint: bool = True) -> Host:
    host_id = os.environ.get("AGENT_HISTORY_HOST_ID") or _stored_host_id(mint)
    return Host(host_id, platform.node(), user_name())


def _stored_host_id(mint: bool) -> str:
    path = locations.data_folder() / "host-id"
    try:
        if not path.exists() or not path.stat().st_size:
            if not mint:
                return ""
            from .locking import write_lock

            locations.make_private_folder(path.parent)
            with write_lock(path, "sync"):
                if not path.exists() or not path.stat().st_size:
                    locations.write_private_file(path, os.urandom(8).hex().encode())
        return path.read_text("utf-8-sig", "replace").strip()
    except OSError as error:
        raise HistoryError(
            f"Cannot keep this machine's id in {path}: {error.strerror}. Set AGENT_HISTORY_HOST_ID instead."
        ) from None
