"""Who may write to a served history, and reading what they send."""

from urllib.parse import urlsplit

from .host_guard import allowed_hosts, host_name, is_loopback
from .served import listed_setting
from .web import RefusedError, TooLargeError, Visit, has_token

_FORWARDING = ("forwarded", "via", "x-real-ip", "x-client-ip", "cf-connecting-ip", "true-client-ip")


def require_writer(visit: Visit, locally_open: bool = False, origins: list[str] | None = None) -> None:
    """`locally_open` also admits whoever is at this machine. `origins` are other sites that may send."""
    if not _takes_writes(visit):
        raise RefusedError("This database is published or immutable, and takes no writes.")
    if _is_cross_site(visit) and visit.request.headers.get("origin") not in (origins or []):
        raise RefusedError("A request from another site may not write here.")
    if not _has_rights(visit, locally_open):
        raise RefusedError(
            "Writing needs Datasette's root, an actor listed under `writers` in the config file, "
            "or the bearer token in AGENT_HISTORY_TOKEN."
        )


def _takes_writes(visit: Visit) -> bool:
    return not visit.history.published_level and visit.datasette.get_database(visit.history.name).is_mutable


def may_tag(visit: Visit) -> bool:
    return _takes_writes(visit) and _has_rights(visit, locally_open=True)


def _has_rights(visit: Visit, locally_open: bool) -> bool:
    actor_id = (visit.request.actor or {}).get("id")
    writers = ("root", *map(str, listed_setting(visit.datasette, "writers")))
    if actor_id is not None and str(actor_id) in writers:
        return True
    return has_token(visit.request) or (locally_open and _is_at_this_machine(visit))


def _is_at_this_machine(visit: Visit) -> bool:
    client, headers = visit.request.scope.get("client"), visit.request.headers
    forwarded = any(name in _FORWARDING or name.startswith("x-forwarded-") for name in headers)
    is_local = client and is_loopback(client[0]) and not forwarded
    return bool(is_local and not listed_setting(visit.datasette, "allowed_hosts"))


def _is_cross_site(visit: Visit) -> bool:
    """Datasette skips its own check for a request without cookies."""
    headers = visit.request.headers
    site = headers.get("sec-fetch-site")
    if site not in (None, "same-origin", "none"):
        return True
    if (sender := headers.get("origin", headers.get("referer"))) is None:
        return False
    try:
        address = urlsplit(sender).netloc.lower()
    except ValueError:
        return True
    # A proxy may have replaced Host with its own address for us.
    is_proxied = site == "same-origin" and host_name(address) in allowed_hosts(visit.datasette)
    return address != headers.get("host", "").lower() and not is_proxied


async def read_body(visit: Visit, limit: int) -> bytes:
    body = bytearray()
    while True:
        message = await visit.request.receive()
        body += message.get("body", b"")
        if len(body) > limit:
            raise TooLargeError(f"The request's body is over the limit of {limit:,} bytes.")
        if not message.get("more_body"):
            return bytes(body)
