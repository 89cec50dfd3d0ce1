"""Estimating what an image cost, from the size in its header."""

import base64
import io
import math
import struct
from collections.abc import Iterable

from ..model.rows import Message, ToolCall

__all__ = ["count", "image_tokens", "total"]

_HEADER_CHARACTERS = 256 * 1024  # A JPEG states its size after any embedded thumbnail.
# Anthropic's published rule: scale to fit these bounds, then one token for 750 pixels.
_LONGEST_EDGE = 1568
_MOST_PIXELS = 1_200_000
_PIXELS_PER_TOKEN = 750


def image_tokens(encoded: bytes | memoryview) -> int | None:
    """The estimate for base64 data, bare or in a data URL. None when the header cannot be read."""
    import imagesize

    start = bytes(encoded[:_HEADER_CHARACTERS]).rpartition(b"base64,")[2].translate(None, b'"\\')
    try:
        header = base64.b64decode(start[: len(start) // 4 * 4])
        if not header.startswith((b"\x89PNG", b"\xff\xd8", b"GIF8", b"RIFF")):
            return None
        width, height = imagesize.get(io.BytesIO(header))
    except (ValueError, struct.error):
        return None
    if width <= 0 or height <= 0:
        return None
    scale = min(1.0, _LONGEST_EDGE / max(width, height))
    return math.ceil(min(width * height * scale * scale, _MOST_PIXELS) / _PIXELS_PER_TOKEN)


def total(estimates: list[int | None]) -> tuple[int | None, int | None]:
    """An item's `image_count` and `image_tokens`."""
    known = [estimate for estimate in estimates if estimate is not None]
    return len(estimates) or None, sum(known) if known else None


def count(item: Message | ToolCall, pictures: Iterable[str]) -> None:
    """Give an item the number and the tokens of these images, each as for `image_tokens`."""
    estimates = [image_tokens(each[:_HEADER_CHARACTERS].encode()) for each in pictures]
    item.image_count, item.image_tokens = total(estimates)
