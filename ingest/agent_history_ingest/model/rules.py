"""The rules that a column may name: what leaves the machine, and which of two versions is kept."""

from typing import NamedTuple


class Policy(NamedTuple):
    """What becomes of a cell that is published or pushed."""

    action: str
    """keep, redact, replace or drop. Even a kept cell loses a long value that is known to be secret."""
    level: str = "facts"
    """Below this level the cell is `otherwise`."""
    otherwise: str = "null"
    stand_in: str = ""
    """The kind of name that the cell is, where it is replaced always or under --anonymize."""


class Merge(NamedTuple):
    sql: str
    """The value to keep. `{0}` is the stored one, and `excluded.{0}` the new one."""


KEEP, DROP, NAME = Policy("keep"), Policy("drop"), Policy("redact")
DIALOGUE, FULL = Policy("redact", "dialogue"), Policy("redact", "full")
SOURCE = Policy("replace", stand_in="source")
PROJECT = Policy("redact", stand_in="project")
BRANCH = Policy("redact", "dialogue", stand_in="branch")

GREATEST = Merge("max({0}, excluded.{0})")
# A response's figures are kept together, from the version that counts the most tokens.
USAGE = Merge(
    "iif((coalesce(excluded.output_tokens, -1), coalesce(excluded.input_tokens, -1))"
    " >= (coalesce(output_tokens, -1), coalesce(input_tokens, -1)), excluded.{0}, {0})"
)

PUBLIC_SETTINGS = ("pricing_version", "prices_date", "snapshot_date")
