"""`recent`, `show`, `lineage`, `export` and `resume`."""

import json
import shlex
import sys

import pytest


def texts(shown):
    return [message["text"] for message in shown["messages"]]


@pytest.fixture
def long(history):
    session = history.claude.session()
    session.context("Injected rules")
    for number in range(10):
        session.prompt(f"Ask q{number}")
        session.run(f"make t{number}", f"made o{number}")
        session.reply(f"Answer a{number}")
    session.compact(summary="A summary")
    history.sync()
    return session


def test_recent_is_newest_first_with_tokens_and_cost(history):
    for day, output in ((1, 1000), (2, 2000)):
        session = history.claude.session(at=f"2026-03-0{day}T09:00:00Z")
        session.prompt(f"Day {day}")
        session.reply("Done", input=0, output=output)
    history.sync()

    found = history.json("recent")
    assert list(found) == ["results", "uncounted", "warnings"]
    assert [(each["title"], each["output_tokens"], each["usd"]) for each in found["results"]] == [
        ("Day 2", 2000, 0.03),
        ("Day 1", 1000, 0.015),
    ]
    assert "$0.03" in history.run("recent").stdout


def test_show_gives_the_opening_and_the_latest_dialogue(history, long):
    shown = history.json("show", long.id[:8])
    assert list(shown) == ["record", "messages", "truncated", "warnings"]
    assert [text[-2:] for text in texts(shown)] == ["q0", "a6", "q7", "a7", "q8", "a8", "q9", "a9"]
    assert shown["truncated"]
    assert "make t9\nmade o9" in texts(history.json("show", long.id, "--include-tools"))


def test_a_query_centres_and_admits_only_matching_calls(history, long):
    shown = history.json("show", long.id, "--query", "o4")
    assert [text[-2:] for text in texts(shown)] == ["q3", "a3", "q4", "o4", "a4", "q5", "a5", "q6"]
    wider = history.json("show", long.id, "--query", "o4", "--include-tools")
    assert [text[-2:] for text in texts(wider)] == ["o3", "a3", "q4", "o4", "a4", "q5", "o5", "a5"]
    assert "Nothing in this session" in history.run("show", long.id, "--query", "zebra").stderr


def test_long_messages_share_6000_characters_and_keep_the_match(history, said):
    session = said("start " * 3000, "filler " * 3000 + "walrus " + "filler " * 3000)
    short = said("Hello")
    history.sync()

    shown = history.json("show", session.id, "--query", "walrus")
    assert 5900 < sum(map(len, texts(shown))) <= 6000
    assert "walrus" in texts(shown)[1]
    assert shown["truncated"]
    assert not history.json("show", short.id)["truncated"]


def test_show_follows_a_match_into_a_subagent(history, said):
    session = said("Audit it")
    session.subagent("Look around").reply("A walrus.")
    history.sync()

    assert "A walrus." in texts(history.json("show", session.id, "--query", "walrus"))


def test_turns_has_calls_diffs_failures_and_cost(history, said):
    session = said("Fix it")
    session.edit("/work/shop/a.py", "before", "after")
    session.run("pytest", "1 failed", exit_code=1)
    history.sync()

    printed = history.run("show", session.id, "--turns").stdout
    for part in ("Turn 1", "-before", "+after", "pytest", "exit 1", "1 failed", "$"):
        assert part in printed


@pytest.mark.parametrize("command", ["show", "lineage", "export", "resume"])
def test_an_ambiguous_id_lists_its_candidates(history, said, command):
    ids = [said(f"Task {n}", id=f"aaaaaaaa-0000-4000-8000-00000000000{n}").id for n in (1, 2)]
    history.sync()

    result = history.run(command, "aaaa")
    assert result.exit_code == 2
    assert all(each in result.stderr for each in ids)
    assert "No session has" in history.run(command, "ffff").stderr


def test_lineage_gives_each_thread_its_own_cost(history):
    main = history.claude.session()
    main.prompt("Audit it")
    child = main.subagent("Audit the cart", input=0, output=1000)
    child.reply("Fine.", input=0, output=2000)
    history.sync()

    threads = history.json("lineage", child.id)["threads"]
    assert [(each["thread_id"], each["depth"], each["usd"], each["total_usd"]) for each in threads] == [
        (main.id, 0, 0.015, 0.045),
        (child.id, 1, 0.03, 0.03),
    ]
    assert "$0.03  └─ " in history.run("lineage", main.id).stdout


@pytest.mark.parametrize(("depth", "count"), [("prompts", 1), ("dialogue", 2), ("full", 3)])
def test_export_depths(history, long, depth, count):
    for kind in ("markdown", "json"):
        printed = history.run("export", long.id, "--depth", depth, "--format", kind).stdout
        present = [part in printed for part in ("Ask q3", "Answer a3", "made o3")]
        assert present == [True] * count + [False] * (3 - count)
    assert len([turn for turn in json.loads(printed)["turns"] if turn["turn_id"]]) == 10


def test_export_writes_a_file_but_never_over_the_history_or_its_notes(history, long):
    history.json("tag", "thread", long.id, "pin")
    for name, exit_code in (("out.md", 0), ("history.db", 1), ("history-notes.db", 1)):
        assert history.run("export", long.id, "-o", history.folder / name).exit_code == exit_code
    assert (history.folder / "out.md").read_text("utf-8").startswith("# Ask q0")


@pytest.mark.skipif(sys.platform == "win32", reason="PowerShell quotes differently")
def test_resume_is_quoted_and_a_subagent_resumes_its_session(history, said):
    folder = "/work/it's a $(shop); ok"
    claude, codex = said("Hello", cwd=folder), history.codex.session()
    child = claude.subagent("Look")
    child.reply("Seen.")
    codex.prompt("Hi")
    history.sync()

    words = shlex.split(history.run("resume", child.id).stdout)
    assert words == ["cd", folder, "&&", "claude", "--resume", claude.id]
    assert history.run("resume", codex.id).stdout == f"cd /work/shop && codex resume {codex.id}\n"
