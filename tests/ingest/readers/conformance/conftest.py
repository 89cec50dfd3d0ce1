"""Each store of stores.py is synced once. A test then changes a copy of it."""

import shutil
import sys
from types import SimpleNamespace

import pytest

from ingest.readers.conformance.outcomes import rows_of
from ingest.readers.conformance.stores import STORES
from isolation import isolate
from support import History


@pytest.fixture(scope="session", params=STORES, ids=lambda store: store.name)
def store(request):
    return request.param


@pytest.fixture(scope="session")
def first(store, tmp_path_factory):
    """The store in a home of its own, with credentials beside it. Where it has a place, it is synced with no flag."""
    history = History(tmp_path_factory.mktemp(store.runtime))
    root = store.root_in(history.folder, sys.platform)
    store.write(root)
    pristine = shutil.copytree(root, history.folder / "pristine" / root.name)
    credentials = store.plant_credentials(root)
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, history.folder)
        is_found = store.place and sys.platform in store.systems
        report = history.sync({} if is_found else {store.runtime: root}, workers=0)
    rows = rows_of(history)
    return SimpleNamespace(history=history, report=report, rows=rows, root=pristine, credentials=credentials)


@pytest.fixture
def root(first, tmp_path):
    """A copy to change."""
    return shutil.copytree(first.root, tmp_path / "Zoë's café" / first.root.name)
