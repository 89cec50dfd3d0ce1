import json
import sys
from datetime import UTC, datetime, timedelta

import pytest

from agent_history_ingest.machine.config import Config, load_config
from agent_history_ingest.model import times
from agent_history_ingest.model.errors import BadInputError, HistoryError
from datasette_agent_history.upkeep import notifying

RECEIVER = "import shutil, sys; shutil.copyfileobj(sys.stdin.buffer, open(sys.argv[1], 'wb'))"


@pytest.fixture
def configure(home, monkeypatch):
    def write(command):
        (home / "config.yaml").write_text(json.dumps({"notify": command}))
        monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(home / "config.yaml"))

    return write


def work(history, days_ago, command):
    session = history.claude.session(at=datetime.now(UTC) - timedelta(days=days_ago))
    session.prompt("Look")
    session.run(command)
    history.sync()


def programs(document):
    return [gap["program"] for gap in document["new_tool_gaps"]]


def test_a_failed_delivery_skips_nothing(history, home, configure):
    receiver, snapshot = (
        [sys.executable, "-c", RECEIVER, str(home / "got")],
        history.folder / "history-digest.json",
    )
    work(history, 20, "ls | wc")
    work(history, 2, "kubectl --token hunter2 | grep x")
    assert history.run("digest", "--send").exit_code == 2
    assert "1 new tool gap" in history.run("digest").stdout
    assert not snapshot.exists()

    configure(receiver)
    sent = history.json("digest", "--send")
    assert json.loads((home / "got").read_bytes()) | {"warnings": []} == sent
    assert (sent["kind"], sent["spend"]["responses"], programs(sent)) == ("digest", 1, ["kubectl"])
    assert "hunter2" not in str(sent)
    before = snapshot.read_text()
    assert "kubectl" not in before

    work(history, 1, "curl x | jq .")
    configure([sys.executable, "-c", "raise SystemExit('no route')"])
    assert "status 1: no route" in history.run("digest", "--send").stderr
    assert snapshot.read_text() == before

    configure(receiver)
    again = history.json("digest", "--send")
    assert (again["since"], programs(again)) == (sent["until"], ["curl"])
    assert programs(history.json("digest")) == []


def test_missed_weeks_and_failed_checks_are_covered(history):
    work(history, 12, "ls")
    history.rows("update threads set input_tokens = 1")
    snapshot = history.folder / "history-digest.json"
    snapshot.write_text(json.dumps({"until": times.days_ago(14), "gaps": []}))
    found = history.json("digest")
    assert found["spend"]["usd"] == pytest.approx(history.value("select sum(usd) from usage_events"))
    assert "rollups_match_facts" in [check["name"] for check in found["failed_checks"]]
    snapshot.write_text("[]")
    assert "is damaged" in history.run("digest").stderr


def test_a_period_of_ones_own_leaves_the_regular_ones_alone(history, home, configure):
    work(history, 40, "ls | wc")
    work(history, 20, "ls | wc")
    configure([sys.executable, "-c", RECEIVER, str(home / "got")])
    regular = history.json("digest", "--send")
    before = (snapshot := history.folder / "history-digest.json").read_text()

    own = history.json("digest", "--since", "30d", "--send")

    assert (regular["spend"]["responses"], own["spend"]["responses"], programs(own)) == (0, 1, ["ls"])
    assert json.loads((home / "got").read_bytes())["since"] == own["since"]
    assert own["new_tool_gaps"][0]["uses"] == 1
    assert own["work"]["projects"] == history.json("report", "--since", "30d")["projects"]
    assert snapshot.read_text() == before
    assert "is in the future" in history.run("digest", "--since", "2999-01").stderr
    assert "since must be like" in history.run("digest", "--since", "soon").stderr


def test_the_notify_setting(configure, home):
    configure("./tell -s 'a b' $HOME")
    assert load_config().notify == [str(home / "tell"), "-s", "a b", "$HOME"]
    for wrong in ("tell 'a", " ", [], [1]):
        configure(wrong)
        with pytest.raises(BadInputError, match="notify must be"):
            load_config()


def test_notify_names_the_cause(home, monkeypatch):
    notifying.notify(Config(), {})
    with pytest.raises(HistoryError, match="cannot be run"):
        notifying.notify(Config(notify=[str(home / "missing")]), {})
    monkeypatch.setattr(notifying, "TIMEOUT_SECONDS", 0.1)
    with pytest.raises(HistoryError, match="did not finish"):
        notifying.notify(Config(notify=[sys.executable, "-c", "import time; time.sleep(9)"]), {})
