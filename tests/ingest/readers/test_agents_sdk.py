"""Trace files and session databases of the OpenAI Agents SDK."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

import exported_traces as made
from exported_traces import lines, simple_run
from snapshots import differences, snapshot
from support import SHARED, History, needs_shared

RECORDING = SHARED / "recordings/agents-sdk"
TOTALS = "select sum(prompts), sum(tool_calls), sum(response_count), sum(input_tokens), sum(output_tokens) from threads"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "app").mkdir()
    return tmp_path / "app/traces.jsonl"


def synced(history, path):
    report = history.sync({"agents-sdk": path})
    assert (report.problems, report.unknown_types) == ([], {})
    return history


def assert_sound(history):
    result = history.run("check")
    assert result.exit_code == 0, result.output


def write_session(path, session_id, items, table="agent_messages", at="2026-03-01 10:00:02"):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            f"create table if not exists {table} (id integer primary key, session_id, message_data, created_at)"
        )
        db.executemany(
            f"insert into {table} values (null, ?, ?, ?)",
            [(session_id, json.dumps(item), at) for item in items],
        )


@needs_shared
@pytest.mark.parametrize("order", [("traces", "sessions"), ("sessions", "traces"), ("",)])
def test_session_databases_change_no_total(history, order):
    for folder in order:
        synced(history, RECORDING / folder)

    assert history.rows(TOTALS) == [(8, 8, 18, 126065, 3639)]
    assert history.value("select count(*) from sessions") == 6
    assert_sound(history)


def recorded_items():
    bodies = (line for path in sorted(RECORDING.glob("traces/*")) for line in path.read_text().splitlines())
    return [item for body in bodies for item in json.loads(body)["data"]]


def made_items():
    runs = (made.nested_run("n"), made.handoff_without_tasks("h"), made.two_runs_in_a_custom_span("c"))
    crashed = simple_run("x", "Lost?", "bed")[:2]
    return [*crashed, *(item for run in runs for item in run), *simple_run("y", "Again?", "bed")]


@pytest.mark.parametrize("items", [made_items, pytest.param(recorded_items, marks=needs_shared)])
def test_syncing_as_a_file_grows_gives_what_one_sync_does(history, file, tmp_path, items):
    text = lines(items())
    for end in [*range(0, len(text), len(text) // 45), len(text)]:
        file.write_text(text[:end])
        synced(history, file)
    once = synced(History(tmp_path / "once"), file)

    assert differences(snapshot(history.db), snapshot(once.db)) == []
    assert_sound(history)


def test_only_new_bytes_are_read(history, file):
    file.write_text(lines(simple_run("a", "First?", "bed")))
    synced(history, file)
    more = lines(simple_run("b", "Second?", "bed"))
    file.write_text(file.read_text() + more)

    assert history.sync({"agents-sdk": file}).bytes_read == len(more)
    assert history.rows("select thread_id, prompts from threads") == [("bed", 2)]


@pytest.mark.parametrize(
    ("items", "totals"),
    [
        (made.nested_run("t"), (1, 1, 2, 130, 13)),
        (made.nested_run("t") * 2, (1, 1, 2, 130, 13)),
        (made.nested_run("t")[1:], (1, 1, 2, 130, 13)),
        (made.handoff_without_tasks("t"), (1, 0, 2, 200, 20)),
        (made.two_runs_in_a_custom_span("t"), (2, 0, 2, 200, 20)),
        (simple_run("t", "Hm?")[:2], (1, 0, 1, 100, 10)),
        ([*simple_run("t", "Hm?"), made.generation("t", "late", "agent", 5, "Hm?")], (1, 0, 2, 200, 20)),
    ],
    ids=["nested", "retried", "no trace item", "handoff", "custom root", "crashed", "straggler"],
)
def test_each_run_and_token_counts_once(history, file, items, totals):
    file.write_text(lines(items))

    assert synced(history, file).rows(TOTALS) == [totals]
    assert_sound(history)


def test_a_rejected_request_is_no_response(history, file):
    rejected = made.span("t", "r", "a", 1, "Rate limited", type="response")
    file.write_text(
        lines([made.opening("t"), rejected, made.span("t", "a", None, 0, "Gave up", type="agent")])
    )
    synced(history, file)

    assert history.rows("select status, error, response_count from turns") == [("failed", "Gave up", 0)]
    assert history.rows("select kind, message from events") == [("api_error", "Rate limited")]


@pytest.mark.parametrize(
    "resave",
    [
        lambda items: b"\xef\xbb\xbf" + lines(items).replace("\n", "\r\n\r\n").encode(),
        lambda items: lines(items).encode("utf-16"),
        lambda items: json.dumps({"data": items}).encode(),
        lambda items: json.dumps({"data": items}, indent=2).encode(),
    ],
)
def test_a_resaved_file_gives_the_same_rows(history, file, resave):
    file.write_bytes(resave(made.nested_run("t")))

    assert synced(history, file).rows(TOTALS) == [(1, 1, 2, 130, 13)]


def test_damage_and_odd_values_cost_no_whole_record(history, file):
    odd = made.span("t", "odd", "agent", 3, type="generation", usage="many", output=7, input={"role": 1})
    first, *rest = simple_run("t", "Lone \ud800 half", model="model-of-the-future")
    file.write_text(lines([first, odd]) + 'garbage\n{"object": "tra' + lines(rest))

    assert history.sync({"agents-sdk": file}).bad_lines == 2
    assert history.rows("select title, input_tokens, usd from threads") == [("Lone \ufffd half", 100, None)]


def test_a_session_gives_its_text_to_the_trace_of_its_group_even_in_a_rebuild(history, file):
    _, *spans = made.nested_run("t")
    file.write_text(lines([made.opening("t", "bed"), *spans]))
    assert synced(history, file.parent).column("select title from threads") == ["Garden"]
    said = [
        {"role": "user", "content": "What plant?"},
        {"role": "assistant", "content": [{"text": "A fern."}]},
    ]
    write_session(file.parent / "chat.db", "bed", said)
    write_session(file.parent / "chat.db", "pond", said)
    sql = "select thread_id, text from items where kind in ('prompt', 'message') order by 1, seq"
    expected = [(thread, text) for thread in ("bed", "pond") for text in ("What plant?", "A fern.")]

    assert synced(history, file.parent).rows(sql) == expected
    shutil.rmtree(file.parent)
    history.db.unlink()
    history.sync({"agents-sdk": file.parent}, full=True)
    assert history.rows(sql) == expected
    assert history.rows(TOTALS) == [(2, 1, 2, 130, 13)]
    assert history.column("select distinct source_gone from threads") == [1]


def test_a_session_alone_has_calls_but_no_usage(history, file):
    items = [
        {"role": "user", "content": "Dig"},
        {"type": "function_call", "call_id": "c", "name": "dig", "arguments": '{"depth": 2}'},
        {
            "type": "function_call_output",
            "call_id": "c",
            "output": "An error occurred while running the tool.",
        },
        {"type": "function_call", "call_id": "d", "name": "transfer_to_mole", "arguments": "{}"},
    ]
    write_session(file.with_name("chat.db"), "bed", items, table="renamed")
    synced(history, file.with_name("chat.db"))

    assert history.rows("select prompts, tool_calls, tool_errors, input_tokens from threads") == [
        (1, 1, 1, None)
    ]


def test_a_session_older_than_its_traces_passes_the_checks(history, file):
    call = {"type": "function_call", "call_id": "call_0123456789abcdef0123", "name": "dig"}
    write_session(
        file.with_name("chat.db"), "bed", [{"role": "user", "content": "Old"}], at="2026-01-01 00:00:00"
    )
    write_session(file.with_name("chat.db"), "bed", [{"role": "user", "content": "Dig"}, call])
    items = simple_run("t", "Dig")
    items[1]["span_data"]["output"] = [call]
    file.write_text(lines(items))

    assert synced(history, file.parent).rows(TOTALS) == [(2, 0, 1, 100, 10)]
    assert_sound(history)


def test_a_changed_schema_is_reported_and_stops_nothing_else(history, file):
    file.write_text(lines(simple_run("t", "Hm?")))
    with closing(sqlite3.connect(file.with_name("chat.db"))) as db:
        db.execute("create table agent_messages (id, session_id, payload)")

    (problem,) = history.sync({"agents-sdk": file.parent}).problems
    assert "message_data" in str(problem)
    assert history.value("select count(*) from threads") == 1


def test_a_session_whose_id_is_empty_gets_a_name(history, file):
    write_session(file.with_name("chat.db"), "", [{"role": "user", "content": "Dig"}])
    synced(history, file.with_name("chat.db"))

    assert history.rows("select thread_id, text from items") == [("unnamed-session", "Dig")]
    assert_sound(history)


def test_an_item_of_a_session_that_gives_no_row_is_accounted_for(history, tmp_path):
    items = [
        {"role": "user", "content": "Weed the bed"},
        {"type": "function_call", "name": "transfer_to_gardener", "call_id": "over"},
        {"type": "function_call_output", "call_id": "over", "output": "Gardener"},
        {"type": "function_call_output", "call_id": "lost", "output": "Three weeds"},
        {"type": "mcp_approval_response", "approve": False, "reason": "Not the roses"},
    ]
    write_session(tmp_path / "sessions.db", "bed", items)
    synced(history, tmp_path / "sessions.db")

    assert [(row["record_type"], row["records"]) for row in history.ask("unaccounted_records")] == [
        ("function_call_output", 1)
    ]
    assert history.column("select text from items where form = 'refusal'") == ["Not the roses"]


def test_a_span_that_gives_no_row_is_accounted_for(history, file):
    spoken = made.span("t", "voice", "agent", 1, type="speech", input="Hello")
    file.write_text(lines([spoken, spoken, *simple_run("t", "Hm?")]))
    ignored = json.loads(synced(history, file).value("select ignored_records from coverage"))

    assert [count for reason, count in ignored.items() if reason.startswith("span/speech")] == [1, 1]


def test_a_span_whose_trace_never_came_is_counted_once(history):
    data = {"type": "generation", "model": "gpt-5", "usage": {"input_tokens": 9, "output_tokens": 1}}
    span = {
        "object": "trace.span",
        "id": "span_1",
        "trace_id": "trace_1",
        "parent_id": "lost",
        "span_data": data,
    }
    (path := history.folder / "traces.jsonl").write_text("")
    for _ in range(2):
        path.write_text(path.read_text() + json.dumps(span) + "\n")
        history.sync({"agents-sdk": path})
        found = history.ask("unaccounted_records")
        assert [(row["record_type"], row["records"]) for row in found] == [("span without its trace", 1)]
