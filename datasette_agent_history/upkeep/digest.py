"""What happened since the last digest was sent."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from agent_history_ingest.machine import companions, locations
from agent_history_ingest.machine.config import Config
from agent_history_ingest.model import periods, times
from agent_history_ingest.model.errors import BadInputError, BadValueError, HistoryError

from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import FILTERS, Parameter, checked
from ..base.records import Record
from ..base.uncounted import uncounted_by
from ..questions.answers import ask
from ..questions.checks import check
from ..questions.registry import registry_for
from ..redaction.teaching import NAMES, redactor_for
from ..reports.period import tally
from .notifying import notify

_EVERY_ROW = {"limit": 10**9}
# No `example`: a whole command may hold a secret, and a digest leaves the machine.
_GAP_FIELDS = ("program", "filters", "uses", "threads", "last_used_at", "item_id")


@dataclass(frozen=True)
class Snapshot:
    until: str
    gaps: frozenset[str]
    """Hashes, so that the file holds no word of a transcript."""


def require_notify(config: Config) -> None:
    if not config.notify:
        raise BadInputError(f"A digest has nowhere to go. Set `notify:` in {locations.config_file()}.")


@capability(
    "digest",
    Parameter("send", "Pass it to the config file's `notify` command, and start a new period.", "flag"),
    Parameter("since", f"{FILTERS['since'].help} Sending such a digest starts no new period."),
    example="agent-history digest --send",
)
def digest(history: History, send: bool, since: str = "") -> Record:
    """Sum up the week: spend, work by project, new tool gaps and failed checks.

    It covers the time since the last digest that was delivered, or else seven days.
    """
    config, since = history.config, since.strip()
    if send:
        require_notify(config)
    path = companions.DIGEST.beside(history.path)
    document, snapshot = _compose(history, None if since else _load(path), since)
    if send:
        notify(config, document)
    # One for a period of the person's own choosing must not make the regular ones skip anything.
    if send and not since:
        content = json.dumps({"until": snapshot.until, "gaps": sorted(snapshot.gaps)})
        try:
            locations.write_private_file(path, content.encode())
        except OSError as error:
            raise HistoryError(
                f"The digest was sent, but the next will repeat it: cannot write {path}: {error.strerror}."
            ) from None
    return document


def _compose(history: History, last: Snapshot | None, chosen_start: str) -> tuple[Record, Snapshot]:
    is_chosen, start = bool(chosen_start), chosen_start or "7d"
    until = _rounded(times.now())
    since = min(last.until, until) if last else _rounded(start)
    if since > until:
        raise BadValueError("since", f"since ({start}) is in the future.")
    period = {"since": since, "until": until}
    db, known = history.db, registry_for(history)
    days = ask(db, known["cost_by_day"], period).records
    gaps = ask(db, known["tool_gaps"], _EVERY_ROW | (period if is_chosen else {})).records
    failed = [result for result in check(db, known) if not result["ok"]]
    redactor = redactor_for(history, NAMES)
    new = [
        gap for gap in gaps if (_key(gap) not in last.gaps if last else (gap["last_used_at"] or "") >= since)
    ]
    document = {
        "kind": "digest",
        **period,
        "spend": _spend(days),
        "work": tally.totals(tally.work_in(db, checked(FILTERS, period, "digest"))),
        "new_tool_gaps": [{name: gap[name] for name in _GAP_FIELDS} for gap in new],
        "failed_checks": failed,
    }
    snapshot = Snapshot(max(until, last.until) if last else until, frozenset(map(_key, gaps)))
    return redactor.clean_all(document), snapshot


def _rounded(moment: str) -> str:
    """As the questions round it, so that one digest begins exactly where the last ended."""
    return periods.moment(moment, None, "since") or moment


def _spend(days: list[Record]) -> Record:
    priced = [day["usd"] for day in days if day["usd"] is not None]
    return {
        "usd": None if days and not priced else round(sum(priced), 8),
        **{
            name: sum(day[name] or 0 for day in days)
            for name in ("responses", "input_tokens", "output_tokens")
        },
        "unpriced_responses": round(sum((day["unpriced_share"] or 0) * day["responses"] for day in days)),
        "missing_usd": round(sum(day["missing_usd"] or 0 for day in days), 8),
        "uncounted": uncounted_by({day["runtime"] for day in days if day["output_tokens"]}),
        "by_day": days,
    }


def _key(gap: Record) -> str:
    return hashlib.sha256(f"{gap['program']} | {gap['filters']}".encode()).hexdigest()[:16]


def _load(path: Path) -> Snapshot | None:
    try:
        stored = json.loads(path.read_bytes())
        if until := times.normalised(stored["until"]):
            return Snapshot(until, frozenset(stored["gaps"]))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise HistoryError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError):
        pass
    raise HistoryError(f"{path} is damaged. Delete it, and the next digest covers the last seven days.")
