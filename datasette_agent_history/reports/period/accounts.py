"""One session's part in a report: what was asked, how it ended, and what it left open."""

import json
import re
import sqlite3
from collections.abc import Iterator, Mapping
from itertools import tee

from agent_history_ingest.model import times
from agent_history_ingest.model.headlines import headline, is_telling
from agent_history_ingest.model.terms import ASIDES

from ...base.folder_ids import as_shared
from ...base.history import Clean
from ...base.records import Record, record, records
from ...notes.tags import annotate
from ...questions.macros import expand
from ...redaction.teaching import NAMES
from ...sessions.excerpts import cut
from ...sessions.todos import add_todos, open_steps
from .gist import gist
from .tally import Work, figures

FINISHED = ("completed", "committed", "handed_on")
_STILL_RUNNING_MS = 30 * 60 * 1000
_PULL_TITLE = re.compile(r"""(?:--title|\s-t)[ =](?:"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)')""")
_REDACTED = re.compile(r"\[REDACTED:([\w-]+?)-\d+\]")
_NUMBER_AT_END = re.compile(r" *\(#\d+\)$")
_WITHIN = "(:since = '' or ts >= :since) and (:until = '' or ts < :until)"
_OWN = f"items.thread_id = :thread and items.origin <> 'copied-context' and {_WITHIN}"
_ROOTS = """
    select thread_id, threads.title, title_source, sessions.started_at, sessions.updated_at, sessions.usd
    from json_each(?) cross join threads on thread_id = value join sessions using (lineage_id)
"""
_REQUESTS = f"""
    select items.text from turns cross join items using (turn_id)
    where turns.thread_id = :thread and kind in ('prompt', 'brief') and text <> '' and {_OWN}
        and coalesce(form, '') not in {ASIDES} and (:since = '' or ended_at >= :since)
    order by turns.seq, items.seq limit 5
"""
# A turn in which the agent did nothing, such as /exit, is not how the work ended.
_LAST_STEP = f"""
    select items.thread_id, turn_id, ts, items.seq, turns.status, ended_at, error
    from items cross join turns using (turn_id)
    where {_OWN} and kind in ('message', 'tool_call') and not undone and started_by not in ('shell', 'compaction')
    order by items.seq desc limit 1
"""
_LAST_SAID = """
    select text, form, seq from items where turn_id = :turn and kind = 'message' and seq <= :seq and trim(text) <> ''
    order by seq desc limit 1
"""
_LAST_ASKED = f"""
    select text from items where thread_id = :thread and kind in ('prompt', 'brief') and seq < :seq and text <> ''
        and coalesce(form, '') not in {ASIDES}
    order by seq desc limit 3
"""
_HAS_COMMITTED = """
    select exists (select 1 from commit_links where turn_id = :turn) or exists (
        select 1 from git_refs join items using (item_id) where git_refs.thread_id = :thread and turn_id = :turn
    )
"""
# Accepting a plan with a fresh context interrupts its session, and begins another with the plan as its prompt.
_PLANS_TAKEN_UP = """
    select text from threads cross join items using (thread_id)
    where started_at >= :ts and project is :project and seq < 10 and kind = 'prompt' and form = 'plan'
    order by started_at
"""
# A copy counts here: a continuation takes the list over.
_PLANNING = f"""
    select item_id, action, items.status, tool, text from items cross join turns using (turn_id)
    where items.thread_id = :thread and (:since = '' or ended_at >= :since)
        and not undone and action = 'plan' and {_WITHIN}
    order by items.seq
"""
_WRITERS = """
    select thread_id from chosen where (:since = '' or updated_at >= :since) and exists (
        select 1 from file_touches as touch
        where touch.thread_id = chosen.thread_id and access = 'write' and touch.origin <> 'copied-context'
            and in_period(touch.ts)
    )
"""


class Accounts:
    """Every text is cleaned before it is cut."""

    def __init__(self, db: sqlite3.Connection, values: Mapping[str, str], clean: Clean) -> None:
        self.db, self.values, self.clean = db, values, clean
        self.bounds = {name: values[name] for name in ("since", "until")}

    def of(self, works: list[Work]) -> list[Record]:
        roots = records(self.db, _ROOTS, [json.dumps(list({work.id for work in works}))])
        annotate(self.db, roots, "thread", "thread_id")
        by_id = {root["thread_id"]: root for root in roots}
        writers = {thread for (thread,) in self.db.execute(expand(_WRITERS), self.values)}
        return [self._account(work, by_id[work.id], writers) for work in works]

    def _account(self, work: Work, root: Record, writers: set[str]) -> Record:
        since, until = self.bounds.values()
        began_earlier = bool(since and (root["started_at"] or since) < since)
        requests = {
            thread: self._texts(_REQUESTS, {"thread": thread} | self.bounds) for thread in work.leading
        }
        # A session that began in the period has its title from the same requests, which are read once.
        if work.id in requests and not began_earlier:
            requests[work.id], first_requests = tee(requests[work.id])
        else:
            first_requests = self._texts(_REQUESTS, {"thread": work.id, "since": "", "until": ""})
        asked = [headline(texts, 200) for texts in requests.values()]
        if root["title_source"] != "prompt" or root["tags"].get("title"):
            title = self._line(root["title"], 120)
        else:
            # The stored one was cut before it was cleaned.
            title = headline(first_requests) or self._line(root["title"], 120)
        starts = [turn["started_at"] for turn in work.turns if turn["started_at"]]
        shown = {
            name: value for name, value in figures([work]).items() if name not in ("sessions", "summed_ms")
        }
        return {
            "id": as_shared(work.id),
            "project": self.name(work.project),
            "runtime": work.threads[0]["runtime"],
            "title": title or None,
            "asked": list(dict.fromkeys(filter(is_telling, asked))),
            "first_at": max(min(starts, default=root["started_at"] or ""), since) or None,
            "began_earlier": began_earlier,
            "went_on": bool(until and (root["updated_at"] or "") >= until),
            **shown,
            "changed_files": any(thread["thread_id"] in writers for thread in work.threads),
            "commits": [self._commit(commit) for commit in work.commits],
            "pull_requests": self._pull_requests(work),
            **self._ending(work),
        }

    def name(self, text: str | None) -> str | None:
        """A project or an address is often its owner's name, and of no use without it. It still loses any secret."""
        cleaned = text and self.clean(text)
        kinds = set(_REDACTED.findall(cleaned or ""))
        return text if kinds and kinds <= set(NAMES) else cleaned

    def _line(self, text: str | None, longest: int) -> str:
        return cut(" ".join(self.clean(text or "").split()), None, longest)

    def _texts(self, sql: str, values: Record) -> Iterator[str]:
        for (text,) in self.db.execute(sql, values):
            yield self.clean(text)

    def _commit(self, commit: Record) -> Record:
        subject = self._line(commit["subject"], 120) or None
        return {"subject": subject} | {name: commit[name] for name in ("sha", "state", "pull_request")}

    def _pull_requests(self, work: Work) -> list[Record]:
        found: dict[int, Record] = {}
        for each in work.pull_requests:
            blank = {"number": each["number"], "title": None, "url": None, "opened": False, "merged": False}
            request = found.setdefault(each["number"], blank)
            if each.get("merged"):
                title = _NUMBER_AT_END.sub("", self._line(each["title"], 120))
                request |= {"merged": True, "title": request["title"] or title or None}
                continue
            given = _PULL_TITLE.search(self.clean(each["command"] or ""))
            title = (given[2] or re.sub(r"\\(\W)", r"\1", given[1])) if given else ""
            request["title"] = request["title"] or self._line(title, 120) or None
            request |= {"opened": True, "url": self.name(each["url"])}
        return list(found.values())

    def _ending(self, work: Work) -> Record:
        """As things stood when the period ended, in the thread that worked last."""
        steps = (record(self.db, _LAST_STEP, {"thread": thread} | self.bounds) for thread in work.leading)
        if not (last := max(filter(None, steps), key=lambda step: step["ts"] or "", default=None)):
            return {"ended": None, "said": None, "last_asked": None, "open_steps": [], "unfinished": False}
        place = {"thread": last["thread_id"], "turn": last["turn_id"], "seq": last["seq"]}
        message = record(self.db, _LAST_SAID, place) or {"text": "", "form": None}
        ended, said = self._outcome(work, last, message, place)
        is_open = ended not in FINISHED
        left = list(self._open_steps(last["thread_id"]))
        return {
            "ended": ended,
            "said": said or None,
            "last_asked": (is_open and headline(self._texts(_LAST_ASKED, place), 160)) or None,
            "open_steps": left,
            "unfinished": is_open or bool(left),
        }

    def _outcome(self, work: Work, last: Record, message: Record, place: Record) -> tuple[str, str]:
        status, text = last["status"], self.clean(message["text"])
        if self.bounds["until"] and (last["ended_at"] or "") >= self.bounds["until"]:
            return "running", ""
        if status == "failed":
            return "failed", self._line(last["error"], 160)
        if message["form"] == "plan" and last["seq"] - message["seq"] <= 1:
            plan = headline([text])
            later = self.db.execute(_PLANS_TAKEN_UP, {"ts": last["ts"], "project": work.project})
            is_taken_up = any(headline([each]) == headline([message["text"]]) for (each,) in later)
            return "handed_on" if is_taken_up else "planned", plan
        if status == "completed":
            return "completed", gist(text)
        if message["form"] == "question" and last["seq"] - message["seq"] <= 1:
            return "asking", self._line(text.partition("\n")[0], 160)
        if status == "running" and (times.ms_between(last["ended_at"], times.now()) or 0) < _STILL_RUNNING_MS:
            return "running", ""
        if self.db.execute(_HAS_COMMITTED, place).fetchone()[0] and status != "interrupted":
            return "committed", ""
        return "interrupted" if status == "interrupted" else "stopped", ""

    def _open_steps(self, thread_id: str) -> Iterator[str]:
        calls = records(self.db, _PLANNING, {"thread": thread_id} | self.bounds)
        add_todos(self.db, thread_id, calls)
        return (self._line(step["text"], 160) for step in open_steps(calls))
