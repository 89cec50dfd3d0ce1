"""What some agents always leave out of their counts, which a total that includes them must say."""

from collections.abc import Iterable

from .records import Record

BILLED_RUNTIMES = "group_concat(distinct runtime) filter (where {}.output_tokens > 0) as uncounted"
"""A column for `with_uncounted`. Format it with the name of the table that is summed."""


def uncounted_by(runtimes: Iterable[str], has_caveat: bool = False) -> list[str]:
    """With `has_caveat`, nothing of an agent whose own `usage_caveat` stands beside the figure."""
    from agent_history_ingest.readers import known_reader

    readers = map(known_reader, sorted(runtimes))
    return [
        f"{reader.label}'s {reader.uncounted}"
        for reader in readers
        if reader and reader.uncounted and not (has_caveat and reader.usage_caveat)
    ]


def not_recorded(uncounted: list[str]) -> list[str]:
    """The note that goes below a table, if it needs one."""
    return [f"{' and '.join(uncounted)} were not recorded."] if uncounted else []


def with_uncounted(total: Record) -> Record:
    runtimes = total["uncounted"]
    return total | {"uncounted": uncounted_by(runtimes.split(",")) if runtimes else []}
