import shutil
import sqlite3
from contextlib import closing

from agent_history_ingest.machine.migrating import migrate
from datasette_agent_history.base.attaching import APPLICATION_ID, MIGRATIONS
from support import ROOT


def test_notes_of_the_first_release_take_a_later_migration_inside_the_callers_transaction(tmp_path):
    (notes,) = (ROOT / "fixtures" / "0.1.0").glob("*notes.db")
    (later := tmp_path / "999_later.sql").write_text(
        "alter table playbook add column uses integer default 7;\n"
    )
    with closing(sqlite3.connect(shutil.copy(notes, tmp_path), isolation_level=None)) as db:
        tags = db.execute("select * from tags").fetchall()
        db.execute("begin immediate")

        migrate(db, "notes", APPLICATION_ID, [*MIGRATIONS, later])

        assert db.in_transaction
        assert tags and db.execute("select * from tags").fetchall() == tags
        assert db.execute("select distinct uses from playbook").fetchall() == [(7,)]
        assert db.execute("pragma user_version").fetchone() == (len(MIGRATIONS) + 1,)
