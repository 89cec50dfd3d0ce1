"""The agent's to-do list, as it stood after each call that changed it."""

import re
import sqlite3

from ..base.records import Record

_MARKS = {"x": "completed", "~": "in_progress", "-": "cancelled", " ": "pending"}
_STEP = re.compile(r"^- \[([x~ -])\] (.+)", re.M)
# These change one step at a time, and name it only by its number.
_BY_NUMBER = ("TaskCreate", "TaskUpdate")
_CHANGES = f"""
    select item_id, coalesce(input, ''), coalesce(output, '') from items cross join item_blobs using (item_id)
    where thread_id = ? and action = 'plan' and tool in {_BY_NUMBER} and status = 'ok' order by seq
"""
_ARGUMENT = re.compile(r"^(taskId|subject|status): (.+)", re.M)
_NUMBER = re.compile(r"#(\d+)")


def add_todos(db: sqlite3.Connection, thread_id: str, items: list[Record]) -> None:
    """Give each such call its `todos`."""
    calls = {
        item["item_id"]: item for item in items if item["action"] == "plan" and item["status"] != "failed"
    }
    for call in calls.values():
        if steps := _STEP.findall(call["text"] or ""):
            call["todos"] = [{"text": text, "status": _MARKS[mark]} for mark, text in steps]
    if not any(call["tool"] in _BY_NUMBER for call in calls.values()):
        return
    tasks: dict[str, Record] = {}
    for item_id, arguments, output in db.execute(_CHANGES, [thread_id]):
        given = dict(reversed(_ARGUMENT.findall(arguments)))
        if not (number := given.get("taskId") or next(iter(_NUMBER.findall(output)), None)):
            continue
        if "taskId" not in given and all(task["status"] == "completed" for task in tasks.values()):
            tasks = {}
        unseen = {"text": f"Task {number}, from an earlier list", "status": "pending"}
        before = ("taskId" in given and tasks.get(number)) or unseen
        status = given.get("status", before["status"])
        tasks[number] = {"text": given.get("subject", before["text"]), "status": status}
        if status == "deleted":
            del tasks[number]
        if item_id in calls:
            calls[item_id]["todos"] = list(tasks.values())


def open_steps(calls: list[Record]) -> list[Record]:
    """Those of the last list among these calls, which have their `todos`."""
    steps: list[Record] = next((call["todos"] for call in reversed(calls) if "todos" in call), [])
    return [step for step in steps if step["status"] in ("pending", "in_progress")]
