"""Bringing everything up to date: a sync, and then whatever depends on it.

`sync`, `serve`, `watch` and the hook all come here, so a new step is added once, to `follow_up`.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from agent_history_ingest.machine.companions import VECTORS
from agent_history_ingest.machine.config import Push
from agent_history_ingest.model.errors import HistoryError, LockedError
from agent_history_ingest.syncing import SyncReport, sync
from agent_history_ingest.syncing.sources import Paths

from ..base.history import History
from ..base.records import Record
from ..commits import checkouts
from .aging import age


class Refreshed(NamedTuple):
    report: SyncReport
    checks: list[Record]
    pushes: list[Record]

    @property
    def failures(self) -> list[str]:
        unread = [f"Cannot read {each.path}: {each.reason}." for each in self.report.problems]
        return unread + [
            f"Check failed: {check['title']}. `agent-history check {check['name']}` lists the rows."
            for check in self.checks
            if not check["ok"]
        ]


def refresh(history: History, sources: Mapping[str, Paths], push: bool = False, **choices: Any) -> Refreshed:
    """`choices` are those of `sync`. A push takes seconds, so only the caller knows whether it is time for one."""
    return follow_up(history, sync(history.path, sources, **choices), push, choices.get("archive"))


def follow_up(
    history: History, report: SyncReport, push: bool = False, archive: bool | None = None
) -> Refreshed:
    """`archive` is what the sync was told, if that was not left to the config file."""
    checks = _checks(history, report) if report.units_read or report.units_gone else []
    if history.config.link:
        _link(history, report)
    if (report.units_read or report.units_gone) and VECTORS.beside(history.path).exists():
        _embed(history, report)
    _age(history, report, history.config.archive if archive is None else archive)
    return Refreshed(report, checks, push_all(history, history.config.push) if push else [])


@contextmanager
def _without_failing(report: SyncReport, what_happened: str) -> Iterator[None]:
    try:
        yield
    except LockedError:
        pass  # It is still due at the next refresh.
    except (HistoryError, sqlite3.DatabaseError) as error:
        report.warnings.append(f"{what_happened}: {error}")


def _link(history: History, report: SyncReport) -> None:
    with _without_failing(report, "Commits were not linked"):
        if due := checkouts.due(history.db_alone):
            from ..commits.linking import link_new

            report.warnings += link_new(history, due).failures


def _embed(history: History, report: SyncReport) -> None:
    from ..search.vectors import catch_up

    try:
        catch_up(history)
    except HistoryError as error:
        report.warnings.append(f"The new work was not embedded. {error}")


def _age(history: History, report: SyncReport, is_archiving: bool) -> None:
    with _without_failing(report, "keep_tool_text could not finish, and no text was lost"):
        report.warnings += age(history, report.changed_threads, is_archiving)


def _checks(history: History, report: SyncReport) -> list[Record]:
    from ..questions.checks import check_in_parallel
    from ..questions.registry import built_in

    changed = report.changed_threads
    try:
        (all_threads,) = history.db.execute("select count(*) from threads").fetchone()
        return check_in_parallel(history.path, built_in(), changed if len(changed) < all_threads else None)
    except HistoryError as error:
        report.warnings.append(f"The checks were not run: {error}")
        return []


def push_all(history: History, targets: Iterable[Push], raising: bool = False) -> list[Record]:
    """A target that is down is caught up next time, and does not stop the others."""
    results = []
    for wanted in targets:
        from ..warehouse import credentials
        from ..warehouse.pushing import push

        try:
            credentials.load_for(wanted.target)
            results.append(push(history, wanted) | {"error": None})
        except HistoryError as error:
            if raising:
                raise
            without_credentials = wanted.target.partition("?")[0].rpartition("@")[2]
            results.append({"target": without_credentials, "error": str(error)})
    return results
