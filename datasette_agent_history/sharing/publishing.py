"""Publishing: learn every value in the history, build the copy without them, and prove it."""

import json
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from agent_history_ingest import __version__
from agent_history_ingest.archive.outputs import REMEDY, Outputs
from agent_history_ingest.machine.config import LEVELS, Redaction
from agent_history_ingest.machine.database import in_todays_schema, is_published
from agent_history_ingest.machine.locations import write_private_file
from agent_history_ingest.model import times
from agent_history_ingest.model.errors import BadInputError, HistoryError, NotFoundError
from agent_history_ingest.store import copies

from ..base import extras
from ..base.attaching import attach
from ..base.history import reading
from ..base.records import Record
from ..redaction.known_values import Finding
from ..redaction.redactor import Redactor
from ..redaction.teaching import counting_redactor, learn_history
from ..reports import holdings
from . import companions, deployment, destination
from .building import ORIGINAL, build, carry_tags
from .cells import Cells
from .selection import Selection
from .verifying import verify


def publish(
    history: Path,
    out: Path,
    level: str,
    selection: Selection,
    settings: Redaction,
    anonymize: bool = False,
    site: bool = False,
) -> Record:
    """Returns the report, which holds no secret."""
    if level not in LEVELS:
        raise BadInputError(f"level must be one of {', '.join(LEVELS)}, not {level!r}.")
    if site:
        extras.require("site")
    with reading(history) as original:
        if is_published(original):
            raise BadInputError(f"{history} is itself a published copy. Publish from the original.")
        threads, period = selection.threads(original), selection.period
        outputs = Outputs(history)
        losses = outputs.losses(original, threads) if level == "full" else []
    scanning = ExitStack()
    redactor, ahead = scanning.enter_context(counting_redactor(history, settings))
    with scanning, destination.staged(out) as folder:
        copy, metadata = folder / history.name, companions.metadata(history.stem, level, selection.extent)
        try:
            with closing(copies.create(copy)) as db:
                schema = " ".join(sql or "" for (sql,) in db.execute("select sql from sqlite_master"))
                db.execute(
                    f"attach ? as {ORIGINAL}", [f"{in_todays_schema(history).absolute().as_uri()}?mode=ro"]
                )
                attach(db, history)
                outputs.lend_to(db)
                # One transaction, so that what is copied is what was scanned.
                db.execute("begin")
                cells = Cells(db, redactor, level, ORIGINAL)
                if anonymize:
                    cells.anonymize()
                learn_history(db, redactor, ORIGINAL)
                ahead.stop()
                if level == "full":
                    ahead.seek(redactor.known)
                build(db, cells, threads, period, level, selection.extent)
                ahead.stop()
                tags = carry_tags(db, copy, (*selection.tags, *selection.with_tags), redactor, level)
                db.execute("commit")
                totals = holdings.totals(db)
        except sqlite3.DatabaseError as error:
            raise HistoryError(f"Cannot build the copy in {out}: {error}.") from None
        if not totals["threads"] and replace(selection, with_tags=(), tz="") != Selection():
            raise NotFoundError("No thread matches that selection, so nothing was published.")
        databases = sorted((path.name for path in folder.iterdir()), key=history.name.__ne__)
        to_deploy = deployment.files(history.name)
        report = {
            "kind": destination.MARK,
            "version": __version__,
            "published_at": times.now(),
            "level": level,
            "anonymized": anonymize,
            "files": [*databases, "metadata.yaml", "README.md", *to_deploy],
            "totals": totals | {"tags": tags},
            "redactions": _counts(redactor),
        }
        write_private_file(folder / "metadata.yaml", metadata.encode())
        note = companions.note(history.name, level)
        write_private_file(folder / "README.md", note.encode("utf-8", "replace"))
        write_private_file(folder / destination.REPORT, json.dumps(report, indent=2).encode())
        own_text = " ".join([schema, metadata, note, destination.MARK, *report, *totals, *to_deploy])
        verify(folder, redactor, own_text)
        for name, content in to_deploy.items():
            write_private_file(folder / name, content)
        if site:
            from .site.building import build_site

            scanning.close()  # Its second process holds memory that the site needs.
            report["site"] = build_site(copy, report, redactor, own_text)
            write_private_file(folder / destination.REPORT, json.dumps(report, indent=2).encode())
    return report | {"warnings": [f"{loss} The copy says so in their place. {REMEDY}" for loss in losses]}


def _counts(redactor: Redactor) -> list[Record]:
    values, replaced = Counter[str](), Counter[str]()
    for finding in redactor.findings.values():
        values[finding.kind] += 1
        replaced[finding.kind] += finding.replaced
    return [{"kind": kind, "values": values[kind], "replacements": replaced[kind]} for kind in sorted(values)]


def findings(history: Path, settings: Redaction) -> list[Record]:
    """What a publication would remove, masked. It covers the whole history, as the publication's own scan does."""
    with counting_redactor(history, settings) as (redactor, _), reading(history) as db:
        learn_history(db, redactor)
    ordered = sorted(redactor.findings.values(), key=lambda finding: (not finding.is_secret, finding.kind))
    return [
        {
            "kind": finding.kind,
            "masked": _masked(finding),
            "is_secret": finding.is_secret,
            "rows": finding.seen,
            "places": [
                (redactor.redacted(place.encode(), True) or place.encode()).decode()
                for place in finding.places
            ],
        }
        for finding in ordered
        if finding.kind != "turn"
    ]


def _masked(finding: Finding) -> str:
    """Enough to tell which of one's keys it is, and too little to help a guess."""
    text = finding.value.decode("utf-8", "replace").strip()
    shown = 4 if len(text) >= 20 else 1 if len(text) >= 10 or not finding.is_secret else 0
    return f"{text[:shown]}… ({len(text)} characters)"
