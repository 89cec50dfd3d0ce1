"""What a copy holds, where it goes, and that it serves."""

import sqlite3
from contextlib import closing

import pytest
import yaml

from agent_history_ingest.machine.config import LEVELS
from invented import survivors
from support import History, serve

USAGE = "count(*), sum(input_tokens), sum(cached_input_tokens), sum(output_tokens), round(sum(usd), 6)"
SCHEMA = "select type, name, sql from sqlite_master where name not like 'sqlite%' order by 1, 2"


@pytest.fixture(scope="module")
def published(demo, tmp_path_factory):
    copy = History(tmp_path_factory.mktemp("published"))
    demo.json("publish", copy.folder)
    return copy


def assert_healthy(copy):
    assert [each["name"] for each in copy.json("check")["results"] if not each["ok"]] == []
    assert copy.rows("pragma integrity_check") == [("ok",)]


def test_a_column_without_a_policy_is_not_published(history, publish, said):
    said("Hello")
    history.sync()
    history.rows("alter table threads add column aside text default 'zeppelin'")

    assert survivors(publish(history, "--level", "full").folder, ["zeppelin"]) == []


@pytest.mark.parametrize("level", LEVELS)
def test_what_each_level_keeps(history, publish, level):
    session = history.claude.session(cwd="/folderword/shop", branch="branchword")
    session.prompt("promptword")
    session.title("titleword")
    session.context("contextword")
    session.run("make commandword", "outputword")
    session.write("pathword.py", "diffword")
    session.mcp("docs", "find", {"other": "inputword"})
    session.api_error(message="errorword", retried=True)
    session.reply("replyword", thinking="reasoningword")
    history.sync()
    dialogue = ["folderword", "branchword", "promptword", "titleword", "commandword", "pathword", "replyword"]
    words = [*dialogue, "contextword", "outputword", "diffword", "inputword", "errorword", "reasoningword"]

    copy = publish(history, "--level", level)

    assert survivors(copy.folder, words) == {"facts": [], "dialogue": dialogue, "full": words}[level]
    assert copy.rows("select project, command_program from threads, items where action = 'run'") == [
        ("shop", "make")
    ]
    assert len(copy.json("search", "replyword")["results"]) == (level != "facts")
    assert len(copy.json("search", "outputword")["results"]) == (level == "full")
    assert copy.rows(SCHEMA) == history.rows(SCHEMA)
    assert_healthy(copy)


def test_a_whole_copy_has_the_originals_totals(demo, published):
    totals = (
        f"select thread_id, prompts, tool_calls, tool_errors, active_ms, {USAGE[10:]} from threads group by 1"
    )

    assert published.rows(totals) == demo.rows(totals)
    assert published.value("select count(*) from sessions") == demo.value("select count(*) from sessions")
    assert_healthy(published)


@pytest.mark.parametrize("choice", ["since", "until", "project", "session"])
def test_a_selection_has_the_originals_totals(demo, publish, choice):
    times = demo.column("select distinct substr(ts, 1, 13) || ':00' from usage_events order by 1")
    busiest = "select {} from threads group by 1 order by count(*) desc limit 1"
    value, where = {
        "since": (times[len(times) // 2], "ts >= ?"),
        "until": (times[len(times) // 2], "ts < ?"),
        "project": (demo.value(busiest.format("project")), "project = ?"),
        "session": (demo.value(busiest.format("lineage_id")), "lineage_id = ?"),
    }[choice]
    usage = "(select u.*, t.project, t.lineage_id from usage_events as u join threads as t using (thread_id))"

    copy = publish(demo, f"--{choice}", value, "--level", "facts")

    expected = demo.rows(f"select {USAGE} from {usage} where {where}", value)
    assert copy.rows(f"select {USAGE} from usage_events") == expected
    assert copy.value("select sum(output_tokens) from sessions") == expected[0][3]
    assert_healthy(copy)


def test_a_period_leaves_out_what_was_said_outside_it_in_the_title_too(history, publish, said):
    session = said("earlyword", at="2026-12-01T10:00:00Z")
    session.wait(3 * 86400)
    session.prompt("lateword")
    session.reply("Done.")
    history.sync()

    copy = publish(history, "--since", "2026-12-03")

    assert survivors(copy.folder, ["earlyword", "lateword"]) == ["lateword"]
    assert_healthy(copy)


def test_a_fork_does_not_bring_the_words_of_a_parent_that_was_not_chosen(history, publish, said):
    fork = said("parentword").fork()
    fork.prompt("forkword")
    fork.reply("Done.")
    history.sync()
    history.run("tag", "thread", fork.id, "show")

    copy = publish(history, "--tag", "show", "--level", "full")

    assert copy.column("select thread_id from threads") == [fork.id]
    assert survivors(copy.folder, ["parentword", "forkword"]) == ["forkword"]
    assert_healthy(copy)


def test_tags_choose_and_travel_only_when_named(history, publish, said):
    shown, hidden, _ = said("One"), said("Two"), said("Three")
    history.sync()
    for session, tag in ((shown, "show=ask mira@corp.example"), (shown, "mood=grumpy"), (hidden, "hush")):
        assert history.run("tag", "thread", session.id, tag).exit_code == 0
    words = ["grumpy", "hush", "mira@"]

    chosen = publish(history, "--tag", "show")
    assert chosen.column("select title from threads") == ["One"]
    assert "ask [REDACTED:email-1]" in chosen.run("tags", "--json").output
    assert survivors(chosen.folder, words) == []
    assert_healthy(chosen)

    rest = publish(history, "--exclude-tag", "hush")
    assert rest.column("select title from threads order by 1") == ["One", "Three"]
    assert "history-notes.db" not in rest.report["files"]
    assert survivors(publish(history, "--with-tag", "mood").folder, words) == ["grumpy"]


@pytest.mark.parametrize("option", ["--project", "--session", "--tag", "--exclude-tag", "--since"])
def test_a_mistyped_selection_publishes_nothing(history, said, option):
    said("Hello")
    history.sync()

    assert history.run("publish", history.folder / "out", option, "mistyped").exit_code in (1, 2)
    assert not (history.folder / "out").exists()


def test_anonymized_names_are_gone_and_stay_the_same_later(history, publish):
    origin = "git@github.com:megacorp/moonshot.git"
    session = history.codex.session(cwd="/work/lunar", branch="feat/rocketry", origin_url=origin)
    session.prompt("Push Moonshot to feat/rocketry")
    session.mcp("payrolldb", "find", {})
    session.pull_request(repository="megacorp/moonshot")
    session.reply("Done.")
    history.sync()
    names = ["megacorp", "moonshot", "lunar", "rocketry", "payrolldb"]

    for level in LEVELS:
        assert survivors(publish(history, "--anonymize", "--level", level).folder, names) == []
    history.codex.session(cwd="/work/aardvark", at="2026-12-20T10:00:00Z").prompt("Later")
    history.sync()
    assert publish(history, "--anonymize").rows("select project, title from threads order by started_at") == [
        ("project-1", "Push project-1 to branch-1"),
        ("project-2", "Later"),
    ]


def test_a_branch_that_a_session_only_passed_through_is_anonymized(history, publish):
    session = history.claude.session(branch="main")
    for branch in ("main", "feat/rocketry", "main"):
        session.branch = branch
        session.prompt("Is feat/rocketry ready?")
        for _ in range(7):
            session.run("make")
    history.sync()

    for level in LEVELS:
        copy = publish(history, "--anonymize", "--level", level)
        assert survivors(copy.folder, ["rocketry"]) == []
    assert copy.rows("select title from threads") == [("Is branch-2 ready?",)]
    assert copy.rows("select sum(responses) from step_totals where git_branch = 'branch-2'") == [(7,)]


def test_only_an_earlier_publication_is_replaced_and_the_original_never_changes(history, publish, said):
    said("Hello")
    history.sync()
    before = history.db.read_bytes()
    publish(history)
    copy = publish(history, "--level", "facts")
    (copy.folder / "mine.txt").write_text("Keep me")

    for out in (copy.folder, copy.folder / "mine.txt", history.folder, history.db):
        result = history.run("publish", out)
        assert result.exit_code == 2
        assert "Name a new folder" in result.output
    assert (copy.folder / "mine.txt").read_text() == "Keep me"
    assert history.db.read_bytes() == before
    assert "itself a published copy" in copy.run("publish", history.folder / "again").output


async def test_the_copy_serves_every_page_on_any_host_and_takes_no_writes(published):
    datasette = await serve(
        published.db, metadata=yaml.safe_load((published.folder / "metadata.yaml").read_text())
    )
    thread = published.value("select min(lineage_id) from threads")
    ours = [
        "",
        "sessions",
        "search?q=test",
        f"session/{thread}",
        f"lineage/{thread}",
        "questions",
        "health",
        "tags",
    ]
    pages = [*(f"/-/history/history/{page}" for page in ours), "/history/threads", "/history/cost_by_project"]

    for page in pages:
        assert (await datasette.client.get(page, headers={"host": "show.example.com"})).status_code == 200, (
            page
        )
    tag = {"subject_kind": "thread", "subject_id": thread, "key": "a", "value": ""}
    assert (await datasette.client.post("/-/history/history/tags", json=tag)).status_code == 403


def test_every_question_in_the_metadata_runs_in_plain_sqlite(published):
    class Blank(dict):
        def __missing__(self, name):
            return ""

    described = yaml.safe_load((published.folder / "metadata.yaml").read_text())["databases"]["history"]
    with closing(sqlite3.connect(f"{published.db.as_uri()}?immutable=1", uri=True)) as db:
        answers = {
            name: db.execute(each["sql"], Blank()).fetchall() for name, each in described["queries"].items()
        }

    assert len(answers["cost_by_project"]) == len(published.ask("cost_by_project")) > 0
    assert described["tables"]["threads"]["description"]
    assert "at 1,000 rows, unless" in described["queries"]["cost_by_day"]["description"]
    assert "-m metadata.yaml --setting max_returned_rows" in (published.folder / "README.md").read_text()
