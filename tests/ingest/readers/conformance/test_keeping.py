"""What every reader keeps, publishes and gives back, and that it leaves a database to its owner."""

import sqlite3
from contextlib import ExitStack, closing

import pytest

from agent_history_ingest.readers import reader_for
from ingest.readers.conformance.outcomes import (
    A_PROMPT,
    OUTPUTS,
    billed_and_said,
    prompt_in,
    sync,
    words_of_an_output,
)
from ingest.readers.conformance.store import databases_of, files_of, replace_everywhere
from reader_checks import files_in

KEY, PASSWORD = "ghp_" + "Zq7Lm2Xc9Vb4Nk8Jh3Gf6Ds1Aw5Er0TyUi2P", "Tr0mb0neVq81x"
HARMLESS = "3f786850e387550fdab836ed7e6dc881de23001b 7c9e6679-7425-40de-944b-e07fc1f90ae7 read_the_tide_table_for_2026"


def test_no_published_byte_has_a_secret_of_a_prompt_or_an_output(store, first, history, root):
    """The prompt's is also in the title, and in the search index."""
    _, words = prompt_in(first, store, root)
    replace_everywhere(root, words, f"{words} {KEY} {HARMLESS} ")
    if printed := words_of_an_output(first):
        replace_everywhere(root, printed, f"{printed} postgres://ann:{PASSWORD}@db.example.com/shop ")
    sync(history, store, root)
    assert any(PASSWORD in output for output in history.column(OUTPUTS)) == bool(printed)
    assert any(KEY in text for text in history.column("select text from items where kind = 'prompt'"))

    history.json("publish", out := history.folder / "published", "--level", "full")
    published = b"".join(files_in(out).values()).lower()
    assert [each for each in (KEY[4:], PASSWORD) if each.lower().encode() in published] == []
    assert HARMLESS.encode() in published


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_a_database_with_a_stalled_writer_is_read_as_last_committed(store, first, history, root, journal):
    if not (paths := databases_of(root)):
        pytest.skip("its store has no database")
    tables = "select name from pragma_table_list where schema = 'main' and type = 'table' and name not glob 'sqlite_*'"
    with ExitStack() as stack:
        writers = [
            stack.enter_context(closing(sqlite3.connect(path, isolation_level=None))) for path in paths
        ]
        for db in writers:
            db.execute(f"pragma journal_mode = {journal}")
            db.execute("begin immediate")
            for (table,) in db.execute(tables).fetchall():
                db.execute(f'delete from "{table}"')
        before = files_of(root)
        sync(history, store, root)

        assert files_of(root) == before
        assert billed_and_said(history) == billed_and_said(first.history)
        for db in writers:
            db.execute("commit")


def test_restore_gives_the_bytes_back_or_says_why_not(store, first, tmp_path):
    result = first.history.run("restore", first.history.rows(A_PROMPT)[0][0], "--to", tmp_path / "back")

    if reader_for(store.runtime).is_restorable:
        assert result.exit_code == 0, result.output
        restored = {
            path.relative_to(tmp_path / "back"): each for path, each in files_in(tmp_path / "back").items()
        }
        assert restored == {path: (first.root / path).read_bytes() for path in restored} != {}
    else:
        assert result.exit_code == 1
        assert "not the files" in result.output and "agent-history export" in result.output
