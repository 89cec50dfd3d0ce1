"""`check`."""

from ..base.history import History
from ..base.records import Record
from . import terminal
from .ask import print_answer
from .derived import command
from .totals import print_failures

_VERDICTS = {("zero", True): "ok", ("zero", False): "FAILED", ("info", True): "info"}


@command("check", needs_text=False)
def check_command(found: Record, history: History) -> None:
    if "_question" in found:
        print_answer(found, found["_question"])
        print_failures([found])
        return
    rows = []
    for each in found["results"]:
        verdict = "cannot run" if each["count"] is None else _VERDICTS[each["kind"], each["ok"]]
        rows.append([each["name"], verdict, each["count"], each["title"]])
    terminal.print_table(["check", "result", "rows", "finds"], rows)
    print_failures(found["results"])
