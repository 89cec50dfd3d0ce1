"""Files that the real programs wrote, against what their API was known to have served."""

import pytest

from recordings import departures
from support import SHARED, needs_shared

pytestmark = needs_shared


def test_public_transcripts_cost_what_was_billed(history):
    history.sync({"claude": SHARED / "public/claude"})

    assert departures(history, SHARED / "public/claude/expected.json") == []
    assert history.value("select sum(usd) from usage_events") == pytest.approx(18.54, rel=0.005)


def test_the_retired_codex_format_is_only_counted(history):
    report = history.sync({"codex": SHARED / "recordings/codex/retired-2025"})

    assert report.problems == []
    assert history.rows("select distinct modelled, lines > 0, reason like '%retired%' from coverage") == [
        (0, 1, 1)
    ]
    assert history.value("select count(*) from threads") == 0
