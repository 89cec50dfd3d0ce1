"""`check`."""

from ..base.history import History
from ..base.records import Record
from . import terminal
from .ask import print_answer
from .derived import command
from .totals import print_failures


@command("check", needs_text=False)
def check_command(found: Record, history: History) -> None:
    if "_question" in found:
        print_answer(found["_answer"], found["_question"])
        print_failures([found])
    else:
        _print_counts(found["results"])
        print_failures(found["results"])


def _print_counts(results: list[Record]) -> None:
    verdicts = {("zero", True): "ok", ("zero", False): "FAILED", ("info", True): "info"}
    rows = [
        [
            each["name"],
            "cannot run" if each["count"] is None else verdicts[each["kind"], each["ok"]],
            each["count"],
            each["title"],
        ]
        for each in results
    ]
    terminal.print_table(["check", "result", "rows", "finds"], rows)
