"""Sizes past which input is refused, for that line, file or request alone."""

__all__ = ["DECOMPRESSED_BYTES", "LINE_BYTES"]

LINE_BYTES = 256 * 1024**2
JSON_DEPTH = 200
DECOMPRESSED_BYTES = 20 * 1024**3
