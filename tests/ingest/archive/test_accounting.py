"""A file that the archive has lost is noticed, and costs no other file anything."""

import os
import shutil
from pathlib import Path

import pytest

from agent_history_ingest.archive.catalogue import name_of
from agent_history_ingest.store.writer import Writer

PROMPTS = "select text from items where kind = 'prompt' order by text"
HARM = {
    "deleted": Path.unlink,
    "cut": lambda path: path.write_bytes(path.read_bytes()[:40]),
    "renamed inside": lambda path: path.write_bytes(path.read_bytes().replace(b"projects/", b"projectz/")),
    "versions misspelt": lambda path: path.write_bytes(path.read_bytes().replace(b"versions", b"versionr")),
    "pieces misspelt": lambda path: path.write_bytes(path.read_bytes().replace(b"pieces", b"piecer")),
}


@pytest.fixture
def pair(history, archive):
    """Two synced sessions, each with its `manifest`."""
    sessions = [history.claude.session(), history.claude.session()]
    for session, word in zip(sessions, ("zqxkept", "zqxsecret"), strict=True):
        session.prompt(word)
        session.reply("Done.")
    history.sync()
    for session in sessions:
        name = name_of(session.path.relative_to(history.claude.folder).as_posix())
        (session.manifest,) = archive.folder.glob(f"sources/*/{name}.json")
    return sessions


def warned(history, **options):
    return [each for each in history.sync(save=False, **options).warnings if "Found nothing" not in each]


def verified(history):
    return history.run("status", "--verify").exit_code == 0


@pytest.mark.parametrize("harm", HARM)
def test_forgetting_leaves_the_pieces_of_a_lost_manifest(history, pair, traces, harm):
    kept, secret = pair
    transcript, manifest = kept.path.read_bytes(), kept.manifest.read_bytes()
    kept.path.unlink()
    HARM[harm](kept.manifest)

    assert "were kept (1)" in history.json("forget", secret.id, "--yes")["warnings"][0]
    history.sync(save=False, full=True)

    assert (traces("zqxsecret"), verified(history), history.column(PROMPTS)) == (set(), False, ["zqxkept"])
    kept.manifest.write_bytes(manifest)
    assert warned(history) == []
    history.json("restore", kept.id)
    assert (kept.path.read_bytes(), verified(history)) == (transcript, True)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_an_older_manifest_costs_no_later_piece(history, pair, traces, is_deleted):
    kept, secret = pair
    backup = kept.manifest.read_bytes()
    kept.prompt("zqxlater")
    history.sync()
    if is_deleted:
        kept.path.unlink()
        history.sync(save=False)
    kept.manifest.write_bytes(backup)
    assert not verified(history)

    history.json("forget", secret.id, "--yes")
    history.sync(save=False)

    assert ("pieces" in traces("zqxlater"), traces("zqxsecret"), verified(history)) == (
        True,
        set(),
        not is_deleted,
    )
    assert history.json("restore", kept.id, "--to", history.folder / "out")["written"]


@pytest.mark.parametrize("is_deleted", [False, True])
def test_pieces_stay_when_their_manifest_and_the_database_are_both_lost(history, pair, traces, is_deleted):
    kept, secret = pair
    for path in [kept.manifest, *history.folder.glob("history.db*"), *[kept.path] * is_deleted]:
        path.unlink()

    assert bool(warned(history, full=True)) == is_deleted
    history.json("forget", secret.id, "--yes")

    assert ("pieces" in traces("zqxkept"), traces("zqxsecret"), verified(history)) == (
        True,
        set(),
        not is_deleted,
    )


def test_a_piece_is_left_when_its_name_in_the_manifest_has_a_wrong_digit(history, archive, pair, traces):
    kept, secret = pair
    (name,) = next(
        each.pieces for each in archive.manifests(*archive.source_ids(), []) if kept.id in each.path
    )
    kept.manifest.write_text(kept.manifest.read_text().replace(name, name[::-1]))

    history.json("forget", secret.id, "--yes")

    assert (archive.pieces.is_sound(name), traces("zqxsecret")) == (True, set())


@pytest.mark.parametrize("lost", ["manifest", "source.json", "folder"])
def test_what_was_deleted_is_noticed_and_archived_again(history, pair, rebuild, lost):
    manifest = pair[0].manifest
    if lost == "folder":
        shutil.rmtree(manifest.parent)
    else:
        (manifest if lost == "manifest" else manifest.with_name(lost)).unlink()
    assert not verified(history)

    assert warned(history)
    assert (warned(history), verified(history)) == ([], True)
    rebuild()
    assert history.column(PROMPTS) == ["zqxkept", "zqxsecret"]


def test_a_source_is_described_again_after_its_folder_has_gone(history, archive, pair, rebuild):
    shutil.rmtree(history.claude.folder)
    pair[0].manifest.with_name("source.json").unlink()
    history.sync({})
    rebuild()

    assert history.column(PROMPTS) == ["zqxkept", "zqxsecret"]


def test_what_cannot_be_archived_again_is_named_until_it_is_given_up(history, pair):
    kept, _ = pair
    kept.manifest.unlink()
    kept.path.unlink()
    history.sync(save=False)

    for warnings in (warned(history, full=True), history.json("status")["warnings"]):
        assert any(f"{kept.path}, which the agent has deleted" in each for each in warnings)
    assert (verified(history), history.column(PROMPTS)) == (False, ["zqxkept", "zqxsecret"])
    kept.manifest.with_suffix(".damaged").unlink()
    assert (warned(history), verified(history)) == ([], True)


def test_a_missing_archive_says_what_went_with_it(history, archive, pair):
    pair[0].path.unlink()
    history.sync(save=False)
    shutil.rmtree(archive.folder)
    assert not verified(history)

    (warning,) = warned(history)

    assert "deleted 1 of its 2 files" in warning


def test_a_unit_of_which_nothing_is_kept_is_no_loss(history, archive, catalogue):
    catalogue()
    history.sync()
    assert history.sync(save=False).units_read == 0
    (manifest,) = archive.manifest_paths(*archive.source_ids())
    manifest.unlink()  # As release 0.1.0 left it.

    assert (verified(history), warned(history)) == (True, [])


@pytest.mark.parametrize("lost", ["manifest", "source.json"])
@pytest.mark.parametrize("noticed", [False, True])
def test_a_forgotten_session_goes_although_its_record_was_lost(history, pair, traces, lost, noticed):
    _, secret = pair
    secret.path.unlink()
    (secret.manifest if lost == "manifest" else secret.manifest.with_name(lost)).unlink()
    if noticed:
        history.sync(save=False)

    assert history.json("forget", secret.id, "--yes")["forgotten"]
    assert (traces("zqxsecret"), "pieces" in traces("zqxkept")) == (set(), True)


@pytest.mark.parametrize("way_out", ["archived again", "given up"])
def test_forget_fails_while_it_cannot_tell_whose_pieces_are_whose(history, pair, traces, way_out):
    kept, secret = pair
    for session in pair:
        session.manifest.unlink()

    result = history.run("forget", secret.id, "--yes")

    assert (result.exit_code, "may still be in the archive" in result.stderr) == (1, True)
    assert traces("zqxsecret") & traces("zqxkept") >= {"pieces"}
    if way_out == "given up":
        kept.path.unlink()
        kept.manifest.with_suffix(".damaged").unlink()
    assert (warned(history), traces("zqxsecret")) == ([], set())


def test_a_fork_whose_archive_was_damaged_is_archived_again(history, archive, session, rebuild, traces):
    fork = session.fork()
    fork.prompt("zqxkept")
    history.sync()
    for path in archive.pieces.files():
        path.write_bytes(b"rot")
    history.json("forget", session.id, "--yes")

    history.sync(save=False, full=True)
    rebuild()

    assert history.column(PROMPTS) == ["zqxkept"]


def test_a_lost_side_file_costs_no_stored_output(history, archive, side_file):
    session = history.claude.session()
    session.prompt("Build it")
    log = side_file(session, "the whole log " * 300)
    history.sync()
    shutil.rmtree(history.claude.folder / "projects")
    archive.manifest_path(*archive.source_ids(), log.relative_to(history.claude.folder).as_posix()).unlink()

    history.sync(save=False, full=True)

    assert history.value("select output from item_blobs") == "the whole log " * 300


@pytest.mark.parametrize("grown", [False, True])
def test_the_archive_is_on_the_disk_before_the_ledger_counts_it(
    history, archive, session, monkeypatch, grown
):
    flushed, unflushed, fsync, write = set(), [], os.fsync, Writer.write

    def note(descriptor):
        status = os.fstat(descriptor)
        flushed.add((status.st_ino, status.st_mtime_ns))
        fsync(descriptor)

    def look(writer, more_follows):
        paths = [archive.folder, *archive.folder.rglob("*")]
        unflushed.append(
            [each for each in paths if (each.stat().st_ino, each.stat().st_mtime_ns) not in flushed]
        )
        write(writer, more_follows)

    monkeypatch.setattr(os, "fsync", note)
    monkeypatch.setattr(Writer, "write", look)
    history.sync()
    if grown:
        session.prompt("Go on")
        history.sync()

    assert unflushed == [[]] * (1 + grown)


def test_a_piece_that_a_power_cut_tore_is_not_counted(history, archive, transcript, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Writer, "write", lambda *_, **__: 1 / 0)
        history.sync()
    next(archive.pieces.files()).write_bytes(b"")

    history.sync(save=False)

    assert verified(history)
