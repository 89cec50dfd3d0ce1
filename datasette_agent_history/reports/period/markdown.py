"""A report as Markdown, in which no text from a history is markup."""

import re
from collections.abc import Iterator, Mapping
from datetime import tzinfo

from ...base.formatting import UNKNOWN, counted, hours, shortfall, to_the_cent
from ...base.markdown import literal
from ...base.records import Record
from ...base.uncounted import not_recorded
from .outline import (
    Chapter,
    Entry,
    chapters,
    cost_of,
    counting_note,
    day_name,
    ending,
    left_open,
    summary,
    time_and_cost,
)

_ADDRESS = re.compile(r"https?://[\w.:-]+(?:/[\w./~%-]*)?")


def as_markdown(report: Record, filters: Mapping[str, str], detail: str, zone: tzinfo | None) -> str:
    """`filters` are those to state, already cleaned."""
    total, parts = report["total"], chapters(report)
    blocks = [f"# Work report: {report['period']['name']}"]
    if filters:
        blocks.append(
            "Only "
            + ", ".join(
                f"{name.replace('runtime', 'agent')} {literal(value)}" for name, value in filters.items()
            )
            + "."
        )
    if not parts:
        return "\n\n".join([*blocks, "There was no work in this period."]) + "\n"
    if len(parts) > 1 and detail != "totals":
        blocks.append(summary(total))
    if detail == "totals":
        blocks += _tables(report, parts)
    else:
        blocks += [block for chapter in parts for block in _chapter(chapter, detail == "full", zone)]
    notes = [counting_note(total)]
    if total["unpriced_responses"]:
        notes.append(
            f"They leave out {counted(total['unpriced_responses'], 'response')} with no known price."
        )
    if shortfall(total) and (total["missing_usd"] or 0) >= 0.01:
        notes.append(
            f"About {to_the_cent(total['missing_usd'])} more was spent that the agent did not record."
        )
    notes += not_recorded(total["uncounted"])
    return "\n\n".join([*blocks, f"_{' '.join(notes)}_"]) + "\n"


def _tables(report: Record, parts: list[Chapter]) -> list[str]:
    def table(headings: list[str], rows: list[list[str]]) -> str:
        rule = ["---", *["---:"] * (len(headings) - 1)]
        return "\n".join(f"| {' | '.join(row)} |" for row in (headings, rule, *rows))

    def spent(row: Record) -> list[str]:
        return [hours(row["active_ms"]), cost_of(row) or UNKNOWN]

    named = [*((literal(each.name), each.figures) for each in parts), ("**Total**", report["total"])]
    counts = ("sessions", "commits", "pull_requests")
    return [
        table(
            ["Project", "Sessions", "Commits", "Pull requests", "Active", "Cost"],
            [[name, *(f"{row[count]:,}" for count in counts), *spent(row)] for name, row in named],
        ),
        table(["Day", "Active", "Cost"], [[day_name(row["day"]), *spent(row)] for row in report["by_day"]]),
    ]


def _chapter(chapter: Chapter, is_full: bool, zone: tzinfo | None) -> Iterator[str]:
    yield f"## {literal(chapter.name)}"
    yield summary(chapter.figures)
    sessions = [line for entry in chapter.entries for line in _entry(entry, is_full, zone)]
    if chapter.short:
        sessions.append(" · ".join([f"- {chapter.short.title}", *time_and_cost(chapter.short.figures)]))
    lists = {
        "Sessions": sessions,
        "Pull requests": [_pull_request(each) for each in chapter.pull_requests],
        "Left unfinished": [line for each in chapter.unfinished for line in _unfinished(each)],
    }
    yield from (f"### {name}\n\n" + "\n".join(lines) for name, lines in lists.items() if lines)


def _told(label: str, words: str) -> str:
    return f"{label}: {literal(words)}" if words else f"{label}."


def _entry(entry: Entry, is_full: bool, zone: tzinfo | None) -> Iterator[str]:
    facts = [*entry.notes(zone), *time_and_cost(entry.figures)]
    if not is_full:
        facts += [counted(len(entry.commits), "commit")] * bool(entry.commits)
        yield " · ".join([f"- {literal(entry.title)}", *facts])
        return
    yield " · ".join([f"- **{literal(entry.title)}**", *facts])
    yield from (f"  - {_told('Asked', text)}" for text in entry.asked)
    if entry.last["ended"]:
        yield f"  - {_told(*ending(entry.last))}"
    for commit in entry.commits:
        sha = re.sub(r"\W", "", commit["sha"])[:7]
        yield f"  - `{sha}` {literal(commit['subject'] or '')}".rstrip()


def _pull_request(request: Record) -> str:
    name = f"#{request['number']}" if request["number"] else "Pull request"
    link = f"[{name}]({request['url']})" if _ADDRESS.fullmatch(request["url"] or "") else name
    return " ".join(filter(None, ["-", link, literal(request["title"] or ""), f"({request['state']})"]))


def _unfinished(session: Record) -> Iterator[str]:
    yield f"- **{literal(session['title'] or 'Untitled')}** · {_told(*left_open(session))}"
    yield from (f"  - [ ] {literal(step)}" for step in session["open_steps"])
