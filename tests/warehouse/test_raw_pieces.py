"""A target may hold the only copy of a transcript, so a push deletes no piece that it cannot account for."""

import shutil

import pytest
import zstandard

from agent_history_ingest.archive.catalogue import Archive
from agent_history_ingest.model.errors import HistoryError
from datasette_agent_history.warehouse.parquet_target import ParquetTarget


@pytest.fixture
def target(tmp_path):
    return tmp_path / "team"


def words_at(target):
    text = b"".join(zstandard.decompress(path.read_bytes()) for path in target.rglob("*.zst")).decode()
    return [word for word in ("apple", "banana", "cherry") if word in text]


def push(machine, target):
    return machine.json("push", target, "--archive")["warnings"]


@pytest.mark.parametrize("is_synced", [False, True])
@pytest.mark.parametrize("loss", ["deleted", "damaged", "everything"])
def test_pieces_stay_while_the_archive_has_losses(laptop, target, plainly, loss, is_synced):
    lost = laptop.say("apple", 1)
    laptop.say("banana", 20)
    laptop.sync()
    push(laptop, target)
    lost.path.unlink()
    laptop.sync(save=False)
    folder = Archive(laptop.db).folder
    (manifest,) = [path for path in folder.glob("sources/*/*.json") if lost.id in path.read_text()]
    if loss == "damaged":
        manifest.write_text("{")
    else:
        manifest.unlink() if loss == "deleted" else shutil.rmtree(folder)
    if is_synced:
        laptop.sync(save=False)

    (warning,) = push(laptop, target)
    assert "status --verify" in warning
    assert words_at(target) == ["apple", "banana"]
    assert plainly(target, "select count(*) from archive_pieces") == [(2,)]


def test_forgotten_pieces_go_once_the_archive_is_mended(laptop, target):
    kept, private = laptop.say("apple", 1), laptop.say("banana", 20)
    laptop.sync()
    push(laptop, target)
    laptop.json("forget", private.id, "--yes")
    (manifest,) = [path for path in Archive(laptop.db).folder.rglob("*.json") if kept.id in path.read_text()]
    manifest.unlink()

    assert "forgotten text" in laptop.run("push", target).stderr
    laptop.sync(save=False)
    assert (push(laptop, target), words_at(target)) == ([], ["apple"])


@pytest.mark.parametrize("is_complete", [True, False])
def test_an_older_snapshot_leaves_another_machines_newer_pieces(laptop, desktop, target, is_complete):
    def fail(*_):
        raise HistoryError("The network is down.")

    desktop.say("apple", 1)
    desktop.sync()
    push(desktop, target)
    laptop.merge(desktop)
    desktop.say("banana", 20)
    desktop.sync()
    with pytest.MonkeyPatch.context() as patch:
        if not is_complete:
            patch.setattr(ParquetTarget, "replace", fail)
        assert desktop.run("push", target, "--archive").exit_code == (not is_complete)

    assert (push(laptop, target), words_at(target)) == ([], ["apple", "banana"])


def test_an_older_snapshot_does_not_bring_back_what_the_other_machine_forgot(laptop, desktop, target):
    desktop.say("apple", 1)
    private = desktop.say("banana", 20)
    desktop.sync()
    laptop.merge(desktop)
    desktop.json("forget", private.id, "--yes")
    desktop.say("cherry", 300)
    desktop.sync()
    push(desktop, target)

    assert (push(laptop, target), words_at(target)) == ([], ["apple", "cherry"])


def test_a_collector_forgets_from_the_pieces_that_it_pushed(laptop, desktop, target):
    desktop.say("apple", 1)
    private = desktop.say("banana", 20)
    desktop.sync()
    laptop.merge(desktop)
    push(laptop, target)
    laptop.json("forget", private.id, "--yes")

    assert (push(laptop, target), words_at(target)) == ([], ["apple"])
