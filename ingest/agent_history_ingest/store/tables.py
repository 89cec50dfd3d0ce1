"""Every table of a history. What stores, merges, forgets, describes, publishes or pushes one goes by this list."""

from typing import Any, get_args

from ..model import commits, derived, provenance, rows
from ..model.columns import Stamp, columns_of
from ..model.rules import USAGE, Merge
from ..pricing.rates import PastRate, Rate
from .table import Table


def _no_less(table: str, *measures: str) -> str:
    new, old = (", ".join(measure.format(row) for measure in measures) for row in ("excluded", table))
    return f"({new}) >= ({old})"


def _fact(name: str, *classes: type, **more: Any) -> Table:
    return Table(name, *classes, Stamp, fact=True, shared=True, **more)


_DECLARED = (
    # It comes first, since a published copy numbers its sources as it meets them.
    Table("provenance", provenance.Provenance, shared=True, label_column="root"),
    Table(
        "threads",
        derived.Thread,
        shared=True,
        label_column="title",
        facets=["runtime", "project", "model", "relation"],
        sort_desc="updated_at",
    ),
    _fact(
        "turns",
        rows.Turn,
        derived.TurnTotals,
        key="turn_id",
        wins=_no_less("turns", "{}.steps"),
        facets=["status", "started_by"],
    ),
    RESPONSES := _fact(
        "responses", rows.Response, derived.Cost, derived.Shortfall, key="thread_id response_id"
    ),
    ITEMS := _fact(
        "items",
        derived.Item,
        rows.ToolCall,
        rows.Message,
        like=derived.ItemBlob,
        key="item_id",
        wins=_no_less("items", "{}.status is not 'running'", "coalesce({}.output_chars, -1)"),
        fts_table="items_fts",
        fts_pk="id",
        sort_desc="id",
    ),
    BLOBS := Table("item_blobs", derived.ItemBlob, shared=True),
    _fact("file_touches", rows.FileTouch, key="item_id path access"),
    _fact(
        "git_refs",
        rows.GitRef,
        key="ref_id",
        wins=_no_less("git_refs", "{}.item_id is not null", "-coalesce(julianday({}.ts), 0)"),
        facets=["kind", "repo"],
        sort_desc="ts",
    ),
    _fact("token_counts", rows.TokenCount, key="thread_id sample_id"),
    # Not a fact, which is dropped when its transcript is read again: it comes from another file.
    Table("limit_samples", rows.LimitSample, Stamp, like=rows.TokenCount, key="thread_id ts", shared=True),
    _fact("events", rows.Event, key="event_id", facets=["kind"]),
    Table("logs", rows.Log, Stamp, key="log_id", shared=True, facets=["level"]),
    Table(
        "request_shapes",
        rows.RequestShape,
        Stamp,
        key="shape_id",
        wins="(excluded.tool_sizes is null, excluded.source_id) "
        "< (request_shapes.tool_sizes is null, request_shapes.source_id)",
        shared=True,
    ),
    Table("fork_edges", derived.ForkEdge, shared=True, facets=["kind", "evidence", "ambiguous"]),
    Table(
        "commits",
        commits.Commit,
        key="sha",
        shared=True,
        label_column="subject",
        facets=["project", "state"],
        sort_desc="authored_at",
    ),
    # Not a fact, which is dropped when its transcript is read again: the checkout may be gone by then.
    Table("commit_links", commits.CommitLink, key="sha turn_id", shared=True, facets=["evidence"]),
    COVERAGE := Table(
        "coverage", provenance.UnitCoverage, key="source_id path", facets=["format", "modelled"]
    ),
    Table("ingest_runs", provenance.Run, sort_desc="run_id"),
    Table("prices", Rate, derived.Priced, shared=True, sort="model"),
    Table("past_prices", PastRate, sort="model"),
    Table("model_rates", derived.ModelRate, like=Rate, shared=True, hidden=True),
    Table("session_totals", derived.SessionTotals, hidden=True),
    Table("usage_totals", derived.UsageTotals, like=rows.Response, hidden=True),
    Table("call_totals", derived.CallTotals, like=rows.ToolCall, hidden=True),
    Table("command_totals", derived.CommandTotals, like=rows.ToolCall, hidden=True),
    Table("step_totals", derived.StepTotals, like=rows.Response, hidden=True),
    Table("settings", provenance.Setting, shared=True, hidden=True),
    SIGHTINGS := Table(
        "sightings",
        rows.Sighting,
        provenance.OfUnit,
        Stamp,
        key="thread_id source_id path",
        merge=Merge("coalesce(excluded.{0}, {0})"),
        hidden=True,
    ),
    Table("anchors", rows.Anchor, key="thread_id anchor", hidden=True),
    Table(
        "lineage_claims",
        rows.Claim,
        key="thread_id parent_thread_id evidence",
        wins=_no_less("lineage_claims", "{}.position"),
        hidden=True,
    ),
    Table("archived_outputs", provenance.ArchivedOutput, hidden=True),
    Table("folders", provenance.KnownFolder, hidden=True),
    Table("checkouts", commits.Checkout, hidden=True),
    LEDGER := Table("ingest_ledger", provenance.UnitProgress, key="source_id path", hidden=True),
)
# A batch holds a call whole, with the words to index. The writer then stores its long texts apart.
BLOB_COLUMNS = [name for name in BLOBS.columns if name != "item_id"]
ITEMS.columns = {name: column for name, column in ITEMS.columns.items() if name not in BLOB_COLUMNS}
ITEMS.staged["parts"] = ITEMS.staged["text"]

TABLES = {table.name: table for table in _DECLARED}
STAGED = [table for table in _DECLARED if table.key]
SHARED = {table.name: table for table in _DECLARED if table.is_shared}
TABLE_OF = {row: table for table in STAGED for row in get_args(rows.Row) if row in table.classes}
STAMP = tuple(columns_of(Stamp))
USAGE_COLUMNS = [name for name, column in RESPONSES.columns.items() if column.merge == USAGE]


def facts(*having: str) -> list[str]:
    """The names of the tables of a thread's content that have all these columns."""
    return [table.name for table in _DECLARED if table.is_fact and table.columns.keys() >= set(having)]
