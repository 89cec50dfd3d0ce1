"""Published copies."""

import pytest

from support import History


@pytest.fixture
def publish(tmp_path):
    """Publishes a history, and gives the copy as a history with its `report`."""

    def run(history, *arguments, name="out"):
        copy = History(tmp_path / name)
        copy.report = history.json("publish", copy.folder, *arguments)
        return copy

    return run
