"""Which response an assistant line belongs to, and what else was billed with it."""

from ...reader_api import Response, Timeline
from .records import ApiMessage, Line

_SHORTEST_RANDOM_ID = 16


def identity(line: Line, message: ApiMessage, key: str, timeline: Timeline, after_final: bool) -> str | None:
    """The API's id, which a response shares with its copies. A relay may give one id to every response."""
    if not (given := message.id or line.request_id):
        return None
    is_unique = bool(line.request_id) or given.startswith("msg_") or len(given) >= _SHORTEST_RANDOM_ID
    previous = timeline.response
    if not (previous and f"{previous.response_id}:".startswith(f"{given}:")):
        return given if is_unique else f"{given}:{key}"
    # A server's own tools make the input grow within a response, but not once it has stopped.
    sizes = {previous.input_tokens or None, (message.usage and message.usage.full_input) or None} - {None}
    has_grown = len(sizes) > 1 and (after_final or not is_unique)
    is_another = has_grown or (previous.turn_id != timeline.turn_id and not line.request_id)
    return f"{given}:{key}" if is_another else previous.response_id


def beside(response: Response, message: ApiMessage) -> list[Response]:
    """An advisor's answer, a compaction, or an attempt that was declined: each is billed at its own model."""
    found = []
    for number, action, usage in message.usage.billed_apart() if message.usage else ():
        side = Response(
            response.thread_id, f"{response.response_id}/{number}", response.ts, usage.model or response.model
        )
        side.basis, side.action, side.turn_id, side.git_branch = (
            "side_request",
            action,
            response.turn_id,
            response.git_branch,
        )
        side.copy_key = response.copy_key and f"{response.copy_key}/{number}"
        usage.apply_to(side)
        side.service_tier, side.inference_geo = response.service_tier, response.inference_geo
        side.speed = response.speed if side.model == response.model else None
        side.wasted_output_tokens = side.output_tokens if action == "declined" else None
        found.append(side)
    return found
