"""The declarations, held to the schema that the migrations make."""

from contextlib import closing
from datetime import datetime
from typing import Annotated

import pytest

from agent_history_ingest.machine.database import MIGRATIONS
from agent_history_ingest.machine.migrating import empty_database
from agent_history_ingest.model.columns import Column, Text, columns_of
from agent_history_ingest.model.rules import DROP, NAME
from agent_history_ingest.store.tables import STAGED, TABLES

STORED_AS = {str: "TEXT", datetime: "TEXT", int: "INTEGER", bool: "INTEGER", float: "REAL"}


@pytest.fixture(scope="module")
def db():
    with closing(empty_database(MIGRATIONS)) as db:
        yield db


def test_every_table_is_declared_and_no_other(db):
    sql = "select name from pragma_table_list where type = 'table' and name not glob 'sqlite_*'"
    assert {name for (name,) in db.execute(sql)} == TABLES.keys()


@pytest.mark.parametrize("name", TABLES)
def test_every_column_is_declared_with_its_type_and_no_other(db, name):
    declared = {column: STORED_AS[each.type] for column, each in TABLES[name].columns.items()}
    assert declared == dict(db.execute("select name, upper(type) from pragma_table_info(?)", [name]))


@pytest.mark.parametrize("table", STAGED, ids=lambda table: table.name)
def test_a_declared_key_is_the_primary_key(db, table):
    sql = "select name from pragma_table_info(?) where pk order by pk"
    assert table.key == [name for (name,) in db.execute(sql, [table.name])]


def test_migrations_are_numbered_without_a_gap():
    assert [path.name[:4] for path in MIGRATIONS] == [f"{n:03}_" for n in range(1, len(MIGRATIONS) + 1)]


def test_a_column_with_its_own_meaning_is_dropped_unless_it_names_a_policy():
    class Row:
        thread_id: Annotated[Text, "Not the usual one."]
        model: Text

    assert columns_of(Row) == {
        "thread_id": Column(str, "Not the usual one.", DROP, None),
        "model": Column(str, "The model, as the agent names it.", NAME, None),
    }


def test_a_new_column_must_say_what_it_holds():
    class Row:
        mood: Text

    with pytest.raises(TypeError, match="Say what the column 'mood' holds"):
        columns_of(Row)


def test_long_outputs_fill_their_pages(history):
    session = history.claude.session()
    session.prompt("Read them all")
    sizes = [20_000] * 20 + [12_000] * 20
    for number, size in enumerate(sizes):
        session.run(f"cat {number}", "x" * size)
    history.sync()

    # In the order of the conversation they would take 20 pages and then 10.
    pages = "select count(*) from dbstat where name = 'item_blobs' and pagetype = 'leaf'"
    if not history.value("select sqlite_compileoption_used('ENABLE_DBSTAT_VTAB')"):
        pytest.skip("this SQLite cannot count a table's pages")
    assert history.value(pages) == 20
    outputs = "select length(output) from items join item_blobs using (item_id) order by seq"
    assert history.column(outputs) == sizes
