"""What stands between a reader and a store's files is named, and costs nothing else."""

import os
import shutil
from pathlib import Path

import pytest

from agent_history_ingest.readers import reader_for
from ingest.readers.conformance.outcomes import billed_and_said, sync
from ingest.readers.conformance.store import files_of, rewrite, text_files

needs_links = pytest.mark.skipif(os.name != "posix", reason="making a symbolic link takes a privilege")


@needs_links
def test_links_that_loop_are_not_followed_and_nothing_counts_twice(store, first, history, root):
    """Every folder gets a link to itself, one to the root, and one that leads nowhere else."""
    for folder, _, _ in list(os.walk(root)):
        for name, target in (("loop-here", folder), ("loop-up", root), ("loop-self", "loop-self")):
            Path(folder, name).symlink_to(target)
    report = history.sync({store.runtime: root}, workers=0)

    assert [each for each in report.problems if "loop-" not in each.path] == []
    assert billed_and_said(history) == billed_and_said(first.history)
    assert history.column("select path from ingest_ledger where path like '%loop-%'") == []


def loop(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    path.symlink_to(path)


def forbid(path):
    path.chmod(0)
    if os.access(path, os.R_OK):
        pytest.skip("permissions do not bind this user")


@needs_links
@pytest.mark.parametrize("hinder", [loop, forbid])
def test_unreadable_files_and_an_unreadable_root_are_named_and_the_rest_syncs(
    store, first, history, root, hinder
):
    (closed := history.folder / "closed").mkdir()
    hinder(closed)
    twin = shutil.copytree(root, history.folder / "twin" / root.name)
    for path in files_of(twin):
        hinder(path)
    report = history.sync({store.runtime: [closed, twin, root]}, workers=0)

    named = {Path(each.path).relative_to(history.folder).parts[0] for each in report.problems}
    assert named == {"closed", "twin"}
    assert reader_for(store.runtime).watched(closed)
    assert billed_and_said(history) == billed_and_said(first.history)


def test_files_that_are_caught_half_rewritten_are_read_when_they_are_whole(store, first, history, root):
    """Those that are appended to are cut by another test."""
    growing = set(root.glob(store.appended)) if store.appended else set()
    whole = {path: text.encode() for path, text in text_files(root) if path not in growing}
    if not whole:
        pytest.skip("its store has only databases and files that grow")
    for path, content in whole.items():
        rewrite(path, content[: len(content) // 2])
    history.sync({store.runtime: root}, workers=0)
    for path, content in whole.items():
        rewrite(path, content)
    sync(history, store, root)

    assert billed_and_said(history) == billed_and_said(first.history)
