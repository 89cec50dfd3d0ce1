"""The archive holds enough to rebuild the history, and no more."""

import shutil

import pytest

from agent_history_ingest.readers import reader_for
from recordings import departures
from snapshots import differences, snapshot
from support import SHARED, needs_shared

PROMPTS = "select text from items where kind = 'prompt' order by ts"
PRESENCE = ("source_gone", "state", "problem", "size")


def versions(archive):
    (manifest,) = archive.manifests(*archive.source_ids(), [])
    return manifest.versions


@needs_shared
@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_a_recording_is_rebuilt_from_the_archive_alone(history, rebuild, failed_checks, runtime):
    recording = SHARED / "recordings" / runtime
    shutil.copytree(recording / "home", history.folder / runtime)
    history.sync(save=False)
    before = snapshot(history.db, PRESENCE)

    assert rebuild().problems == []

    assert differences(before, snapshot(history.db, PRESENCE)) == []
    assert departures(history, recording / "expected.json") == []
    assert history.column("select distinct source_gone from threads") == [1]
    assert failed_checks() is None


def test_a_file_that_grows_gains_a_piece(history, archive, session, transcript):
    history.sync()
    session.prompt("Fix it")
    history.sync()

    (version,) = versions(archive)
    assert len(version.pieces) == 2
    assert b"".join(archive.pieces.contents(version.pieces)) == transcript.read_bytes()


def test_a_rewritten_file_keeps_its_earlier_spend(history, archive, rebuild, transcript):
    history.sync()
    transcript.write_bytes(transcript.read_bytes().splitlines(keepends=True)[0])
    history.sync(save=False)
    assert len(versions(archive)) == 2

    history.sync(save=False, full=True)
    assert history.value("select output_tokens from sessions") == 20
    rebuild()
    assert history.value("select output_tokens from sessions") == 20


def test_a_side_file_is_read_again_in_a_rebuild(history, rebuild, side_file):
    session = history.claude.session()
    session.prompt("Build it")
    side_file(session, "the whole log")
    history.sync()
    rebuild()

    assert history.value("select output from item_blobs") == "the whole log"


def test_only_selected_fields_of_a_database_are_kept(history, rebuild, catalogue, traces):
    session = history.codex.session()
    session.prompt("Hello")
    catalogue((session.id, "Renamed", "Hello"))
    history.sync()

    assert traces("unselected") == traces("credential") == set()
    rebuild()
    assert history.value("select title from threads") == "Renamed"


def test_a_newer_reader_reads_deleted_files_again(history, agent, transcript, monkeypatch):
    history.sync()
    transcript.unlink()
    history.sync(save=False)
    history.rows("update responses set output_tokens = 999")
    reader = type(reader_for(agent.folder.name))
    monkeypatch.setattr(reader, "version", reader.version + 1)

    assert history.sync(save=False).units_read == 1
    assert history.rows("select output_tokens, source_gone from threads") == [(20, 1)]
    assert history.sync(save=False).units_read == 0


def test_the_archive_catches_up_once_it_is_on(history, archive, agent, session, transcript, rebuild):
    assert history.run("sync", f"--{agent.folder.name}", agent.folder, "--no-archive").exit_code == 0
    assert not archive.folder.exists()
    history.sync(save=False)
    session.prompt("Fix it")
    history.sync(archive=False)
    history.sync(save=False)

    assert len(versions(archive)) == 1
    rebuild()
    assert history.column(PROMPTS) == ["Why does the cart test fail?", "Fix it"]


def test_a_deleted_archive_is_made_again(history, archive, transcript):
    history.sync()
    shutil.rmtree(archive.folder)
    history.sync(save=False)

    assert archive.verify() == (1, [])


def test_a_full_sync_of_one_source_leaves_the_other_present(history, failed_checks):
    for agent in (history.claude, history.codex):
        agent.session().prompt("Hello")
    history.sync()
    history.sync({"claude": history.claude.folder}, full=True)

    assert history.column("select source_gone from threads") == [0, 0]
    assert failed_checks() is None


def test_the_archive_is_private_and_describes_itself(history, archive, catalogue, transcript):
    catalogue(("some-thread", "Renamed", "Hello"))
    history.sync()

    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in archive.folder.rglob("*")}
    assert modes == {(True, 0o700), (False, 0o600)}
    assert "zstd" in (archive.folder / "README.md").read_text()
    found = history.json("status", "--verify")["archive"]
    assert (found["bytes"] > 0, found["pieces_checked"], found["problems"]) == (True, 2, [])


@pytest.mark.parametrize("pattern", ["pieces/*/*", "sources/*/[0-9a-f]*.json", "sources/*/source.json"])
def test_damage_is_named_and_repaired_from_the_file(history, archive, transcript, pattern):
    history.sync()
    (damaged,) = archive.folder.glob(pattern)
    damaged.write_bytes(b"")

    result = history.run("status", "--verify")
    assert (result.exit_code, damaged.name in result.output) == (1, True)
    history.sync(save=False, full=True)
    assert archive.verify() == (1, [])


def test_a_damaged_piece_of_a_deleted_file_costs_no_stored_row(history, archive, transcript):
    history.sync()
    transcript.unlink()
    next(archive.pieces.files()).write_bytes(b"rot")

    (problem,) = history.sync(save=False, full=True).problems

    assert "does not match its hash" in problem.reason
    assert history.value("select output_tokens from sessions") == 20
