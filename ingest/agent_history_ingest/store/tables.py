"""The tables that readers fill, and which of two versions of a row is kept.

The same rules apply within a batch and between a batch and the database, so the outcome does not depend
on where one batch ends and the next begins.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from ..model import rows

STAMP = ("source_id", "origin")
BLOB_COLUMNS = ("input", "diff", "output")
USAGE_COLUMNS = (
    *("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "cache_write_1h_input_tokens"),
    *("output_tokens", "reasoning_output_tokens", "wasted_output_tokens", "web_searches"),
    *("speed", "service_tier", "inference_geo", "usd", "pricing_version"),
)


@dataclass(frozen=True)
class Table:
    name: str
    key: tuple[str, ...]
    columns: tuple[str, ...]
    wins: str = "true"
    """When the new version, `excluded`, replaces the one that is there."""
    merged: Mapping[str, str] = field(default_factory=dict)
    """Columns that are not simply replaced."""

    def upsert(self, schema: str, values: str, columns: Sequence[str] | None = None) -> str:
        changes = [
            f"{name} = {self.merged.get(name, f'excluded.{name}')}"
            for name in self.columns
            if name not in self.key
        ]
        return (
            f"insert into {schema}.{self.name} ({', '.join(columns or self.columns)}) {values} "
            f"on conflict ({', '.join(self.key)}) do update set {', '.join(changes)} where {self.wins}"
        )

    def same(self, columns: Sequence[str], one: str, other: str) -> str:
        return " and ".join(f"{one}.{name} is {other}.{name}" for name in columns)


def _fields(kind: type[Struct], *more: str) -> tuple[str, ...]:
    return (*kind.__struct_fields__, *more)


def _no_less(table: str, *measures: str) -> str:
    new, old = (", ".join(measure.format(row) for measure in measures) for row in ("excluded", table))
    return f"({new}) >= ({old})"


_FULLER_USAGE = _no_less("responses", "coalesce({}.output_tokens, -1)", "coalesce({}.input_tokens, -1)")
_KEPT_IF_UNSAID = [name for name in _fields(rows.Sighting) if name not in ("thread_id", "holds")]

ITEMS = Table(
    "items",
    ("item_id",),
    _fields(rows.ToolCall, "kind", "parts", *STAMP),
    wins=_no_less("items", "{}.status is not 'running'", "coalesce({}.output_chars, -1)"),
)
RESPONSES = Table(
    "responses",
    ("thread_id", "response_id"),
    _fields(rows.Response, "usd", "pricing_version", *STAMP),
    merged={
        **{name: f"iif({_FULLER_USAGE}, excluded.{name}, {name})" for name in USAGE_COLUMNS},
        "action": "iif(excluded.action = 'talk', action, excluded.action)",
    },
)
SIGHTINGS = Table(
    "sightings",
    ("thread_id", "source_id", "path"),
    _fields(rows.Sighting, "path", "stand_in", *STAMP),
    merged={
        **{name: f"coalesce(excluded.{name}, {name})" for name in _KEPT_IF_UNSAID},
        "title_source": "iif(excluded.title is null, title_source, excluded.title_source)",
        "holds": "max(holds, excluded.holds)",
    },
)
TABLE_OF: dict[type[Struct], Table] = {
    rows.Sighting: SIGHTINGS,
    rows.Anchor: Table("anchors", ("thread_id", "anchor"), _fields(rows.Anchor)),
    rows.Claim: Table(
        "lineage_claims",
        ("thread_id", "parent_thread_id", "evidence"),
        _fields(rows.Claim),
        wins=_no_less("lineage_claims", "{}.position"),
    ),
    rows.Turn: Table("turns", ("turn_id",), _fields(rows.Turn, *STAMP), wins=_no_less("turns", "{}.steps")),
    rows.Response: RESPONSES,
    rows.Message: ITEMS,
    rows.ToolCall: ITEMS,
    rows.FileTouch: Table("file_touches", ("item_id", "path", "access"), _fields(rows.FileTouch, *STAMP)),
    rows.GitRef: Table(
        "git_refs",
        ("ref_id",),
        _fields(rows.GitRef, *STAMP),
        wins=_no_less("git_refs", "{}.item_id is not null", "-coalesce(julianday({}.ts), 0)"),
    ),
    rows.TokenCount: Table("token_counts", ("thread_id", "sample_id"), _fields(rows.TokenCount, *STAMP)),
    rows.Event: Table("events", ("event_id",), _fields(rows.Event, *STAMP)),
    rows.Log: Table("logs", ("log_id",), _fields(rows.Log, *STAMP)),
    rows.RequestShape: Table(
        "request_shapes",
        ("shape_id",),
        _fields(rows.RequestShape, *STAMP),
        wins="excluded.source_id < request_shapes.source_id",
    ),
}
COVERAGE = Table(
    "coverage",
    ("source_id", "path"),
    (
        *("source_id", "path", "format", "lines", "bad_lines", "bad_positions", "unknown_types"),
        *("modelled", "reason", "last_at", "store_version", "known_store_version"),
    ),
)
LEDGER = Table(
    "ingest_ledger",
    ("source_id", "path"),
    (
        *("source_id", "path", "state", "size", "mtime_ns", "reader_version", "rewritten", "archived"),
        *("side_files", "watermark", "hashed_bytes", "prefix_hash", "checkpoint"),
    ),
    merged={"rewritten": "max(rewritten, excluded.rewritten)"},
)
STAGED = list({table.name: table for table in [*TABLE_OF.values(), COVERAGE, LEDGER]}.values())
