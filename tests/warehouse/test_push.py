import json
import re
import shutil

import duckdb
import pytest

from agent_history_ingest.machine.config import Config, Push
from datasette_agent_history.base.history import History
from datasette_agent_history.upkeep.standing import Pusher

OUTPUT = "select sum(output_tokens) from usage_events"
SECRET = "ghp_" + "Zx81Kq4Lm9Tb27Wc5Ye30Ur6Hn1Ad8Sf42Gj"


def everything(target):
    """Every cell that the target holds, in a file that counts or not."""
    is_file = target.suffix == ".duckdb"
    with duckdb.connect(str(target), read_only=True) if is_file else duckdb.connect() as db:
        listed = db.execute("select 'pushed.' || table_name from duckdb_tables()").fetchall()
        tables = [name for (name,) in listed] + [f"'{path}'" for path in target.rglob("*.parquet")]
        assert tables
        return repr([db.execute(f"from {table}").fetchall() for table in tables])


def push(machine, *arguments):
    return machine.json("push", *arguments)["results"][0]


def test_only_what_changed_is_written_again(laptop, target, plainly):
    laptop.say("In March", 1, at="2026-03-02T10:00:00Z")
    april = laptop.say("In April", 20, at="2026-04-02T10:00:00Z")
    laptop.sync()
    assert push(laptop, target)["partitions_written"] == 3
    before = set(target.rglob("*.parquet"))
    april.reply("More.", output=300)
    laptop.sync()

    assert push(laptop, target)["partitions_written"] == 2
    assert plainly(target, "select sum(output_tokens), typeof(min(ts)) from usage_events") == [
        (321, "TIMESTAMP")
    ]
    kept = before & set(target.rglob("*.parquet"))
    assert kept == {path for path in before if path.parent.name == "month=2026-03"}


def test_an_old_copy_of_another_machines_source_does_not_replace_what_it_pushed(
    laptop, desktop, target, plainly
):
    laptop.say("Here", 1)
    session = desktop.say("There", 20)
    laptop.sync()
    desktop.sync()
    laptop.merge(desktop)
    session.reply("More.", output=300)
    desktop.sync()
    push(desktop, target)
    push(laptop, target)

    assert plainly(target, OUTPUT) == [(321,)]


def test_a_session_carried_on_elsewhere_survives_the_first_machines_push(laptop, desktop, tmp_path, plainly):
    for first, second in ((laptop, desktop), (desktop, laptop)):
        session = first.say(f"Begun on the {first.name}", 1)
        session.save()
        path = next(first.folder.glob(f"claude/**/{session.id}.jsonl"))
        begun = path.read_bytes()
        session.reply("Carried on.", output=20)
        session.save()
        moved = second.folder / path.relative_to(first.folder)
        moved.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, moved)
        path.write_bytes(begun)
    for each in (laptop, desktop):
        each.sync(save=False)
    laptop.merge(desktop)
    push(laptop, tmp_path / "team")
    push(desktop, tmp_path / "team")

    assert plainly(tmp_path / "team", OUTPUT) == [(42,)]


def test_each_level_sends_its_text_and_no_secret(laptop, target):
    session = laptop.say(f"Deploy the aardvark with {SECRET}", 1, cwd="/work/capybara/shop", branch="dingo")
    session.run(f"curl -H 'token: {SECRET}' echidna", f"ferret {SECRET}")
    session.edit("/work/gecko.py", "old", SECRET)
    laptop.sync(labels={"team": "web"})
    laptop.json("tag", "thread", session.id, f"verdict=heron {SECRET}")
    laptop.json("tag", "thread", session.id, "private=ibex")
    dialogue = {"aardvark", "capybara", "dingo", "echidna", "gecko"}

    for flags, expected in (
        (["--level", "full", "--tag", "verdict"], {*dialogue, "ferret", "heron"}),
        (["--level", "dialogue"], dialogue),
        ([], set()),
    ):
        push(laptop, target, *flags)
        held = everything(target)
        assert {word for word in (*dialogue, "ferret", "heron", "ibex", SECRET) if word in held} == expected
        assert "laptop-id" in held and "'laptop'" in held and "web" in held


def test_forgetting_reaches_the_target(laptop, target, plainly):
    private = laptop.say("Plan the zanzibar surprise", 1, at="2026-03-02T10:00:00Z")
    laptop.say("Fix the cart", 20, at="2026-04-02T10:00:00Z")
    laptop.sync()
    push(laptop, target, "--level", "full")
    laptop.json("forget", private.id, "--yes")

    assert push(laptop, target, "--level", "full")["partitions_removed"] == 1
    assert plainly(target, OUTPUT) == [(20,)]
    assert "zanzibar" not in everything(target) and private.id not in everything(target)


def test_raw_pieces_go_after_a_warning_and_are_forgotten_too(laptop, tmp_path, plainly):
    private, target = laptop.say("Private", 1), tmp_path / "team"
    laptop.say("Public", 20)
    laptop.sync()
    result = laptop.run("push", target, "--archive")

    def pieces():
        listed = dict(plainly(target, "select url, size from archive_pieces"))
        assert listed == {path.as_posix(): path.stat().st_size for path in target.rglob("*.zst")}
        return len(listed)

    assert "Nothing in them is redacted" in result.stderr
    assert pieces() == 2
    laptop.json("forget", private.id, "--yes")
    push(laptop, target)
    assert pieces() == 1
    assert laptop.run("push", tmp_path / "team.duckdb", "--archive").exit_code == 2


def without_row_numbers(answer):
    return re.sub(r'"id": \d+', "", json.dumps(answer, indent=0, sort_keys=True)).splitlines()


def test_reading_commands_answer_from_a_target(laptop, desktop, machine, tmp_path):
    session, target, reader = laptop.say("Fix the cart", 20), tmp_path / "team.duckdb", machine("reader")
    session.run("make test", "passed")
    session.subagent("Check it").reply("Checked.")
    laptop.sync()
    desktop.say("Something else", 1, cwd="/work/other")
    desktop.sync()
    for each in (laptop, desktop):
        push(each, target, "--level", "full")
    laptop.merge(desktop)

    for command in (
        ["recent"],
        ["recent", "--since", "2020-01", "--project", "other", "--branch", "main"],
        ["recent", "--file", "CART", "--model", "none-such", "--tag", "unused"],
        ["show", session.id[:8]],
        ["show", session.id, "--turns"],
        ["sql", "select title, started_at, output_tokens / 7 as n from sessions order by 1"],
    ):
        there, here = reader.json(*command, "--from", target), laptop.json(*command)
        assert without_row_numbers(there) == without_row_numbers(here)
    assert not reader.db.exists()


def test_what_cannot_run_on_a_target_says_so(laptop, tmp_path):
    session, target = laptop.say("Fix the cart", 20), tmp_path / "team"
    laptop.sync()
    assert "Nothing was pushed" in laptop.run("recent", "--from", target).stderr
    push(laptop, target)

    for command, reason in (
        (["ask", "term_usage"], "Full-text search"),
        (["show", session.id, "--query", "cart"], "Full-text search"),
        (["sql", "select * from sightings"], "sightings, which is not pushed"),
        (["sql", "delete from threads"], "Only a SELECT"),
        (["sql", "select ?"], "the parameter ?, but no value"),
        (["sql", "select total()"], "too few arguments in TOTAL()"),
        (["sql", "select * from json_each()"], "too few arguments in JSON_EACH()"),
    ):
        result = laptop.run(*command, "--from", target)
        assert result.exit_code and reason in result.stderr
    assert "pushed as facts" in laptop.run("recent", "--from", target).stderr


@pytest.mark.parametrize("name", ["team", "team.duckdb"])
def test_a_sync_pushes_and_a_target_that_was_down_catches_up(laptop, tmp_path, configure, plainly, name):
    (mount := tmp_path / "mount").write_text("A file, where the share should be.")
    configure(push=[mount / name, tmp_path / "other"])
    laptop.say("Work", 20)
    laptop.save()
    result = laptop.run("sync", "--claude", laptop.claude.folder, "--json")

    assert result.exit_code == 0 and "the next push catches up" in result.stderr
    assert [bool(each["error"]) for each in json.loads(result.stdout)["pushes"]] == [True, False]
    assert laptop.value(OUTPUT) == 20
    mount.unlink()
    laptop.json("sync", "--claude", laptop.claude.folder)
    assert plainly(mount / name, OUTPUT) == [(20,)]


def test_watching_pushes_after_a_change_and_not_too_often(laptop, monkeypatch):
    now, errors, pushed_at = [1000.0], [None, "down", None], []

    def pretend(db, config):
        pushed_at.append(now[0])
        return [{"error": errors.pop(0)}]

    monkeypatch.setattr("datasette_agent_history.upkeep.standing.push_all", pretend)
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    pusher = Pusher(lambda: History(laptop.db, Config(push=[Push("team")])), lambda results: None)
    for now[0], changed in (
        (1000, False),
        (1001, True),
        (1002, True),
        (1400, False),
        (1800, False),
        (9000, False),
    ):
        pusher.is_behind |= changed
        pusher.tick()
        if pusher._thread:
            pusher._thread.join()

    assert pushed_at == [1001, 1400, 1800]


def test_credentials_in_a_name_are_refused_and_never_shown(laptop, tmp_path, configure):
    names = [f"s3://key:{SECRET}@bucket/prefix", f"s3://bucket/prefix?token={SECRET}"]
    configure(push=names)
    laptop.say("Work", 20)
    laptop.sync()

    for arguments in ([], ["--json"], *([name] for name in names)):
        result = laptop.run("push", *arguments)
        assert result.exit_code and "no credentials" in result.stderr and SECRET not in result.output


def test_a_token_is_taken_out_of_an_error(laptop, tmp_path, monkeypatch):
    def refuse(*_):
        raise duckdb.IOException(f"{SECRET} has expired")

    laptop.say("Work", 20)
    laptop.sync()
    monkeypatch.setenv("motherduck_token", SECRET)
    monkeypatch.setattr("duckdb.connect", refuse)

    assert "… has expired" in laptop.run("push", tmp_path / "team.duckdb").stderr


def test_a_missing_extra_gives_the_install_command(laptop, tmp_path, monkeypatch):
    monkeypatch.setattr("datasette_agent_history.base.extras.find_spec", lambda name: None)

    for command in (["push"], ["recent", "--from"]):
        result = laptop.run(*command, tmp_path / "team")
        assert result.exit_code == 1 and "pip install 'datasette-agent-history[warehouse]'" in result.stderr
