"""`restore` puts back what an agent needs to resume a thread."""

import os
import shutil


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_session_comes_back_with_its_subagents_and_alone(history, agent, session):
    session.subagent("Look around").reply("Seen.")
    history.save()
    before = files(agent.folder)
    agent.session().prompt("Something else")
    history.sync()
    shutil.rmtree(agent.folder)

    assert len(history.json("restore", session.id)["written"]) == len(before)
    assert files(agent.folder) == before


def test_a_fork_comes_back_with_the_side_file_that_it_names(history, side_file):
    session = history.claude.session()
    session.prompt("Build it")
    log = side_file(session, "the whole log")
    fork = session.fork()
    history.sync()
    shutil.rmtree(history.claude.folder)

    assert set(history.json("restore", fork.id)["written"]) == {str(fork.path), str(log)}
    assert log.read_text() == "the whole log"


def test_nothing_is_overwritten(history, session, transcript):
    history.sync()
    transcript.write_text("newer")

    found = history.json("restore", session.id)

    assert (found["written"], found["already_there"]) == ([], [str(transcript)])
    assert transcript.read_text() == "newer"


def test_to_writes_elsewhere_even_without_links(history, agent, session, transcript, tmp_path, monkeypatch):
    def link(*_):
        raise PermissionError

    history.sync()
    before = files(agent.folder)
    transcript.unlink()
    monkeypatch.setattr(os, "link", link)
    history.json("restore", session.id, "--to", tmp_path / "out")

    assert (files(tmp_path / "out"), files(agent.folder)) == (before, {})


def test_an_archived_codex_thread_comes_back_where_it_can_be_resumed(history):
    session = history.codex.session()
    session.prompt("Hello")
    history.save()
    before = files(history.codex.folder)
    history.sync()
    session.archive()
    history.sync()
    assert history.json("restore", session.id)["written"] == []
    shutil.rmtree(history.codex.folder)

    history.json("restore", session.id)

    assert files(history.codex.folder) == before


def test_a_codex_fork_comes_back_with_the_file_that_it_points_at(history):
    session = history.codex.session()
    session.prompt("Hello")
    session.reply("Hi.")
    fork = session.fork()
    fork.prompt("More")
    history.sync()
    before = files(history.codex.folder)
    shutil.rmtree(history.codex.folder)

    history.json("restore", fork.id)

    assert files(history.codex.folder) == before


def test_without_an_archive_it_says_why(history, session):
    history.sync(archive=False)

    result = history.run("restore", session.id)

    assert (result.exit_code, "--no-archive" in result.output) == (1, True)


def test_a_damaged_piece_leaves_no_file(history, archive, agent, session, transcript):
    history.sync()
    transcript.unlink()
    next(archive.pieces.files()).write_bytes(b"rot")

    result = history.run("restore", session.id)

    assert (result.exit_code, "does not match its hash" in result.output) == (1, True)
    assert files(agent.folder) == {}
