"""Prompts, tool calls, titles and projects, and what the search index holds of them."""

import subprocess

import pytest


def test_a_queued_prompt_is_shown_once_in_order_and_joins_the_turn(history, agent):
    session = agent.session()
    session.prompt("Run the tests")
    session.run("pytest", None)
    session.queued_prompt("Only the cart ones")
    session.context("<environment_context>Linux</environment_context>")
    session.reply("Will do.")
    history.sync()

    assert history.rows(
        "select kind, coalesce(command, text) from items where kind <> 'context' order by seq"
    ) == [
        ("prompt", "Run the tests"),
        ("tool_call", "pytest"),
        ("prompt", "Only the cart ones"),
        ("message", "Will do."),
    ]
    assert history.rows("select prompts, turn_count from threads") == [(2, 1)]


def test_calls_are_paired_with_their_results(history, agent):
    session = agent.session()
    session.prompt("Fix it")
    session.run("pytest -q", "1 failed", exit_code=3, seconds=2)
    session.write("cart.py", "one\ntwo\n")
    session.mcp("docs", "find", {}, error=True)
    history.sync()

    assert history.rows(
        "select status, duration_ms, mcp_server from items where kind = 'tool_call' order by seq"
    ) == [
        ("failed", 2000, None),
        ("ok", 1000, None),
        ("failed", 1000, "docs"),
    ]
    assert history.value("select exit_code from items where command_program = 'pytest'") == 3
    assert history.rows("select path, lines_added from file_diffs") == [("/work/shop/cart.py", 2)]


def test_the_index_holds_identifier_parts_unaccented_words_and_the_end_of_long_output(history, agent, found):
    session = agent.session()
    session.prompt("Fix parseConfigFile for the café")
    session.run("rg loadUserTable", "noise\n" * 20_000 + "ECONNRESET")
    history.sync()

    assert found("ConfigFile") == found("cafe") == found("pars*") == ["prompt"]
    assert found("UserTable") == found("econnreset") == ["tool_call"]


def test_two_characters_from_the_middle_of_a_chinese_sentence_are_found(history, agent, found):
    agent.session().prompt("请修复数据库连接的问题")
    history.sync()

    assert found('"连 接"') == ["prompt"]


def test_the_title_is_the_first_prompt_until_one_is_given(history, session):
    history.sync()
    assert history.value("select title from sessions") == "Why does the cart test fail?"

    session.title("Basket quantities")
    history.sync()

    assert history.value("select title from sessions") == "Basket quantities"
    assert history.rows("select title from titles_fts('basket OR cart')") == [("Basket quantities",)]


def test_a_persons_title_beats_a_later_generated_one(history):
    session = history.claude.session()
    session.prompt("Hello")
    session.title("Mine", custom=True)
    session.title("Generated")
    history.sync()

    assert history.value("select title from threads") == "Mine"


def test_a_windows_folder_is_one_project_for_both_runtimes_and_its_worktrees(history):
    history.claude.session(cwd=r"C:\work\my-app").prompt("One")
    history.claude.session(cwd=r"C:\work\my-app\.claude\worktrees\fix").prompt("Two")
    history.codex.session(cwd=r"c:\work\my-app").prompt("Three")
    history.sync()

    assert history.column("select project from threads") == ["my-app"] * 3


@pytest.mark.parametrize(
    "origin", ["git@example.com:acme/shop.git", "https://me:hunter2token@example.com/acme/shop"]
)
def test_an_origin_names_the_project_and_its_token_is_not_stored(history, origin):
    history.claude.session().prompt("One")
    session = history.codex.session(origin_url=origin)
    for prompt in ("Two", "Three"):
        session.prompt(prompt)
        session.reply("Done.")
    history.sync()

    assert history.column("select project from threads") == ["acme/shop"] * 2
    assert not any(b"hunter2token" in path.read_bytes() for path in history.folder.glob("history.db*"))


def test_git_is_asked_for_the_repository_of_a_folder_that_exists(history):
    checkout = history.folder / "checkout"
    subprocess.run(["git", "init", "-q", checkout], check=True)
    subprocess.run(
        ["git", "-C", checkout, "remote", "add", "origin", "git@example.com:acme/till.git"], check=True
    )
    history.claude.session(cwd=str(checkout)).prompt("Hello")
    history.sync()

    assert history.value("select repo from threads") == "acme/till"


def test_a_record_with_words_that_gives_no_row_is_named(history):
    session = history.claude.session()
    session.prompt("Hello")
    session.chained("attachment", attachment={"type": "hologram", "body": {"text": "Words in a new place"}})
    session.chained("attachment", attachment={"type": "counter", "seen": 3})
    session.chained("progress", data={"type": "bash_progress", "output": "so far"})
    history.sync()

    found = history.ask("unaccounted_records")
    assert [(row["record_type"], row["records"]) for row in found] == [("attachment/hologram", 1)]
    assert "progress/bash_progress: the live status" in history.value("select ignored_records from coverage")
