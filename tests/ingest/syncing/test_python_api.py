from datetime import UTC, datetime

import pytest

import agent_history_ingest as api


def kinds(session):
    return [event.kind for event in session.events if event.role != "system"]


@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_a_timeline_means_the_same_for_every_runtime(history, runtime):
    thread = getattr(history, runtime).session()
    thread.prompt("Run the tests")
    thread.run("pytest", "1 failed", exit_code=1)
    thread.reply("One test fails.")
    history.save()

    (session,) = api.load_sessions(sources={runtime: history.folder / runtime})

    assert [kind for kind in kinds(session) if kind != "token_usage"] == [
        "message",
        "tool_call",
        "tool_result",
        "message",
    ]
    result = next(event for event in session.events if event.kind == "tool_result")
    assert result.status == "failed"
    assert "1 failed" in result.text
    usages = [event.usage for event in session.events if event.usage]
    assert len(usages) == 2
    assert (
        session.usage.input_tokens == sum(usage.input_tokens for usage in usages) == thread.billed.full_input
    )
    (path,) = (history.folder / runtime).rglob("*.jsonl")
    assert api.parse_session_file(path).events == session.events


def test_since_selects_threads_but_copies_stay_with_their_producer(history, home):
    parent = history.claude.session(at="2026-03-01T10:00:00Z")
    parent.prompt("First")
    parent.reply("Done")
    parent.wait(30 * 86400)
    fork = parent.fork()
    fork.prompt("Second")
    fork.reply("Done again")
    history.save()

    (session,) = api.load_sessions(datetime(2026, 3, 15, tzinfo=UTC), {"claude": history.folder / "claude"})

    assert (session.thread_id, session.relation) == (fork.id, "fork")
    assert [event.text for event in session.events if event.role == "user"] == ["Second"]
    assert list(home.iterdir()) == []


def test_what_is_no_transcript_is_refused_by_name(tmp_path):
    (tmp_path / "notes.txt").write_text("shopping list")
    with pytest.raises(api.BadInputError, match=r"notes\.txt is not a transcript"):
        api.parse_session_file(tmp_path / "notes.txt")
    with pytest.raises(api.BadInputError, match=r"Cannot read .*missing"):
        api.parse_session_file(tmp_path / "missing")
    with pytest.raises(api.HistoryError, match="nowhere"):
        api.load_sessions(sources={"claude": tmp_path / "nowhere"})
