"""Two machines with overlapping copies give the bill of one that has everything."""

import pytest

from agent_history_ingest.model.errors import CannotRunError
from datasette_agent_history.base.history import reading
from datasette_agent_history.questions.answers import ask
from datasette_agent_history.questions.registry import built_in
from datasette_agent_history.warehouse.remote import reading_target
from snapshots import differences, snapshot

TOKENS = (
    *("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "cache_write_1h_input_tokens"),
    *("output_tokens", "reasoning_output_tokens"),
)
CANNOT_RUN = {
    *("term_usage", "check_search_index_in_step", "check_child_before_parent"),
    *("check_catalogue_vs_rollouts", "check_projection_vs_events", "check_server_vs_catalogue"),
}
BILL = f"""
    select thread_id, count(*), {", ".join(f"coalesce(sum({name}), 0)" for name in TOKENS)}
    from usage_events where basis <> 'side_request' group by 1 order by 1
"""
THREADS = """
    select thread_id, parent_thread_id, relation, lineage_id, prompts, tool_calls, tool_errors, output_tokens
    from threads order by 1
"""


def require_bill(rows, whole):
    assert rows == whole.rows(BILL)
    found = {thread_id: dict(zip(("responses", *TOKENS), row, strict=True)) for thread_id, *row in rows}
    for expected in getattr(whole, "expected", ()):
        threads = [found[thread["id"]] for thread in expected["threads"] if thread["id"] in found]
        for name in expected["totals"].keys() & {"responses", *TOKENS}:
            assert sum(thread[name] for thread in threads) == expected["totals"][name]


def test_merging_twice_and_in_either_order(overlapping, machine):
    whole, laptop, desktop, merged = overlapping
    other = machine("other")
    other.merge(desktop)
    other.merge(laptop)
    once = snapshot(other.db)
    again = other.merge(desktop, laptop)

    assert laptop.rows(BILL) != whole.rows(BILL) != desktop.rows(BILL)
    require_bill(merged.rows(BILL), whole)
    assert merged.rows(THREADS) == whole.rows(THREADS)
    assert merged.failed_checks() == []
    assert (
        merged.value(
            "select max(n) from (select count(distinct source_id) n from sightings group by thread_id)"
        )
        == 2
    )
    assert differences(snapshot(merged.db), once) == []
    assert differences(once, snapshot(other.db)) == []
    assert again["changed_notes"] == 0


def test_pushing_twice_and_in_either_order(overlapping, target, plainly):
    whole, laptop, desktop, _ = overlapping
    for name, order in (("one", (laptop, desktop)), ("other", (desktop, laptop))):
        place = target.with_stem(name)
        written = [each.json("push", place)["results"][0]["partitions_written"] for each in order * 2]

        assert all(written[:2]) and written[2:] == [0, 0]
        require_bill(plainly(place, BILL), whole)
    assert plainly(place, THREADS) == whole.rows(THREADS)


def rounded(answer):
    return [tuple(round(cell, 5) if isinstance(cell, float) else cell for cell in row) for row in answer.rows]


def test_every_question_answers_as_on_the_merged_file(overlapping, tmp_path, monkeypatch):
    whole, _, _, merged = overlapping
    target = tmp_path / ("team" if hasattr(whole, "expected") else "team.duckdb")
    monkeypatch.setattr("datasette_agent_history.redaction.redactor.Redactor.redacted", lambda *_: None)
    merged.json("push", target, "--level", "full")

    wrong = {}
    with reading(merged.db) as here, reading_target(str(target)) as there:
        for name, question in built_in().items():
            if name in CANNOT_RUN:
                with pytest.raises(CannotRunError):
                    ask(there, question)
                continue
            ours, theirs = (rounded(ask(db, question, {"tz": "Europe/Paris"})) for db in (here, there))
            if ours != theirs:
                wrong[name] = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]][:1]
    assert wrong == {}


def test_the_zero_checks_pass_on_what_two_machines_pushed(overlapping, tmp_path):
    _, laptop, desktop, _ = overlapping
    for each in (laptop, desktop):
        each.json("push", tmp_path / "team")

    assert laptop.failed_checks("--from", tmp_path / "team") == []
