"""Pushes that are killed or that race, to a file, a folder and an S3 server on loopback."""

import os
import signal
import subprocess
import sys

import pytest

from datasette_agent_history.warehouse.parquet_target import ParquetTarget
from datasette_agent_history.warehouse.remote import reading_target

KEY = "a-made-up-secret-key"
# The push dies as it is about to take its last table, with the others already sent.
PUSH = """
import os, sys
from datasette_agent_history.cli import cli
from datasette_agent_history.warehouse import extraction

whole = extraction.as_arrow

def dying(table, rows):
    return os.kill(os.getpid(), 9) if table == "items" else whole(table, rows)

if (fate := sys.argv.pop()) == "die":
    extraction.as_arrow = dying
elif fate == "die-writing":
    from datasette_agent_history.warehouse import database_target, parquet_target

    database_target.in_order = parquet_target.in_order = lambda: os.kill(os.getpid(), 9)
cli()
"""


@pytest.fixture(scope="module")
def s3_server(session_home):
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def bucket(s3_server, monkeypatch):
    import httpx

    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name, value in {
        "ENDPOINT_URL": s3_server,
        "ACCESS_KEY_ID": "made-up",
        "SECRET_ACCESS_KEY": KEY,
        "REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    name = f"team-{os.urandom(4).hex()}"
    httpx.put(f"{s3_server}/{name}").raise_for_status()
    return f"s3://{name}/history"


@pytest.fixture(params=["team.duckdb", "team", "bucket"])
def place(request, tmp_path):
    return request.getfixturevalue("bucket") if request.param == "bucket" else str(tmp_path / request.param)


def start_push(machine, place, fate="live"):
    command = [sys.executable, "-c", PUSH, "push", place, "--db", machine.db, fate]
    return subprocess.Popen(command, env=os.environ | {"AGENT_HISTORY_HOST_ID": f"{machine.name}-id"})


def output_at(place):
    with reading_target(str(place)) as db:
        return db.execute("select sum(output_tokens) from usage_events").fetchone()[0]


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_two_pushes_at_once_and_one_killed_lose_nothing(laptop, desktop, place):
    session = laptop.say("Here", 1)
    desktop.say("There", 20)
    laptop.sync()
    desktop.sync()
    assert [push.wait() for push in [start_push(laptop, place), start_push(desktop, place)]] == [0, 0]
    session.reply("More.", output=300)
    laptop.sync()

    assert start_push(laptop, place, "die").wait() == -signal.SIGKILL
    assert output_at(place) == 21
    laptop.json("push", place)
    assert output_at(place) == 321
    if not place.endswith(".duckdb"):
        storage = ParquetTarget(place).storage
        index = storage.read("index.json").decode()
        assert [path for path in storage.listing("data") if path not in index] == []


def test_files_that_another_history_tidies_away_in_flight_are_sent_again(
    laptop, machine, tmp_path, monkeypatch
):
    laptop.say("Here", 20)
    laptop.sync()
    collector, write = machine("collector"), ParquetTarget._write
    collector.merge(laptop)

    def overtaken(target, partition, extraction):
        files = write(target, partition, extraction)
        monkeypatch.setattr(ParquetTarget, "_write", write)
        assert start_push(collector, target.name).wait() == 0
        monkeypatch.setattr(
            "os.urandom", lambda count, real=os.urandom: b"\xff" * 4 if count == 4 else real(count)
        )
        return files

    monkeypatch.setattr(ParquetTarget, "_write", overtaken)
    laptop.json("push", tmp_path / "team")

    assert output_at(tmp_path / "team") == 20


def test_a_bucket_takes_raw_pieces_and_one_that_is_missing_is_reported(laptop, bucket):
    laptop.say("Here", 20)
    laptop.sync()
    laptop.json("push", bucket, "--archive")
    missing = laptop.run("push", "s3://no-such-bucket/history")

    (piece,) = laptop.json("sql", "select url from archive_pieces", "--from", bucket)["results"]
    assert piece["url"].startswith(f"{bucket}/archive/")
    assert missing.exit_code == 1 and "no-such-bucket" in missing.stderr and KEY not in missing.output


def test_the_next_push_clears_what_a_killed_one_left(laptop, place, tmp_path, monkeypatch):
    def leftovers():
        return [*tmp_path.rglob(".agent-history-????????????/"), *tmp_path.rglob("*.partial")]

    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    laptop.say("Work", 20)
    laptop.sync()
    assert start_push(laptop, place, "die-writing").wait() == -signal.SIGKILL
    assert leftovers()

    assert start_push(laptop, place).wait() == 0
    assert leftovers() == []
