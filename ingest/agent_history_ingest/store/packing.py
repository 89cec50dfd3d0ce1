"""Ordering long rows so that they fill their pages.

SQLite starts a new page when the next row does not fit. In the order of a conversation, tool outputs leave an
eighth of each page empty.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

_PAGE_HEADER_BYTES, _ROW_HEADER_BYTES = 8, 16
_NEIGHBOURS = 256  # Rows move no further than this, so that a session's stay together.


def in_filling_order(sizes: Sequence[tuple[int, int]], page_bytes: int) -> Iterator[int]:
    """Takes each row's id and bytes, and gives the ids. Each is the largest that fits in what is left of its page."""
    room = 0
    for start in range(0, len(sizes), _NEIGHBOURS):
        waiting = sorted(
            (_on_its_page(size + _ROW_HEADER_BYTES, page_bytes), row)
            for row, size in sizes[start : start + _NEIGHBOURS]
        )
        while waiting:
            if waiting[0][0] > room:
                room = page_bytes - _PAGE_HEADER_BYTES
            size, row = waiting.pop(bisect_left(waiting, (room + 1,)) - 1)
            room -= size
            yield row


def _on_its_page(size: int, page_bytes: int) -> int:
    """The rest of a row that is longer than a page goes to pages of its own, as SQLite's file format says."""
    most, least = page_bytes - 35, (page_bytes - 12) * 32 // 255 - 23
    if size <= most:
        return size
    left_over = least + (size - least) % (page_bytes - 4)
    return left_over if left_over <= most else least
