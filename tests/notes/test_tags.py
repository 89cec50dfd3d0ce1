import json

import pytest

from datasette_agent_history.base.history import History as Opened
from datasette_agent_history.sessions.listing import list_sessions


@pytest.fixture
def session(history, said):
    first = said("Feed the walrus", at="2026-01-01T09:00:00Z")
    said("Mind the shop", at="2026-02-01T09:00:00Z")
    history.sync()
    return first


def tags(history, *arguments):
    return {
        (each["subject_kind"], each["key"], each["value"])
        for each in history.json("tags", *arguments)["results"]
    }


def test_every_kind_of_subject_is_tagged_listed_and_untagged(history, session):
    subjects = {
        "thread": session.id[:8],
        "turn": history.value("select min(turn_id) from turns where thread_id = ?", session.id),
        "item": history.value("select min(item_id) from items where thread_id = ?", session.id),
        "source": history.value("select source_id from threads limit 1"),
    }
    for kind, subject in subjects.items():
        history.json("tag", kind, subject, "note=first")
        tag = history.json("tag", kind, subject, "note=a=b")
        assert tag["author"] and tag["changed_at"]

    assert tags(history) == {(kind, "note", "a=b") for kind in subjects}
    assert {kind for kind, _, _ in tags(history, session.id[:8])} == {"thread", "turn", "item"}
    assert tags(history, "--kind", "turn", "--tag", "note=a=b") == {("turn", "note", "a=b")}
    for kind, subject in subjects.items():
        history.json("tag", kind, subject, "note", "--delete")
    assert tags(history) == set()


def test_unknown_subjects_and_bad_tags_are_refused(history, session):
    for kind in ("thread", "turn", "item", "source"):
        result = history.run("tag", kind, "nothing", "pin")
        assert result.exit_code and f"No {kind.replace('thread', 'session')} has" in result.stderr
    for pair in ("k" * 201, "k=" + "v" * 10_001, "=v", "a\x1bb"):
        assert history.run("tag", "thread", session.id, pair).exit_code == 2
    assert not (history.folder / "history-notes.db").exists()
    history.json("tag", "thread", session.id, "k" * 200 + "=" + "v" * 10_000)


def test_removing_a_tag_that_is_not_there_says_so(history, session):
    assert "had no tag 'pni'" in history.run("tag", "thread", session.id, "pni", "--delete").stderr


def test_csv_holds_no_formula(history, session):
    history.json("tag", "thread", session.id, "note==1+1")
    assert ",=1+1" not in history.run("tags", "--csv").stdout


def test_tags_outlive_a_rebuilt_history_and_no_sync_touches_them(history, session, listed):
    item_id = history.value("select min(item_id) from items where thread_id = ?", session.id)
    history.json("tag", "item", item_id, "good")
    notes = (history.folder / "history-notes.db").read_bytes()
    for path in history.folder.glob("history.db*"):
        path.unlink()
    history.sync()

    assert (history.folder / "history-notes.db").read_bytes() == notes
    assert listed("recent", "--tag", "good") == [session.id]
    assert history.value("select count(*) from items where item_id = ?", item_id) == 1


def test_a_title_renames_and_is_searched(history, session, listed):
    history.json("tag", "thread", session.id, "title=Zoo rota")

    assert history.json("show", session.id)["record"]["title"] == "Zoo rota"
    assert history.json("recent")["results"][1]["title"] == "Zoo rota"
    assert listed("search", "rota") == [session.id]


def test_sorting_by_title_uses_the_new_title(history, session):
    history.json("tag", "thread", session.id, "title=Zoo rota")
    with Opened(history.db) as opened:
        results = list_sessions(opened, {}, "title", 50, 1)["results"]
    assert [each["title"] for each in results] == ["Mind the shop", "Zoo rota"]


def test_a_pin_is_marked_and_can_be_asked_for(history, session, listed):
    history.json("tag", "thread", session.id, "pin")

    assert listed("recent", "--tag", "pin") == [session.id]
    assert "★ Feed the walrus" in history.run("recent").stdout
    assert "★ Feed the walrus" in history.run("search", "walrus").stdout


def test_the_tag_filter_of_questions(history, session):
    history.json("tag", "thread", session.id, "outcome=good")

    assert [row["month"] for row in history.ask("cost_by_month", tag="outcome=good")] == ["2026-01"]
    assert history.ask("cost_by_month", tag="outcome=bad") == []


async def test_sql_and_graphql_see_notes_made_after_datasette_started(history, session):
    datasette = await history.serve()

    async def seen():
        parameters = {"sql": "select tags from thread_tags", "_shape": "array"}
        rows = (await datasette.client.get("/history.json", params=parameters, follow_redirects=True)).json()
        query = f'{{ threads_row(thread_id: "{session.id}") {{ tags }} }}'
        answer = (await datasette.client.post("/graphql/history", json={"query": query})).json()
        return [json.loads(row["tags"]) for row in rows], answer["data"]["threads_row"]["tags"]

    assert await seen() == ([], {})
    history.json("tag", "thread", session.id, "pin")
    history.json("tag", "thread", session.id, "outcome=good")
    assert await seen() == ([{"outcome": "good", "pin": ""}], {"outcome": "good", "pin": ""})
