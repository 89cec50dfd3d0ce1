"""An excluded folder is kept out however it is spelled, and whichever file tells of it."""

import json
import shutil
from unicodedata import normalize

import pytest
import zstandard

import reader_checks as checks
from agent_history_ingest.machine import companions
from agent_history_ingest.model.errors import HistoryError
from ingest.readers import test_cursor as cursor
from reader_checks import MARKER, write_store

THREADS = "select thread_id from threads"


@pytest.fixture
def sync_without(history):
    def sync(folder, sources=None, **options):
        (config := history.folder / "config.yaml").write_text(json.dumps({"exclude": [str(folder)]}))
        return history.sync(sources, config=config, **options)

    return sync


@pytest.mark.parametrize(
    ("excluded", "cwd"),
    [
        ("/Users/ana/Client", "/users/ana/client/api"),
        ("/work/CLIENT-*", "/work/client-a"),
        (normalize("NFC", "/work/Café"), normalize("NFD", "/work/CAFÉ")),
        (normalize("NFD", "/work/café"), normalize("NFC", "/work/café")),
        ("/work/caf?", normalize("NFD", "/work/café")),
    ],
)
def test_case_and_unicode_form_do_not_matter(history, agent, sync_without, excluded, cwd):
    agent.session(cwd=cwd).prompt(MARKER)
    (kept := agent.session(cwd="/work/cafeteria")).prompt("Hello")

    sync_without(excluded)

    assert history.column(THREADS) == [kept.id]
    checks.assert_marker_is_nowhere(history)


def test_two_folders_that_this_machine_tells_apart_stay_apart(history, agent, sync_without, tmp_path):
    (tmp_path / "Client").mkdir()
    if (tmp_path / "client").exists():
        pytest.skip("this file system ignores case")
    (tmp_path / "client").mkdir()
    agent.session(cwd=str(tmp_path / "Client")).prompt(MARKER)
    (kept := agent.session(cwd=str(tmp_path / "client/api"))).prompt("Hello")

    sync_without(tmp_path / "Client")

    assert history.column(THREADS) == [kept.id]


@pytest.mark.parametrize("slug", ["work-cafe-app", "Work-Caf-app", "work-café-app"])
def test_a_slug_of_either_unicode_form(history, sync_without, tmp_path, slug):
    folder = cursor.transcript(tmp_path / "cursor").parents[2]
    folder.rename(folder.with_name(slug))

    sync_without("/work/café/app", {"cursor": tmp_path / "cursor"})

    assert history.column(THREADS) == []


def test_the_title_of_a_compressed_rollout_is_kept_out_too(history, sync_without):
    (secret := history.codex.session(cwd="/work/client")).prompt("Hello")
    (plain,) = history.codex.save().rglob("rollout-*.jsonl")
    plain.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(plain.read_bytes()))
    plain.unlink()
    names = [{"id": secret.id, "thread_name": MARKER}, {"id": "other", "thread_name": "Kept"}]
    (history.codex.folder / "session_index.jsonl").write_text("".join(f"{json.dumps(n)}\n" for n in names))

    sync_without("/work/client", save=False)

    checks.assert_marker_is_nowhere(history)


def in_a_workspace(store):
    cursor.ide(store, name=MARKER)
    listed = {"key": "composer.composerData", "value": {"allComposers": [{"composerId": "chat"}]}}
    path = write_store(store / "User/workspaceStorage/w/state.vscdb", cursor.IDE_SCHEMA, ItemTable=[listed])
    path.with_name("workspace.json").write_text('{"folder": "file:///work/shop"}')


SHOP = {"uri": {"fsPath": "/work/shop"}}
TELLERS = {
    "the editor": lambda store: cursor.ide(store, workspaceIdentifier=SHOP),
    "its parent": lambda store: cursor.ide(
        store, chat="p", workspaceIdentifier=SHOP, subComposerIds=["chat"]
    ),
    "a workspace": in_a_workspace,
    "the command line": cursor.cli,
    "a transcript": cursor.transcript,
}


@pytest.fixture
def store(tmp_path):
    write_store(
        cursor.index(store := tmp_path / "cursor", "kept"),
        conversations=[{"fts_rowid": 8, "id": "chat", "title": MARKER}],
        conversation_fts=[{"rowid": 8, "body": MARKER}],
    )
    (store / ".cursor").mkdir()
    return store


@pytest.mark.parametrize("teller", TELLERS)
def test_a_chat_is_kept_out_of_cursors_search_index(history, sync_without, store, teller):
    TELLERS[teller](store)

    for full in (False, False, True):
        report = sync_without("/work/shop", {"cursor": [store / "User", store / ".cursor"]}, full=full)

        assert (report.problems, history.column(THREADS)) == ([], ["kept"])
        checks.assert_marker_is_nowhere(history)
        write_store(store / "User/globalStorage/conversation-search.db", conversation_fts=[{"body": "New"}])


def test_an_index_that_is_named_alone(history, sync_without, store):
    path = cursor.ide(store, workspaceIdentifier=SHOP)

    sync_without("/work/shop", {"cursor": path.with_name("conversation-search.db")})

    assert history.column(THREADS) == ["kept"]


def test_a_slug_does_not_overrule_the_folder_that_a_store_names(history, sync_without, tmp_path):
    cursor.ide(store := tmp_path / "cursor", workspaceIdentifier={"uri": {"fsPath": "/work-shop"}})
    cursor.transcript(store)

    sync_without("/work/shop", {"cursor": store})

    assert history.column(THREADS) == ["chat"]


def test_the_index_waits_while_the_store_that_knows_the_folders_is_unreadable(history, sync_without, store):
    whole = (path := cursor.ide(store, workspaceIdentifier=SHOP)).read_bytes()
    path.write_bytes(b"junk" * 100)

    problems = sync_without("/work/shop", {"cursor": store}).problems

    assert history.column(THREADS) == []
    assert f"waits until {path} can be read" in problems[0].reason
    path.write_bytes(whole)
    assert sync_without("/work/shop", {"cursor": store}).problems == []
    assert history.column(THREADS) == ["kept"]


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_a_chat_stays_out_of_the_index_after_its_own_store_is_deleted(
    history, sync_without, store, is_rebuilt
):
    own = cursor.cli(store)
    sync_without("/work/shop", {"cursor": store})
    shutil.rmtree(own.parent)
    write_store(store / "User/globalStorage/conversation-search.db", conversation_fts=[{"body": "New"}])
    for path in companions.with_journals(history.db) if is_rebuilt else ():
        path.unlink(missing_ok=True)

    sync_without("/work/shop", {"cursor": store}, full=True)

    assert history.column(THREADS) == ["kept"]
    checks.assert_marker_is_nowhere(history)
    sync_without("/work/other", {"cursor": store}, full=True)
    assert sorted(history.column(THREADS)) == ["chat", "kept"]


def test_a_damaged_list_of_excluded_chats_lets_none_in(history, sync_without, store):
    cursor.cli(store)
    companions.EXCLUDED.beside(history.db).write_text("[1]")

    with pytest.raises(HistoryError, match="delete it"):
        sync_without("/work/shop", {"cursor": store})
