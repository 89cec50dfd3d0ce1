"""Files that are torn, resaved, odd or too large. Whatever is whole in them is kept."""

import json

import pytest
import zstandard

from agent_history_ingest import sync
from agent_history_ingest.model import limits
from snapshots import differences, snapshot

TOTALS = "select prompts, tool_calls, output_tokens from threads"
WHOLE = [(1, 1, 20)]


def insert_line(path, line):
    """Make it the second line."""
    first, rest = path.read_bytes().split(b"\n", 1)
    path.write_bytes(first + b"\n" + line + rest)


def test_a_cut_off_last_line_waits_for_the_next_sync(history, transcript):
    whole = transcript.read_bytes()
    transcript.write_bytes(whole[: whole.index(b"quantities")])
    assert history.sync(save=False).bad_lines == 0
    assert history.column("select text from items where kind = 'message'") == []

    transcript.write_bytes(whole)
    history.sync(save=False)

    assert history.column("select text from items where kind = 'message'") == ["It ignores quantities."]


@pytest.mark.parametrize("rest", [b"", b',"agentId":"a1', b',"agentId":"a1\n', b',"more":[INNER,INNER'])
def test_a_record_inside_a_cut_off_line_is_not_taken_for_a_line(history, transcript, rest):
    inner = b'{"type":"user","uuid":"inner","message":{"role":"user","content":"For the sub-agent"}}'
    cut = b'{"type":"progress","data":{"message":INNER' + rest
    transcript.write_bytes(transcript.read_bytes() + cut.replace(b"INNER", inner))

    history.sync(save=False)

    assert history.column("select text from items where text = 'For the sub-agent'") == []


@pytest.mark.parametrize(
    "damage", [b"garbage\n", b"\0\0\0\xff\n", b"[1, 2]\n", b"null\n", b'{"type":"user","mess', b"\0" * 64]
)
def test_damage_is_reported_with_its_position_and_every_whole_record_is_kept(history, transcript, damage):
    insert_line(transcript, damage)

    report = history.sync(save=False)

    assert (report.bad_lines, report.problems) == (1, [])
    assert history.value("select bad_positions ->> '$[0].line' from coverage") == 2
    assert history.rows(TOTALS) == WHOLE


def test_an_unknown_record_type_is_counted_by_name(history, transcript):
    insert_line(transcript, b'{"type":"hologram","payload":{}}\n' * 2)

    report = history.sync(save=False)

    assert (report.unknown_types, report.bad_lines) == ({"hologram": 2}, 0)
    assert history.rows(TOTALS) == WHOLE


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        (rb"\ud83d", "\ufffd"),
        ("\u2028".encode(), "\u2028"),
        (b"\xff", "\ufffd"),
        (rb"\u001b[31m", "\x1b[31m"),
    ],
)
def test_odd_characters_are_stored_and_indexed(history, transcript, found, written, stored):
    transcript.write_bytes(transcript.read_bytes().replace(b"the cart", b"the " + written + b" cart"))

    assert history.sync(save=False).bad_lines == 0
    assert (
        history.value("select text from items where kind = 'prompt'")
        == f"Why does the {stored} cart test fail?"
    )
    assert found("cart") == ["prompt"]


def with_one_value_replaced(value, odd):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: new} for new in (odd, *with_one_value_replaced(inner, odd)))
    elif isinstance(value, list) and value:
        yield from ([new, *value[1:]] for new in (odd, *with_one_value_replaced(value[0], odd)))


@pytest.mark.parametrize("odd", [None, "odd", 10**30, [{}]], ids=str)
def test_no_value_of_the_wrong_type_costs_the_rest_of_the_file(history, agent, session, odd):
    session.prompt("Fix it")
    session.edit("cart.py", "old", "new")
    session.mcp("docs", "find", {"query": "cart"})
    session.compact()
    session.reply("Fixed.")
    sound = len(session.lines)
    session.prompt("Still there?")
    session.reply("Still here.")
    session.lines[sound:sound] = [
        line for usual in session.lines[1:sound] for line in with_one_value_replaced(usual, odd)
    ]

    assert history.sync().problems == []
    assert history.value("select count(*) from items where text = 'Still here.'") == 1


def test_a_parent_that_names_no_line_changes_nothing(history):
    session = history.claude.session()
    session.prompt("Hello")
    session.reply("Hi.")
    session.lines[-1]["parentUuid"] = "nowhere"
    history.sync()

    assert history.rows(TOTALS) == [(1, 0, 10)]


RESAVED = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "spaces": lambda text: "".join(
        json.dumps(json.loads(line)) + "\n" for line in text.splitlines()
    ).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16, big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
}


@pytest.mark.parametrize("how", RESAVED)
def test_a_resaved_file_gives_the_rows_of_the_clean_one(history, agent, transcript, how):
    clean = history.folder / "clean.db"
    sync(clean, {agent.folder.name: agent.folder})
    transcript.write_bytes(RESAVED[how](transcript.read_text("utf-8")))

    history.sync(save=False)

    assert differences(*(snapshot(db, without=["ingest_ledger"]) for db in (clean, history.db))) == []


def test_an_empty_file_is_no_problem(history, transcript):
    transcript.write_bytes(b"")

    assert history.sync(save=False).problems == []
    assert history.rows(TOTALS) == []


def test_a_line_past_the_limit_is_refused_alone(history, transcript, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 1024**2)
    insert_line(transcript, b'{"text":"' + b"x" * 3 * 1024**2 + b'"}\n')

    assert history.sync(save=False).bad_lines == 1
    assert "limit of 1 MB" in history.value("select bad_positions from coverage")
    assert history.rows(TOTALS) == WHOLE


def test_a_line_nested_past_the_limit_is_refused_alone(history, transcript):
    insert_line(transcript, b'{"type":"user","message":' + b"[" * 100_000 + b"]" * 100_000 + b"}\n")

    assert history.sync(save=False).bad_lines == 1
    assert "limit of 200" in history.value("select bad_positions from coverage")
    assert history.rows(TOTALS) == WHOLE


@pytest.mark.parametrize("depth", [250, 900])
def test_arguments_nested_past_the_limit_cost_no_other_call(history, session, depth):
    session.prompt("Again")
    session.tool("deep", {"value": "NEST"})
    session.run("ls")
    history.save()
    (path,) = history.folder.rglob("*.jsonl")
    nest = b"[" * depth + b"]" * depth
    path.write_bytes(path.read_bytes().replace(rb"\"NEST\"", nest).replace(b'"NEST"', nest))

    assert history.sync(save=False).problems == []
    assert history.column("select command from items where command not null order by seq") == ["pytest", "ls"]


def test_a_file_that_decompresses_past_the_limit_is_refused_alone(history, monkeypatch):
    monkeypatch.setattr(limits, "DECOMPRESSED_BYTES", 50_000)
    history.codex.session().prompt("Small")
    history.save()
    large = history.codex.folder / "sessions/rollout-large.jsonl.zst"
    large.write_bytes(zstandard.compress(b"\n" * 60_000))

    (problem,) = history.sync(save=False).problems

    assert problem.path == str(large)
    assert "decompresses past the limit" in problem.reason
    assert history.column("select title from threads") == ["Small"]
