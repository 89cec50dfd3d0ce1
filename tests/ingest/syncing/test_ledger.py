"""What a second sync reads, and what it keeps."""

import os
import shutil
from datetime import UTC, datetime

import pytest
import zstandard

from agent_history_ingest.archive import fingerprint
from agent_history_ingest.syncing import tasks

STATE = "select output_tokens, source_gone from threads"


def test_an_unchanged_file_is_not_opened(history, transcript, monkeypatch):
    history.sync()
    monkeypatch.setattr(fingerprint, "take", lambda *_: pytest.fail("opened"))

    report = history.sync()

    assert (report.units_found, report.units_read, report.bytes_read) == (1, 0, 0)


def test_the_newest_file_is_read_first_and_older_ones_in_the_order_of_their_ids(history, monkeypatch):
    monkeypatch.setattr(tasks, "_FIRST_TASK_BYTES", 1)
    sessions = [history.claude.session() for _ in range(12)]
    for session in sessions:
        session.prompt("Hello")
    history.claude.save()
    for age, session in enumerate(sessions):
        os.utime(session.path, (0, 1_000_000 - age))
    ids = [session.id for session in sessions]

    history.sync(save=False)

    assert history.column("select thread_id from items order by id") == [
        ids[0],
        *sorted(ids[1:8]),
        *sorted(ids[8:]),
    ]


def test_a_grown_file_is_read_from_its_last_turn(history, session):
    session.prompt("Show the log")
    session.run("cat log", "line\n" * 50_000)
    session.reply("Long.")
    session.prompt("Thanks")
    session.reply("Welcome.")
    assert history.sync().bytes_read > 250_000
    session.prompt("Bye")
    session.reply("Bye.")

    assert history.sync().bytes_read < 10_000
    assert history.rows(STATE) == [(60, 0)]


def test_a_rewritten_file_drops_no_spend_even_in_a_full_sync(history, session, transcript):
    session.prompt("More")
    session.reply("More.", output=500)
    shorter = transcript.read_bytes()
    history.sync()
    transcript.write_bytes(shorter)

    for full in (False, True):
        assert history.sync(save=False, full=full).units_read == (2 if full else 1)
        assert history.rows(STATE) == [(520, 0)]


def test_a_rewrite_of_the_same_size_and_time_needs_verify_hashes(history, transcript, found):
    history.sync()
    assert history.sync(verify_hashes=True).units_read == 0
    before = transcript.stat()
    transcript.write_bytes(transcript.read_bytes().replace(b"quantities", b"currencies"))
    os.utime(transcript, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert history.sync(save=False).units_read == 0
    assert history.sync(save=False, verify_hashes=True).units_read == 1
    assert (found("currencies"), found("quantities")) == (["message"], [])


def test_a_deleted_file_stays_marked_gone_until_it_returns(history, transcript, found):
    history.sync()
    transcript.unlink()

    assert history.sync(save=False).units_gone == 1
    history.sync(save=False, full=True)
    assert (history.rows(STATE), found("cart")) == ([(20, 1)], ["prompt"])

    history.sync()
    assert history.rows(STATE) == [(20, 0)]


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
@pytest.mark.parametrize("how", ["archived", "compressed", "in two places"])
def test_a_moved_rollout_is_one_thread(history, agent, session, transcript, found, how):
    history.sync()
    if how == "archived":
        session.archive()
    elif how == "compressed":
        transcript.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(transcript.read_bytes()))
        transcript.unlink()
    else:
        shutil.copy(transcript, agent.folder / "sessions")
    history.sync(save=False)

    assert (history.rows(STATE), found("cart")) == ([(20, 0)], ["prompt"])
    assert history.value("select archived from threads") == (how == "archived")


def test_persisted_output_that_arrives_late_is_taken_in_and_outlives_its_file(history, found):
    session = history.claude.session()
    side = session.path.with_suffix("") / "tool-results/b1.txt"
    session.prompt("Build it")
    notice = f"<persisted-output>\nFull output saved to: {side}\n\nPreview:\nstart\n</persisted-output>"
    session.run("make", notice, details={"persistedOutputPath": str(side)})
    session.prompt("And?")
    session.reply("It failed.")
    history.sync()
    side.parent.mkdir(parents=True)
    side.write_text("start\n" + "compiling\n" * 5_000 + "segfault")

    history.sync()

    assert found("segfault") == ["tool_call"]

    side.unlink()
    for full in (False, True, True):
        history.sync(full=full)
        assert found("segfault") == ["tool_call"]


def test_a_full_sync_keeps_a_deleted_parent_as_the_payer(history, session, transcript):
    fork = session.fork()
    fork.prompt("Another way")
    fork.reply("This way.", output=7)
    history.sync()
    transcript.unlink()

    history.sync(save=False, full=True)

    assert history.rows(f"{STATE} order by lineage_depth") == [(20, 1), (7, 0)]


def test_old_files_are_modelled_unless_window_only_counts_them(history, agent):
    agent.session(at="2020-01-01T10:00:00Z").prompt("Old")
    agent.session(at=datetime.now(UTC)).prompt("New")
    titles = "select title, in_window from threads order by 1"

    history.sync(window_only=True)
    assert history.rows(titles) == [("New", 1)]
    assert history.column("select reason from coverage where not modelled") == ["older than the window"]

    history.sync()
    assert history.rows(titles) == [("New", 1), ("Old", 0)]
