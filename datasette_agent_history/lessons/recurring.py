"""Recurring errors, most frequent first, and the past cases of one."""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Mapping

from agent_history_ingest.model import times
from agent_history_ingest.model.errors import BadInputError, NotFoundError

from ..base.capabilities import capability
from ..base.history import Clean, History
from ..base.parameters import LIMIT_FLAG, NoSuchPageError, On, Parameter
from ..base.records import Record, records
from ..questions.macros import expand
from ..sessions.selection import PARAMETERS, SELECTED, values_of, warnings_about
from .remedies import remedy
from .signatures import ends_of, signature, telling_line
from .templates import FAILED, Clustering, clustering

WEEKS = 8
_EXAMPLES, _REMEDIES, _TRIED_FOR_REMEDIES = 3, 2, 25
_SHORT_REMEDY = 20
_LEAST_LIKENESS = 0.5
_LONGEST_COMMAND = 300
_WEEK_MS = 7 * 86400 * 1000
_OCCURRENCES = f"""
    select item_id, thread_id, lineage_id, project, ts
    from items indexed by items_not_ok cross join chosen using (thread_id)
    where {FAILED} and in_period(ts) and {SELECTED} and (:tool = '' or tool = :tool collate nocase)
    order by ts desc, item_id
"""


@capability(
    "errors",
    Parameter("id", "One error's id, or a failed call's.", cli=On("subject"), web=On("subject"), mcp=None),
    Parameter("like", "Only errors like this text, whole or in part.", "pasted", mcp=On("error")),
    Parameter(
        "limit", "How many errors.", "integer", "20", cli=LIMIT_FLAG, web=On(most=40), mcp=On("", "5", 20)
    ),
    Parameter("page", "Which page of them.", "integer", "1", mcp=None),
    filters=PARAMETERS,
    example="pytest 2>&1 | agent-history errors --like -",
    for_agents="Give an error's text for its past cases, with the calls that got past it.",
    more="Call show with an example's thread_id, its line as the query, and include_tools.",
)
def errors(
    history: History, filters: Mapping[str, object], id: str, like: str, limit: int, page: int
) -> Record:
    """List the errors that keep coming back, and what worked next."""
    db, clean = history.db, history.clean
    values = values_of(db, filters, "errors")
    warnings, clusters = list(warnings_about(db, values)), clustering(db)
    occurrences = defaultdict(list)
    for row in records(db, expand(_OCCURRENCES), values):
        if case := clusters.cases.get(row["item_id"]):
            occurrences[case[0]].append(row | {"line": case[1]})
    ranked = sorted(occurrences, key=lambda template_id: -len(occurrences[template_id]))
    if id:
        ranked = [each for each in _named(db, clusters, id, warnings) if each in occurrences]
    elif like.strip():
        likeness = _likeness(like, clusters)
        alike = [each for each in ranked if likeness[each] >= _LEAST_LIKENESS]
        ranked = sorted(alike, key=lambda each: -likeness[each])
    pages = max(-(-len(ranked) // limit), 1)
    if page > pages:
        raise NoSuchPageError(f"The errors have no page {page}: the last is {pages}.")
    shown = ranked[(page - 1) * limit : page * limit]
    results = [_described(db, each, clusters, occurrences[each], clean) for each in shown]
    return {"results": results, "total": len(ranked), "page": page, "pages": pages, "warnings": warnings}


def _named(db: sqlite3.Connection, clusters: Clustering, subject: str, warnings: list[str]) -> list[str]:
    if case := clusters.cases.get(subject):
        return [case[0]]
    if db.execute("select 1 from items where item_id = ?", [subject]).fetchone():
        warnings.append("That call's output shows no sign of an error, so there is nothing to compare.")
        return []
    found = [template_id for template_id in clusters.templates if template_id.startswith(subject)]
    if not found:
        raise NotFoundError(f"No error or call has the id {subject[:200]!r}.")
    if len(found) > 1:
        raise BadInputError(f"The id {subject!r} is ambiguous: {', '.join(found[:5])}.")
    return found


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]{2,}", re.sub(r"<[A-Z*]+>", " ", text).casefold()))


def _likeness(pasted: str, clusters: Clustering) -> dict[str, float]:
    """The share of words in common, to which a part of a line or a whole traceback may both come near."""
    lines = {telling_line(ends_of(pasted), is_command) for is_command in (True, False)}
    wanted = [words for line in lines if line and (words := _words(signature(line)))]

    def likeness(words: set[str]) -> float:
        shares = (len(words & each) * (0.6 / len(each) + 0.4 / len(words)) for each in wanted if words)
        return max(shares, default=0)

    return {key: likeness(_words(template)) for key, (_, template) in clusters.templates.items()}


def _described(
    db: sqlite3.Connection, template_id: str, clusters: Clustering, newest_first: list[Record], clean: Clean
) -> Record:
    tool, template = clusters.templates[template_id]
    moments = [each["ts"] for each in newest_first if each["ts"]]
    one_per_session = {each["lineage_id"]: each for each in reversed(newest_first)}
    examples = sorted(one_per_session.values(), key=lambda each: each["ts"] or "", reverse=True)[:_EXAMPLES]
    shown = [_example(db, each, clean) for each in examples]
    # A signature masks and cuts its line, after which a secret in it can no longer be recognised.
    if signature(shown[0]["line"]) != signature(examples[0]["line"]):
        template = signature(shown[0]["line"])
    projects = Counter(each["project"] for each in newest_first if each["project"])
    return {
        "id": template_id,
        "tool": tool,
        "template": template,
        "count": len(newest_first),
        "sessions": len(one_per_session),
        "projects": [project for project, _ in projects.most_common()],
        "first_seen": min(moments, default=None),
        "last_seen": max(moments, default=None),
        "trend": _trend(moments),
        "examples": shown,
        "what_worked_next": _remedies(db, newest_first, clean),
    }


def _remedies(db: sqlite3.Connection, newest_first: list[Record], clean: Clean) -> list[Record]:
    """The latest that are safe to copy, and short if any is. One success is one remedy, however many failures."""
    found: dict[str, Record] = {}
    for case in newest_first[:_TRIED_FOR_REMEDIES]:
        if (fix := remedy(db, case["item_id"], clean)) and not fix["discards_work"]:
            found.setdefault(fix["succeeded_item_id"], fix)
        if sum(fix["call_count"] <= _SHORT_REMEDY for fix in found.values()) == _REMEDIES:
            break
    return sorted(found.values(), key=lambda fix: max(fix["call_count"], _SHORT_REMEDY))[:_REMEDIES]


def _example(db: sqlite3.Connection, case: Record, clean: Clean) -> Record:
    """The stored line was cut from the output as it is, so it is chosen again if cleaning changes that."""
    sql = "select coalesce(command, path), action = 'run', coalesce(output, '') "
    sql += "from items left join item_blobs using (item_id) where item_id = ?"
    command, is_command, output = db.execute(sql, [case["item_id"]]).fetchone()
    cleaned = clean(output)
    line = case["line"] if cleaned == output else telling_line(ends_of(cleaned), is_command)
    return case | {"command": command and clean(command)[:_LONGEST_COMMAND], "line": line or ""}


def _trend(moments: list[str]) -> Record:
    """The last seven days against the seven before. `weekly` ends with the last seven."""
    now = times.now()
    ages = Counter((times.ms_between(moment, now) or 0) // _WEEK_MS for moment in moments)
    if not ages[0]:
        direction = "falling" if ages[1] else "dormant"
    elif ages[0] == len(moments):
        direction = "new"
    elif ages[0] > 1.25 * ages[1]:
        direction = "rising"
    else:
        direction = "falling" if ages[0] < 0.8 * ages[1] else "steady"
    return {"direction": direction, "weekly": [ages[age] for age in reversed(range(WEEKS))]}
