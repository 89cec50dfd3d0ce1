"""What every reader is held to: finding its store, understanding it, and whatever may befall its files."""

import json
import os
import random
import re
import shutil
import sys
from fnmatch import fnmatchcase
from itertools import pairwise
from urllib.parse import quote

import pytest

import reader_checks as checks
from agent_history_ingest.readers import Folder, built_in_readers, reader_for
from ingest.readers.conformance.outcomes import (
    A_PROMPT,
    RECORDED_FOLDER,
    SAID,
    THREADS,
    billed_and_said,
    found,
    prompt_in,
    rows_of,
    sync,
)
from ingest.readers.conformance.store import files_of, replace_everywhere, rewrite, substitute, text_files
from ingest.readers.conformance.stores import STORES, WITHOUT_A_STORE
from reader_checks import MARKER, MARKUP
from recordings import departures
from snapshots import differences, snapshot
from support import History

SEEDS = range(int(os.environ.get("GROWTH_SEEDS", "1")))
ON_WINDOWS = r"C:\work\my-app"
PUNCTUATED = ("C++", "don't", "--force", "a_b.py", "foo:bar", "AND")
LINKS = "[go](javascript:alert(1)) ![seen](https://example.com/seen.png)"


def test_every_built_in_reader_has_an_entry():
    assert {store.runtime for store in STORES} == built_in_readers().keys() - WITHOUT_A_STORE


def test_it_is_found_on_each_system_and_under_each_variable(store, first, root, home, monkeypatch):
    reader = reader_for(store.runtime)

    def finds_something():
        return any(
            any(reader.discover(Folder(place))) for place in reader.standard_places() if place.exists()
        )

    assert not finds_something()
    assert {*store.variables, *store.below} >= set(reader.place_variables)
    for name, value in store.variables.items():
        with monkeypatch.context() as patch:
            patch.setenv(name, os.path.normpath(root / value))
            assert finds_something(), name
    for name, path in store.below.items():
        shutil.copytree(root, root.parent / name / path)
        with monkeypatch.context() as patch:
            patch.setenv(name, str(root.parent / name))
            assert finds_something(), name
    for system in store.systems if store.place else ():
        (place := store.root_in(home, system)).parent.mkdir(parents=True, exist_ok=True)
        root = root.rename(place)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", system)
            assert finds_something(), system


def test_watch_hears_of_each_growing_file(store, first):
    globs = reader_for(store.runtime).watched(first.root)
    patterns = [os.path.normpath(each) for each in globs] + [each.removesuffix("/**") for each in globs]
    for path in first.root.glob(store.appended) if store.appended else ():
        folder = path.parent.relative_to(first.root).as_posix()
        assert any(fnmatchcase(folder, pattern) for pattern in patterns), folder


def test_all_is_understood_and_priced(store, first):
    report, history = first.report, first.history
    assert (report.problems, report.bad_lines, report.unknown_types) == ([], 0, {})
    assert history.rows(A_PROMPT)
    unpriced = "select distinct model from usage_events where model <> '' and usd is null order by 1"
    assert history.column(unpriced) == sorted(store.unpriced)
    checks.assert_checks_pass(history)


def test_a_recording_has_its_true_bill_and_its_words_are_found(store, first):
    if not store.expected_file:
        pytest.skip("the agent was not recorded")
    history = first.history
    expected, folder = history.folder / "expected.json", json.dumps(f"{store.root_in(history.folder)}@")[:-1]
    expected.write_text(
        store.expected_file.read_text("utf-8").replace(f'"{RECORDED_FOLDER}@', folder), "utf-8"
    )
    assert departures(history, expected) == []
    prompts = """
        select text from items
        where thread_id = ? and kind = 'prompt' and form is not 'shell' and origin <> 'copied-context' order by seq
    """
    for thread in json.loads(expected.read_bytes()).get("threads", []):
        if "dialogue_words" in thread:
            assert history.column(prompts, thread["id"]) == thread["prompts"]
            for word in thread["dialogue_words"] + thread["tool_output_words"]:
                assert found(history, word, "--session", thread["id"]), word


def test_a_session_is_resumed_with_its_agents_command(store, first):
    if store.resumes:
        thread_id = first.history.rows(A_PROMPT)[0][0]
        assert (
            first.history.json("resume", thread_id)["argv"] == store.resumes.replace("ID", thread_id).split()
        )


def test_no_credential_is_opened_or_kept(first):
    assert [path for path in first.credentials if path.stat().st_atime] == []
    checks.assert_marker_is_nowhere(first.history)


@pytest.mark.parametrize("seed", SEEDS)
def test_files_that_are_synced_as_they_grow_end_like_one_sync(store, first, history, root, seed):
    if not store.appended:
        pytest.skip("the agent appends to no file")
    chance = random.Random(seed)
    whole = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in sorted(root.glob(store.appended))}
    cuts = {path: sorted(chance.choices(range(len(each) + 1), k=2)) for path, (each, _) in whole.items()}
    for step in range(3):
        for path, (content, mtime_ns) in whole.items():
            path.write_bytes(content[: [*cuts[path], None][step]])
            os.utime(path, ns=(mtime_ns, mtime_ns))
        assert sync(history, store, root).bad_lines == 0

    assert differences(first.rows, rows_of(history)) == []
    assert sync(history, store, root).units_read == 0


def test_a_resaved_store_gives_the_same_rows_and_so_does_its_archive(store, first, history, root):
    for number, (path, text) in enumerate(text_files(root)):
        # A tool's output is kept in a file as it was printed.
        if path.suffix != ".txt":
            encoding = "utf-16" if number % 3 == 2 else "utf-8-sig"
            rewrite(path, text.replace("\r\n", "\n").replace("\n", "\r\n").encode(encoding))
    assert sync(history, store, root).bad_lines == 0
    assert differences(first.rows, rows_of(history)) == []

    shutil.rmtree(root)
    for path in history.folder.glob("history.db*"):
        path.unlink()
    assert history.sync({}, full=True, workers=0).problems == []
    assert differences(first.rows, rows_of(history)) == []


def test_an_unknown_record_is_counted_and_a_damaged_one_or_a_missing_folder_costs_only_itself(
    store, first, history, root
):
    """Where any line of a file is some text, no record can be unknown or damaged."""
    odd = int(bool(store.unknown))
    if odd:
        store.add_odd_records(root)
    missing = history.folder / "missing"
    report = history.sync({store.runtime: [missing, root]}, workers=0)

    assert [("hologram" in name, count) for name, count in report.unknown_types.items()] == [(True, 1)] * odd
    assert (report.bad_lines, [problem.path for problem in report.problems]) == (odd, [str(missing)])
    assert billed_and_said(history) == billed_and_said(first.history)


def test_a_store_in_two_places_counts_once_and_stays_when_it_is_deleted(store, first, history, root):
    twin = shutil.copytree(root, history.folder / "twin" / root.name)
    sync(history, store, [root, twin])
    for path in files_of(root) + files_of(twin):
        path.unlink()
    sync(history, store, [root, twin])

    assert billed_and_said(history) == billed_and_said(first.history)
    assert history.column("select distinct source_gone from threads") == [1]


async def test_a_new_model_is_unpriced_and_odd_text_is_found_shown_as_text_and_forgotten(
    store, first, history, root
):
    thread_id, words = prompt_in(first, store, root)
    odd = ("\u2028 この設定を読む café parseHeronFile", *PUNCTUATED, MARKUP, LINKS)
    replace_everywhere(root, words, " ".join([words, *odd]))
    for model in first.history.column(
        "select model from usage_events where usd is not null order by 1 limit 1"
    ):
        replace_everywhere(root, f'"{model}"', '"brand-new"')
    sync(history, store, root)

    assert history.rows("select usd from usage_events where model = 'brand-new' and usd is not null") == []
    for query in ("設定", "cafe", "HeronFile", "parseHer", *PUNCTUATED, 'café"'):
        assert found(history, query, "--session", thread_id), query
    page = await (await history.serve()).client.get(f"/-/history/history/session/{quote(thread_id, safe='')}")
    assert page.status_code == 200
    assert "parseHeronFile" in page.text and MARKUP not in page.text and ">None<" not in page.text
    assert not re.search(r"""href=["']?javascript:|src=["']?https:""", page.text)

    history.json("forget", thread_id, "--yes")
    left = history.column(THREADS)
    sync(history, store, root, full=True)
    assert thread_id not in left
    assert history.column(THREADS) == left
    assert history.rows("select text from items where thread_id = ?", thread_id) == []


def test_an_excluded_folder_is_kept_out(store, first, history, root):
    folders = first.history.column("select distinct cwd from threads where cwd is not null")
    if not folders or str(store.root_in(first.history.folder)) in folders:
        folders = [str(root)]
    (config := history.folder / "config.yaml").write_text(json.dumps({"exclude": folders}))
    sync(history, store, root, config=config)

    assert history.rows(SAID) == []
    of_the_folder = b"".join(each for each in checks.archived_pieces(history) if folders[0].encode() in each)
    assert [each for each in first.history.column(THREADS) if each.encode() in of_the_folder] == []


def test_a_windows_folder_names_the_project(store, first, history, root):
    if "win32" not in store.systems:
        pytest.skip("the agent does not run on Windows")
    if store.origin:
        substitute(root, re.escape(store.origin), "")
    folders = first.history.column(
        "select cwd from threads where cwd is not null order by repo is not null, 1"
    )
    if not folders or folders[0] == str(store.root_in(first.history.folder)):
        pytest.skip("no field of its store is a working folder")

    def spelt(found):
        """As a cell, as a JSON string, or as one within another."""
        quote = found[1]
        return quote + ON_WINDOWS.replace("\\", "\\" * (2 * len(quote) or 1))

    if store.on_windows:
        assert replace_everywhere(root, *store.on_windows)
    else:
        assert substitute(root, rf'(\A|\\?"){re.escape(folders[0])}(?=\\?"|\Z)', spelt)
    sync(history, store, root)

    moved = "select distinct project from threads where upper(replace(cwd, '/', '\\')) = upper(?)"
    assert history.column(moved, ON_WINDOWS) == ["my-app"]


def test_each_spelling_of_an_origin_is_one_project_and_its_token_is_not_stored(store, first, tmp_path, root):
    if not store.origin:
        pytest.skip("its store has no address of a repository")
    spellings = (
        store.origin,
        "git@example.org:pond/heron.git",
        f"https://ann:{MARKER}@example.org/pond/heron",
    )
    projects = "select project from threads"
    for number, (old, new) in enumerate(pairwise(spellings)):
        assert replace_everywhere(root, old, new)
        sync(history := History(tmp_path / str(number)), store, root)

        assert set(history.column(projects)) - set(first.history.column(projects)) == {"pond/heron"}
        assert MARKER not in repr(snapshot(history.db))
