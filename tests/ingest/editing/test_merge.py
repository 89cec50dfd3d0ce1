import shutil
import sqlite3
import time
from pathlib import Path

import pytest

from agent_history_ingest.archive.catalogue import Archive
from agent_history_ingest.editing import purging
from snapshots import differences, snapshot

OUTPUT = "select sum(output_tokens) from usage_events"


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def copy_of(history, other):
    shutil.copytree(history.folder, other.folder)
    return other


def test_an_older_snapshot_of_a_source_takes_nothing_away(laptop, machine):
    session = laptop.say("Start", 1)
    laptop.sync(labels={"run": "early"})
    older = copy_of(laptop, machine("older"))
    session.prompt("Go on")
    session.reply("Gone on.", output=20)
    session.title("Renamed", custom=True)
    laptop.sync(labels={"run": "late"})
    one, other = machine("one"), machine("other")
    one.merge(older, laptop)
    other.merge(laptop, older)

    assert other.rows("select title, output_tokens from sessions") == [("Renamed", 21)]
    assert other.value("select labels ->> 'run' from provenance") == "late"
    assert differences(snapshot(one.db), snapshot(other.db)) == []


def test_the_newest_change_to_a_tag_wins_even_a_removal(laptop, machine):
    session = laptop.say("Start", 1)
    laptop.sync()
    for pair in ("verdict=good", "draft", "kept"):
        laptop.json("tag", "thread", session.id, pair)
    desktop = copy_of(laptop, machine("desktop"))
    time.sleep(0.002)
    desktop.json("tag", "thread", session.id, "verdict=bad")
    laptop.json("tag", "thread", session.id, "draft", "--delete")

    for name, order in (("one", (laptop, desktop)), ("other", (desktop, laptop))):
        merged = machine(name)
        merged.merge(*order)
        assert merged.merge(*order)["changed_notes"] == 0
        tags = {tag["key"]: tag["value"] for tag in merged.json("tags")["results"]}
        assert (sorted(tags), tags["verdict"]) == (["kept", "verdict"], "bad")


@pytest.mark.parametrize("beside", [(), ("-wal",), ("-wal", "-shm")], ids=str)
def test_inputs_are_left_as_they_were(laptop, machine, beside):
    session = laptop.say("Start", 1)
    laptop.sync()
    laptop.json("tag", "thread", session.id, "kept")
    given = machine("given")
    given.folder.mkdir()
    writer = sqlite3.connect(laptop.db, isolation_level=None)
    if beside:
        writer.execute("update provenance set hostname = 'only-in-the-log'")
    for ending in (".db", "-notes.db", *(f".db{each}" for each in beside)):
        shutil.copy(laptop.folder / f"history{ending}", given.folder)
    writer.close()
    before, merged = files(given.folder), machine("merged")
    assert merged.json("merge", *given.folder.glob("*.db"))["inputs"] == 1

    assert files(given.folder) == before
    assert merged.value("select hostname from provenance") == ("only-in-the-log" if beside else "laptop")


def test_what_cannot_be_merged_is_refused_before_anything_is(laptop, machine):
    laptop.say("Start", 1)
    laptop.sync()
    newer, published, foreign, text, merged = map(
        machine, ("newer", "published", "foreign", "text", "merged")
    )
    copy_of(laptop, newer).rows("pragma user_version = 999")
    laptop.json("publish", published.folder)
    foreign.folder.mkdir()
    foreign.rows("create table recipes (name)")
    text.folder.mkdir()
    text.db.write_text("Not a database at all, but long enough to look at." * 9)

    for other, reason in (
        (newer, "newer release"),
        (published, "published copy"),
        (foreign, "not a history"),
        (text, "not a"),
        (machine("absent"), "no such file"),
    ):
        result = merged.run("merge", laptop.db, other.db)
        assert result.exit_code == 1 and reason in result.stderr and str(other.db) in result.stderr
    assert not merged.db.exists()
    assert laptop.run("merge", laptop.db).exit_code == 2


def test_what_any_machine_forgot_stays_forgotten(laptop, machine):
    private = laptop.say("Plan the zanzibar surprise", 1)
    laptop.say("Fix the cart", 20)
    laptop.sync()
    laptop.json("tag", "thread", private.id, "trip")
    desktop = copy_of(laptop, machine("desktop"))
    laptop.json("forget", private.id, "--yes")
    one, other = machine("one"), machine("other")
    for merged, order in ((one, (laptop, desktop)), (other, (desktop, laptop)), (laptop, (desktop,))):
        for each in order:
            merged.merge(each)

        assert merged.value(OUTPUT) == 20
        assert "zanzibar" not in repr(snapshot(merged.db))
        assert merged.json("tags")["results"] == []


def test_questions_filter_and_group_by_host_user_and_label(laptop, desktop, machine, tmp_path):
    for each, output, team in ((laptop, 1, "web"), (desktop, 20, "data")):
        each.say("Work", output)
        each.save()
        each.json("sync", "--claude", each.claude.folder, "--label", f"team={team}", "--label", "run=7")
        each.rows("update provenance set os_user = ?", f"{team}-dev")
        each.json("push", tmp_path / "team")
    merged = machine("merged")
    merged.merge(laptop, desktop)

    for place in ((), ("--from", tmp_path / "team")):

        def rows(name, value, place=place):
            return merged.json("ask", "cost_by_project", "-p", name, value, *place)["results"]

        for name, value in (("host", "desktop"), ("user", "data-dev"), ("label", "team=data")):
            assert [row["output_tokens"] for row in rows(name, value)] == [20]
        for by, first, second in (("host", "laptop", "desktop"), ("label:team", "web", "data")):
            found = sorted(rows("by", by), key=lambda row: row["output_tokens"])
            assert [row["output_tokens"] for row in found] == [1, 20]
            assert first in found[0].values() and second in found[1].values()
    assert len(merged.json("ask", "cost_by_project", "-p", "by", "user")["results"]) == 2


def test_the_archive_comes_too(laptop, machine, tmp_path):
    session = laptop.say("Start", 1)
    laptop.sync()
    older, merged = copy_of(laptop, machine("older")), machine("merged")
    session.prompt("Go on")
    session.reply("Gone on.", output=20)
    laptop.sync()
    shutil.rmtree(laptop.folder / "history.archive")
    laptop.sync()  # The same bytes, in other pieces.
    merged.merge(older)
    merged.merge(laptop)
    once = files(merged.folder / "history.archive")
    merged.merge(older, laptop)

    assert files(merged.folder / "history.archive") == once
    assert merged.json("status", "--verify")["archive"]["pieces_checked"] == 1
    assert merged.sync({}).units_read == 0
    (path,) = merged.json("restore", session.id, "--to", tmp_path / "back")["written"]
    assert Path(path).read_bytes() == session.path.read_bytes()
    merged.db.unlink()
    merged.sync({})
    assert merged.rows(
        "select hostname, output_tokens from usage_events join provenance using (source_id)"
    ) == [
        ("laptop", 1),
        ("laptop", 20),
    ]


def test_the_archive_can_be_left_and_its_damage_is_named(laptop, machine):
    laptop.say("Start", 1)
    laptop.sync()
    next(laptop.folder.glob("history.archive/pieces/*/*")).write_bytes(b"rot")
    merged = machine("merged")

    assert merged.json("merge", laptop.db, "--no-archive")["warnings"] == []
    assert not (merged.folder / "history.archive").exists()
    (warning,) = merged.merge(laptop)["warnings"]
    assert "is damaged" in warning
    merged.sync({}, full=True)
    assert merged.value(OUTPUT) == 1


def test_what_was_forgotten_comes_in_through_no_archive_fork_or_tag(laptop, machine):
    private = laptop.say("Plan the zanzibar surprise", 1)
    laptop.sync()
    desktop = copy_of(laptop, machine("desktop"))
    desktop.json("forget", private.id, "--yes")
    private.prompt("Book the zanzibar flight")
    private.reply("Booked.")
    fork = private.fork()
    fork.prompt("Fix the cart")
    fork.reply("Fixed.", output=20)
    laptop.sync()
    copied = laptop.value(
        "select min(item_id) from items where thread_id = ? and text like '%zanz%'", fork.id
    )
    laptop.json("tag", "item", copied, "note=zanzibar")

    desktop.merge(laptop)

    pieces = Archive(desktop.db).pieces
    kept = [*files(desktop.folder).items(), *enumerate(pieces.contents(each.stem for each in pieces.files()))]
    assert [name for name, content in kept if b"zanzibar" in content and "claude" not in str(name)] == []
    desktop.db.unlink()
    desktop.sync({})
    assert desktop.value(OUTPUT) == 20


@pytest.mark.parametrize("step", ["_clean_notes", "_delete_derived", "_wipe"])
def test_a_merge_that_is_killed_while_it_purges_leaves_no_tag(laptop, machine, monkeypatch, step):
    private = laptop.say("Plan the surprise", 1)
    laptop.sync()
    laptop.json("tag", "thread", private.id, "trip=zanzibar")
    desktop = copy_of(laptop, machine("desktop"))
    laptop.json("forget", private.id, "--yes")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(purging, step, lambda *_: 1 / 0)
        desktop.merge(laptop)

    desktop.sync({})

    assert b"zanzibar" not in (desktop.folder / "history-notes.db").read_bytes()
