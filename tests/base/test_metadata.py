import subprocess
import sys

import pytest
import yaml

from support import ROOT, History

TABLES = yaml.safe_load((ROOT / "metadata.yaml").read_bytes())["databases"]["history"]["tables"]
# SQLite, sqlite-utils and FTS5 keep tables of their own.
OURS = """
    select name from pragma_table_list
    where schema = 'main' and type <> 'shadow' and name not glob 'sqlite_*' and name not glob '_*'
"""


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    history = History(tmp_path_factory.mktemp("empty"))
    (history.folder / "claude" / "projects").mkdir(parents=True, exist_ok=True)
    history.sync(save=False)
    return history


def test_every_table_and_view_is_described_and_no_other(empty):
    assert {name for name, table in TABLES.items() if table["description"]} == set(empty.column(OURS))


@pytest.mark.parametrize("name", TABLES)
def test_every_column_is_described_and_no_other(empty, name):
    table = TABLES[name]
    columns = set(empty.column("select name from pragma_table_info(?)", name))
    assert {column for column, text in table["columns"].items() if text and isinstance(text, str)} == columns
    named = [table[key] for key in ("label_column", "sort", "sort_desc", "fts_pk") if key in table]
    assert {*named, *table.get("facets", [])} <= columns


def test_the_reference_pages_are_current():
    command = [sys.executable, ROOT / "scripts" / "write_reference.py", "--check"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
