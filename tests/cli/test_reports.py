"""What a person sees in a narrow terminal, and what every report has in common."""

from datetime import UTC, date, datetime, timedelta

import click
import pytest

from agent_history_ingest.model.periods import moment
from datasette_agent_history.cli import terminal


@pytest.fixture
def narrow(monkeypatch):
    monkeypatch.setattr(terminal, "_room", lambda: 40)


def test_a_wide_table_stacks_headings_and_keeps_ids_usable_and_the_ends_of_paths(narrow, capsys):
    row = ("9f534449-7226-44f0-8000-000000000000", 1200, "/work/shop/src/orders/charge.py")
    terminal.print_table(("thread_id", "output_tokens", "path"), [row])
    assert capsys.readouterr().out.splitlines() == [
        "               output_",
        "thread_id       tokens  path",
        "9f534449-7226     1.2K  …rders/charge.py",
    ]


def test_prose_breaks_between_words_whatever_its_style(narrow):
    text = f"{terminal.bold('seven77')} {'seven77 ' * 4}end\n  code"
    assert click.unstyle(terminal.wrapped(text, "  ")).splitlines() == [
        "  seven77 seven77 seven77 seven77",
        "  seven77 end",
        "    code",
    ]


@pytest.mark.parametrize("command", ["show 9f53", "lineage 9f53", "digest", "playbook status"])
def test_every_report_has_warnings(demo, command):
    assert demo.json(*command.split())["warnings"] == []


def test_an_export_to_a_file_reports_it(demo, tmp_path):
    report = demo.json("export", "9f53", "-o", tmp_path / "session.html")
    assert (report["format"], report["redacted"]) == ("html", True)
    assert demo.run("export", "9f53", "--format", "html", "--json").exit_code == 2


def test_a_mistyped_command_or_question_gets_a_suggestion(demo):
    result = demo.run("serach", "retry")
    assert (result.exit_code, "Did you mean search" in result.stderr) == (2, True)
    assert "cost_by_day" in demo.run("ask", "cost").stderr


def test_last_month_ends_where_this_month_starts():
    first = datetime.now(UTC).date().replace(day=1)
    assert moment("last-month", UTC, "until") == moment("this-month", UTC, "since")
    assert date.fromisoformat(moment("last-month", UTC, "until")[:10]) == first
    assert moment("last-month", UTC, "since").startswith(f"{first - timedelta(days=1):%Y-%m}-01T00:00")


def test_models_together_give_one_row_for_a_project_and_month(demo):
    each, together = demo.ask("cost_by_project"), demo.ask("cost_by_project", models="together")
    assert len(together) == len({(row["month"], row["project"]) for row in each}) < len(each)
    assert sum(row["usd"] or 0 for row in together) == pytest.approx(sum(row["usd"] or 0 for row in each))
