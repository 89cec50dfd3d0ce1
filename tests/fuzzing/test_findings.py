"""Inputs that once crashed or hung."""

import json
import time

import pytest

from agent_history_ingest.machine.config import Redaction, load_config
from agent_history_ingest.model.errors import BadInputError
from agent_history_ingest.model.repositories import repo_of_remote
from agent_history_ingest.pricing.names import ModelNames
from agent_history_ingest.reading import shell
from datasette_agent_history.pages import prose
from datasette_agent_history.questions.question import parse
from datasette_agent_history.redaction import known_values
from datasette_agent_history.redaction.known_values import Finding, KnownValues
from datasette_agent_history.redaction.redactor import Redactor
from datasette_agent_history.upkeep import hook


@pytest.mark.parametrize("odd", ["0001-01-01T00:00:00.000Z", "9999-12-31T23:59:59.999Z"])
async def test_an_implausible_time_is_unknown_and_the_overview_opens(history, odd):
    session = history.claude.session(at="2026-03-01T10:00:00Z")
    session.prompt("Go")
    session.reply("Done", output=7)
    history.save()
    (path,) = history.folder.rglob("*.jsonl")
    before, _, after = path.read_text("utf-8").rpartition('"timestamp":"')
    path.write_text(f'{before}"timestamp":"{odd}{after[len(odd) :]}', "utf-8")
    history.sync(save=False)

    assert history.rows("select substr(started_at, 1, 4), substr(updated_at, 1, 4) from threads") == [
        ("2026", "2026")
    ]
    assert history.value("select sum(output_tokens) from usage_events") == 7
    page = await (await history.serve()).client.get("/-/history/history/?period=all&tz=%2B14")
    assert page.status_code == 200


def test_a_wrapped_script_of_a_megabyte_is_unwrapped_at_once():
    script, started = "x" * 1024**2, time.process_time()

    assert shell.unwrapped(f"bash -lc '{script}'") == script
    assert time.process_time() - started < 2


@pytest.mark.parametrize("value", ["!!int ", "!!bool maybe", "!!timestamp soon"])
def test_a_yaml_value_that_does_not_fit_its_tag_is_named(tmp_path, value):
    (path := tmp_path / "config.yaml").write_text(f"db: {value}")

    with pytest.raises(BadInputError, match="not valid YAML"):
        load_config(path)


@pytest.mark.parametrize(("until", "status"), [(" ", 0), ("0001-01-01", 2)])
def test_probes_until_a_blank_or_the_first_day_of_all(demo, tmp_path, until, status):
    (path := tmp_path / "probes.yaml").write_text(
        "- {name: a, question: cost_by_day, measure: usd, target: '>= 0'}"
    )

    assert demo.run("ask", "--probes", path, "--until", until).exit_code == status


def test_a_probe_of_an_empty_measure_lists_the_columns(demo, tmp_path):
    path = tmp_path / "probes.yaml"
    path.write_text("- {name: a, question: cost_by_day, measure: '', target: '>= 0'}")

    assert "no column ''" in demo.run("ask", "--probes", path).output


@pytest.mark.parametrize(
    ("start", "repeat"), [("-----BEGIN PRIVATE KEY-----", "/home/"), ("password=Kq7", "x")]
)
def test_a_long_secret_that_repeats_itself_is_not_compared_at_each_repeat(monkeypatch, start, repeat):
    compared, compare = [], known_values._shared_length
    monkeypatch.setattr(known_values, "_shared_length", lambda *given: compared.append(1) or compare(*given))
    redactor = Redactor(Redaction())
    redactor.clean(f"password={repeat * 10_000}Kq7")

    assert repeat * 20 not in redactor.clean(start + repeat * 10_000)
    assert 0 < len(compared) < 2_000


def test_a_question_header_may_have_no_break_spaces():
    header = "-- kind: zero\n-- param: n (integer, default 10) The\n--  least.\n".replace(" ", "\xa0")

    question = parse("mine", f"{header}select :n")

    assert question.kind == "zero"
    assert [(each.name, each.default, each.help) for each in question.declared] == [("n", "10", "The least.")]


def test_rounding_in_a_huge_bill_is_no_mismatch(history):
    session = history.claude.session()
    session.prompt("Go")
    session.reply("Done", output=10**9)
    history.sync()
    for table in ("responses", "turns", "threads", "usage_totals", "session_totals"):
        history.rows(f"update {table} set usd = ?", 1e11 + (0.0001 if table == "responses" else 0))
    assert history.ask("rollups_match_facts") == []

    history.rows("update turns set usd = usd + 1")
    assert len(history.ask("rollups_match_facts")) == 1


@pytest.mark.parametrize(
    "odd", [{"threads": "one-id"}, {"threads": [7]}, {"pending": 7}, {"pending": [[None]]}]
)
def test_a_forgotten_list_of_another_shape_stops_a_sync(history, odd):
    history.claude.session().prompt("Go")
    history.save()
    head = {"format": 1, "threads": [], "heirs": [], "pending": None} | odd
    (history.folder / "history-forgotten.jsonl").write_text(f"{json.dumps(head)}\n[]\n")

    result = history.run("sync", "--claude", history.claude.folder)

    assert result.exit_code == 1 and "It lists what you had forgotten" in result.stderr


@pytest.mark.parametrize("odd", [{"format": None}, {"runtime": []}, {"root": 7}, {"labels": "a"}])
def test_a_description_of_a_source_with_an_odd_value_is_written_again(history, odd):
    history.claude.session().prompt("Go")
    history.sync()
    (path,) = history.folder.rglob("source.json")
    sound = json.loads(path.read_bytes())
    path.write_text(json.dumps(sound | odd))

    assert "written again" in " ".join(history.sync().warnings)
    assert json.loads(path.read_bytes()) == sound


def test_a_huge_remote_or_model_name_is_not_looked_into():
    assert repo_of_remote("https://example.com/" + "a/" * 2000 + "acme/shop") is None
    assert ModelNames(["gpt-5"]).find("a/" * 2000 + "gpt-5") is None


def test_a_huge_message_is_shown_as_plain_text():
    assert prose.markdown("*a* " * 20_000).startswith("<pre>*a* ")


def test_a_hooks_event_that_is_nested_too_deep_names_the_usual_home():
    assert hook._home_of(b'{"a":' * 20_000) == hook._home_of(b"{}")


def test_two_huge_secrets_that_open_alike_are_told_apart():
    known = KnownValues()
    for ending in (b"one", b"two"):
        value = b"key-" + b"x" * 125_000 + ending
        known.add(value, Finding(ending.decode(), value, b"[gone]", is_secret=True))

    found = known.find(b"a key-" + b"X" * 125_000 + b"two b", only_long=True)

    assert [(start, end, finding.kind) for start, end, finding in found] == [(2, 125_009, "two")]
