"""What is missing from a history: each file and model by name, with what to do about it."""

import json
import shlex
import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from ..base.formatting import counted
from ..base.records import Record, records

_FILES = """
    select runtime, hostname, root, path, reason, bad_lines, unknown_types
    from coverage join provenance using (source_id) left join ingest_ledger using (source_id, path)
    where {} order by root, path
"""
_UNPRICED = """
    select model, sum(unpriced_responses) as responses from usage_totals
    where unpriced_responses > 0 and {} in (select model from model_rates where priced_as is null)
    group by 1 order by 2 desc, 1
"""


def _file(row: Record) -> str:
    """A source that is one file is its own root."""
    root, path = row["root"] or "", row["path"] or ""
    return path if not root else root if path in ("", ".") or root.endswith(f"/{path}") else f"{root}/{path}"


def _unknown(row: Record) -> str:
    kinds = json.loads(row["unknown_types"])
    return f"{counted(sum(kinds.values()), 'line')}: {', '.join(kinds)}"


def _responses(row: Record) -> str:
    return counted(row["responses"], "response")


class _Kind(NamedTuple):
    name: str
    noun: str
    """The title, where `{}` stands for the plural's ending."""
    advice: str
    sql: str
    subject: Callable[[Record], str]
    detail: Callable[[Record], str]


_KINDS = (
    _Kind(
        "unreadable_files",
        "file{} could not be read",
        "Their sessions are missing, wholly or in part. Check the file's permissions, or restore it from a backup.",
        _FILES.format("state = 'failed'"),
        _file,
        lambda row: row["reason"] or "",
    ),
    _Kind(
        "unavailable_sources",
        "folder{} could not be listed",
        "Newer sessions there are missing. Check that the folder exists and that you may read it.",
        "select runtime, hostname, root, problem from provenance where problem is not null order by root",
        lambda row: row["root"] or row["runtime"],
        lambda row: row["problem"],
    ),
    _Kind(
        "unpriced_models",
        "model{} without a price",
        "Every cost leaves such a model out. Run `agent-history prices update` to download the latest prices. "
        "If it is not among them, add these lines to the config file, with its dollars per million tokens "
        "in place of the zeros, and run `agent-history sync`.",
        _UNPRICED.format("model"),
        lambda row: row["model"],
        _responses,
    ),
    _Kind(
        "unknown_usage",
        "model{} with responses that cannot be priced",
        "The agent did not record the model or the tokens, so every cost leaves these out. No price can mend that.",
        _UNPRICED.format("coalesce(model, '') not"),
        lambda row: row["model"] or "Model not recorded",
        _responses,
    ),
    _Kind(
        "damaged_files",
        "file{} with damaged lines",
        "All other lines were read. If the agent crashed while writing, there is nothing to do. "
        "Otherwise restore the file from a backup, and sync.",
        _FILES.format("bad_lines > 0 and state is not 'failed'"),
        _file,
        lambda row: counted(row["bad_lines"], "line"),
    ),
    _Kind(
        "partly_understood_files",
        "file{} with lines of an unknown kind",
        "What those lines hold is missing. Upgrade agent-history and sync. "
        "If they remain, report their kinds with the version of the agent.",
        _FILES.format("unknown_types <> '{}'"),
        _file,
        _unknown,
    ),
)
_MENDED_BY_A_SYNC = ("unreadable_files", "unavailable_sources")


def troubles(db: sqlite3.Connection) -> list[Record]:
    """One for each kind that this history has, the gravest first."""
    return [_described(kind, rows) for kind in _KINDS if (rows := records(db, kind.sql))]


def _described(kind: _Kind, rows: list[Record]) -> Record:
    retries = dict.fromkeys(map(_retry, rows)) if kind.name in _MENDED_BY_A_SYNC else {}
    return {
        "kind": kind.name,
        "title": f"{len(rows):,} {kind.noun.format('s' * (len(rows) > 1))}",
        "advice": kind.advice,
        "commands": list(filter(None, retries)),
        "found": [
            {"name": kind.subject(row), "detail": kind.detail(row), "hostname": row.get("hostname")}
            for row in rows
        ],
    }


def _retry(row: Record) -> str | None:
    """A plain `sync` would pass over a source that was named by a flag."""
    return row["root"] and f"agent-history sync {shlex.join(['--' + row['runtime'], row['root']])}"
