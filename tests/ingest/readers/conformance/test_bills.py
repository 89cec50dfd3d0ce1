"""Every reader bills a response once, at the right rate, and on the right day."""

import json
import re
import shutil
import time
from collections import Counter
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from ingest.readers.conformance.outcomes import BILL, billed_and_said, sync
from ingest.readers.conformance.store import databases_of, rewrite, substitute
from reader_checks import write_store

TIMES = "select thread_id, ts from items union all select thread_id, ts from responses order by 1, 2"
IN_UTC = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{3}|\.\d{6})?(?:Z|\+00:00)"


def output_of(store):
    """In JSON, or in JSON within a string."""
    if not store.output:
        pytest.skip("its files have no count of output that belongs to a response with an id")
    return re.compile(rf'("(?:{store.output})\\?": ?)[1-9]\d*')


def test_a_response_that_is_appended_three_times_is_billed_once(store, first, history, root):
    """Its output is 1, 1 and then the whole, where the agent splits it. Elsewhere the record is repeated."""
    if not store.appended:
        pytest.skip("the agent appends to no file")
    output, repeated = output_of(store), 0
    for path in root.glob(store.appended):
        lines = []
        for line in path.read_bytes().decode().split("\n"):
            if output.search(line):
                lines += [output.sub(r"\g<1>1", line) if store.splits else line] * 2
                repeated += 1
            lines.append(line)
        rewrite(path, "\n".join(lines).encode())
    sync(history, store, root)

    assert repeated
    assert history.rows(BILL) == first.history.rows(BILL)


def test_a_response_that_is_rewritten_as_its_output_grows_is_billed_once(store, first, history, root):
    if store.appended:
        pytest.skip("the agent rewrites no record")
    assert substitute(root, output_of(store), r"\g<1>1")
    for path in databases_of(root) if store.stamps else ():
        write_store(path, store.stamps)
    sync(history, store, root)
    assert history.rows(BILL) != first.history.rows(BILL)

    shutil.copytree(first.root, root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    sync(history, store, root)
    assert billed_and_said(history) == billed_and_said(first.history)


def test_a_fork_that_does_not_point_to_its_parent_is_still_billed_and_said_once(store, first, history, root):
    copies = "select count(*) from items where origin = 'copied-context'"
    if not first.history.value(copies):
        pytest.skip("no session of its store repeats another's history under ids or times that tell")
    assert not store.fork_pointer or substitute(root, store.fork_pointer, "unheardOf")
    sync(history, store, root)

    days = "select substr(ts, 1, 10), count(*), sum(output_tokens) from usage_events group by 1"
    assert history.rows(days) == first.history.rows(days)
    assert billed_and_said(history) == billed_and_said(first.history)


def test_cache_writes_for_an_hour_have_that_tiers_rate(store, first, history, root):
    if not store.hour_cache:
        assert first.history.rows("select * from responses where cache_write_1h_input_tokens > 0") == []
        pytest.skip("its files do not say how long a cache write lasts")
    assert substitute(root, *store.hour_cache)
    rates = {"input": 0, "output": 0, "cache_read": 0, "cache_write": 1, "cache_write_1h": 7000}
    models = first.history.column("select distinct model from responses where model <> ''")
    (config := history.folder / "config.yaml").write_text(
        json.dumps({"prices": dict.fromkeys(models, rates)})
    )
    sync(history, store, root, config=config)

    written = """
        select distinct cache_write_input_tokens, cache_write_1h_input_tokens, round(usd, 6) from usage_events
        where basis <> 'side_request' and coalesce(speed, 'standard') = 'standard' and output_tokens > 0
    """
    assert history.rows(written) == [(1000, 1000, 7.0)]


@pytest.fixture
def in_kolkata(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("the machine's zone cannot be changed here")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Kolkata")
        time.tzset()
        yield
    time.tzset()


def test_neither_the_machines_zone_nor_a_times_offset_moves_it(store, first, history, root, in_kolkata):
    west = timezone(timedelta(hours=-8))

    def with_offset(found):
        return datetime.fromisoformat(found[0].replace("Z", "+00:00")).astimezone(west).isoformat()

    substitute(root, IN_UTC, with_offset)
    sync(history, store, root)

    def moments(history, ahead=timedelta()):
        stamps = [ts for _, ts in history.rows(TIMES) if ts]
        return sorted(datetime.fromisoformat(ts.replace("Z", "+00:00")) + ahead for ts in stamps)

    ahead = timedelta(hours=5, minutes=30) if store.has_local_times else timedelta()
    assert moments(history, ahead) == moments(first.history) != []


def test_a_response_has_one_local_day_on_every_surface(first):
    history = first.history
    billed = history.rows("select ts, output_tokens from usage_events where output_tokens > 0")
    if not billed:
        pytest.skip("its files count no tokens")
    moments = [(datetime.fromisoformat(ts.replace("Z", "+00:00")), tokens) for ts, tokens in billed]
    # At any moment, it is another day than in UTC in one of these.
    zone = "Etc/GMT+12" if moments[0][0].hour < 12 else "Pacific/Chatham"
    expected = Counter()
    for moment, tokens in moments:
        expected[moment.astimezone(ZoneInfo(zone)).date().isoformat()] += tokens

    def by_day(rows):
        return sum((Counter({row["day"]: row["output_tokens"] or 0}) for row in rows), Counter())

    day = moments[0][0].astimezone(ZoneInfo(zone)).date().isoformat()
    assert day != moments[0][0].date().isoformat()
    assert by_day(history.ask("cost_by_day", tz=zone)) == expected
    report = history.json("report", "--since", day, "--until", day, "--tz", zone)
    assert report["total"]["output_tokens"] == expected[day]
