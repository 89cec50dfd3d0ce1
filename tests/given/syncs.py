"""Ways into a sync's workers and its search index."""

import subprocess

import pytest

WORKER = "agent_history_ingest.syncing.worker"


@pytest.fixture
def in_workers(monkeypatch):
    """Give it code for each worker to run first: a patch made here does not reach another process."""
    popen = subprocess.Popen

    def prepare(code):
        def start(command, **options):
            if WORKER in command:
                command = [command[0], "-c", f"{code}\nfrom {WORKER} import main\nmain()"]
            return popen(command, **options)

        monkeypatch.setattr(subprocess, "Popen", start)

    return prepare


@pytest.fixture
def found(history):
    """The kinds of the items that a search-index query matches."""
    sql = "select kind from items_fts(?) left join items on id = items_fts.rowid order by ts"
    return lambda query: history.column(sql, query)
