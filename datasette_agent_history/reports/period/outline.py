"""What a report's Markdown and its page both show, and in which words."""

from dataclasses import dataclass
from datetime import date, tzinfo

from ...base.formatting import counted, hours, local_time, to_the_cent
from ...base.records import Record
from ...sessions.spending import COST_FIGURES, known_sum
from .accounts import FINISHED

_CROWDED = 10
# Not every agent records time or cost.
_SHORT_BELOW = {"active_ms": 3 * 60_000, "usd": 1.0, "prompts": 4}
_ENDINGS = {
    "completed": "Ended",
    "committed": "Ended with a commit",
    "handed_on": "Planned, for another session",
    "planned": "Left at a plan",
    "asking": "Left at a question",
    "running": "Still at work",
    "interrupted": "Interrupted",
    "failed": "Failed",
    "stopped": "Stopped in the middle of a turn",
}


@dataclass(frozen=True)
class Entry:
    """One line of a project's list: a session, or several that are told together."""

    title: str
    sessions: list[Record]

    @property
    def last(self) -> Record:
        return self.sessions[-1]

    @property
    def figures(self) -> Record:
        return {
            name: known_sum(each[name] for each in self.sessions) for name in ("active_ms", *COST_FIGURES)
        }

    @property
    def asked(self) -> list[str]:
        """What the title does not say already."""
        texts = dict.fromkeys(text for session in self.sessions for text in session["asked"])
        return [text for text in texts if not _repeats(text, self.title)]

    @property
    def commits(self) -> list[Record]:
        return [commit for session in self.sessions for commit in session["commits"]]

    def notes(self, zone: tzinfo | None) -> list[str]:
        first_at = self.sessions[0]["first_at"]
        return [
            *[local_time(first_at, zone, "%a %d %b").replace(" 0", " ")] * bool(first_at),
            *[counted(len(self.sessions), "session")] * (len(self.sessions) > 1),
            *["begun earlier"] * any(each["began_earlier"] for each in self.sessions),
            *["went on later"] * any(each["went_on"] for each in self.sessions),
        ]


@dataclass(frozen=True)
class Chapter:
    name: str
    figures: Record
    entries: list[Entry]
    short: Entry | None
    """The sessions that are not worth a line each."""
    pull_requests: list[Record]
    unfinished: list[Record]


def _repeats(text: str, title: str) -> bool:
    text, title = text.casefold(), title.casefold()
    return text.startswith(title[:-1]) if title.endswith("…") else text.rstrip(".") == title.rstrip(".")


def chapters(report: Record) -> list[Chapter]:
    return [
        _chapter(project, [each for each in report["results"] if each["project"] == project["project"]])
        for project in report["projects"]
    ]


def _chapter(project: Record, sessions: list[Record]) -> Chapter:
    alike: dict[str, list[Record]] = {}
    short, unfinished = [], []
    for session in sessions:
        if _is_short(session) and (len(sessions) > _CROWDED or not session["ended"]):
            short.append(session)
            continue
        alike.setdefault(session["title"] or session["id"], []).append(session)
        unfinished += [session] * session["unfinished"]
    return Chapter(
        project["project"] or "No project",
        project,
        [Entry(each[0]["title"] or "Untitled", each) for each in alike.values()],
        Entry(f"{counted(len(short), 'short session')} that changed no file", short) if short else None,
        _pull_requests(sessions),
        unfinished,
    )


def _is_short(session: Record) -> bool:
    has_results = any(session[name] for name in ("changed_files", "commits", "pull_requests", "open_steps"))
    return not has_results and all((session[name] or 0) < most for name, most in _SHORT_BELOW.items())


def _pull_requests(sessions: list[Record]) -> list[Record]:
    """Each once, with the title that it was opened under, if that is known."""
    found: dict[int, Record] = {}
    every = (each for session in sessions for each in session["pull_requests"])
    for request in sorted(every, key=lambda each: not each["opened"]):
        known = found.get(request["number"], {})
        found[request["number"]] = {name: known.get(name) or value for name, value in request.items()}
    return [
        each | {"state": " and ".join(word for word in ("opened", "merged") if each[word])}
        for each in sorted(found.values(), key=lambda each: each["number"] or 0)
    ]


def ending(session: Record) -> tuple[str, str]:
    """How it ended, and what the agent said then, if that tells anything."""
    if session["ended"] == "running" and session["went_on"]:
        return "At work when the period ended", ""
    if session["ended"] == "completed" and not session["said"]:
        return "Completed", ""
    return _ENDINGS.get(session["ended"], ""), session["said"] or ""


def left_open(session: Record) -> tuple[str, str]:
    """Why it counts as unfinished, and the words that go with that."""
    how, said = ending(session)
    if session["ended"] in FINISHED:
        how, said = f"{counted(len(session['open_steps']), 'to-do')} open", ""
    if session["went_on"] and session["ended"] != "running":
        how += " (went on later)"
    if said or not session["last_asked"] or _repeats(session["last_asked"], session["title"] or ""):
        return how, said
    return f"{how}, last asked", session["last_asked"]


def counting_note(total: Record) -> str:
    note = (
        "Active time is when an agent was at work, without the time between turns or pauses over 30 minutes."
    )
    if hours(total["summed_ms"]) != hours(total["active_ms"]):
        note += " Sessions that ran at once count once in a total; "
        note += f"one by one they add up to {hours(total['summed_ms'])}."
    return f"{note} Costs are at list prices, and only for this period."


def cost_of(figures: Record) -> str:
    known = "" if figures["usd"] is None else to_the_cent(figures["usd"])
    if figures["unpriced_responses"]:
        return f"{known} and some unpriced" if known else "unpriced"
    return known


def time_and_cost(figures: Record) -> list[str]:
    return list(filter(None, [figures["active_ms"] and hours(figures["active_ms"]), cost_of(figures)]))


def summary(figures: Record) -> str:
    facts = [
        counted(figures["sessions"], "session"),
        figures["active_ms"] and f"{hours(figures['active_ms'])} active",
        cost_of(figures),
        figures["commits"] and counted(figures["commits"], "commit"),
        figures["pull_requests"] and counted(figures["pull_requests"], "pull request"),
    ]
    return " · ".join(filter(None, facts))


def day_name(day: str | None) -> str:
    return f"{date.fromisoformat(day):%a %d %b %Y}".replace(" 0", " ", 1) if day else "No date"
