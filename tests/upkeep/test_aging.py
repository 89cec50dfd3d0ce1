"""`keep_tool_text`: old tool output leaves the database, and everything that showed it still does."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest
import zstandard
from msgspec.structs import replace

from agent_history_ingest.archive.outputs import MISSING, Outputs
from agent_history_ingest.editing import shedding
from agent_history_ingest.model.rows import ToolCall
from agent_history_ingest.readers import reader_for
from agent_history_ingest.store import shrinking
from agent_history_ingest.store.batch import Batch
from datasette_agent_history.base.capabilities import named
from datasette_agent_history.base.history import History as Opened
from datasette_agent_history.mcp import tools
from datasette_agent_history.upkeep import aging
from invented import noise, password
from snapshots import differences, snapshot
from support import History

NOT_SEARCHED = "Older tool output was not searched"


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def printed(word):
    return "\n".join(f"line {number} of the {word} log, 注文" for number in range(60))


@pytest.fixture
def keep(history, tmp_path, monkeypatch):
    """Sets the period, syncs as the command does, and gives the warnings."""
    monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(config := tmp_path / "config.yaml"))

    def sync(period, *flags, of=history, save=True):
        config.write_text(json.dumps({"keep_tool_text": period, "link": False}))
        if save:
            of.save()
        return of.json("sync", f"--claude={of.claude.folder}", *flags)["warnings"]

    return sync


@pytest.fixture
def old(history):
    """A session of 200 days ago. There is also one of 100 days ago, and one of yesterday."""
    for word, days in (("walrus", 200), ("heron", 100), ("otter", 1)):
        session = history.claude.session(cwd=f"/work/p{days}", at=days_ago(days))
        session.prompt("Build it")
        session.run("make", printed(word))
        session.reply("Built.")
    return history.claude.sessions[0]


def held(history):
    """The word of each long output that is in the database."""
    sql = "select output from item_blobs join items using (item_id) where output like 'line 0 %' order by ts"
    return [output.split()[4] for output in history.column(sql)]


def shown(history, session):
    turns = history.json("show", session.id, "--turns")["turns"]
    return [item["output"] for turn in turns for item in turn["items"] if item["kind"] == "tool_call"]


def in_pieces(history):
    return b"".join(zstandard.decompress(path.read_bytes()) for path in Outputs(history.db).pieces.files())


def test_old_output_leaves_and_comes_back_as_if_it_never_had(history, old, keep, found):
    old.fork().prompt("Try another way")
    keep(None)
    never = snapshot(history.db)

    assert keep("90d") == []
    assert (held(history), found("walrus OR heron"), found("otter")) == (["otter"], [], ["tool_call"])
    assert found("make") == ["tool_call"] * 3
    assert history.run("check").exit_code == 0
    assert history.json("status")["tool_text"]["archived_outputs"] == 3
    assert "kept for 90d. Only in the archive, and not searched: 3 outputs" in history.run("status").stdout

    shutil.rmtree(history.claude.folder / "projects/-work-p100")
    keep("5mo", save=False)
    assert (held(history), found("heron")) == (["heron", "otter"], ["tool_call"])

    keep(None)
    assert differences(snapshot(history.db), never) == []
    assert not Outputs(history.db).folder.exists()


def test_the_file_shrinks(history, old, keep):
    for number in range(20):
        old.run("cat data", f"{noise(8, seed=str(number))} " * 3000)
    keep(None)
    history.rows("vacuum")
    before = history.db.stat().st_size
    keep("90d")
    assert before - history.db.stat().st_size > 20 * 27_000 * 0.9


def test_a_sync_with_nothing_to_move_does_not_look(history, old, keep, monkeypatch):
    keep("90d")
    monkeypatch.setattr(aging, "_hold_to", lambda *_: ["It looked."])
    history.claude.sessions[-1].run("make", printed("stoat"))
    assert keep("90d") == keep("90d") == []
    assert keep("91d") == ["It looked."]


def test_what_other_answers_rest_on_stays(history, old, keep):
    old.run("pytest", f"{printed('failing')}\nValueError: no cart", exit_code=1)
    old.run("git commit -m 'Fix it'", f"[main 1a2b3c4] Fix it\n{printed('hook')}")
    old.run("ls", "a short listing")
    keep(None)
    asked = [("errors",), ("brief", old.id), ("report", "--since", "1y"), ("ask", "tool_errors")]
    before = [history.json(*each) for each in asked]
    keep("90d")
    assert history.value("select count(*) from item_blobs where output is null") == 2
    assert [history.json(*each) for each in asked] == before


async def test_every_way_out_gives_the_same_text(history, old, keep, tmp_path):
    async def ways_out(name):
        datasette, item = await history.serve(), history.value("select item_id from item_blobs limit 1")
        pages = [
            await datasette.client.get(f"/-/history/history/{page}/{item}.json")
            for page in ("session", "item")
        ]
        history.json("publish", tmp_path / name, "--level", "full")
        with Opened(history.db) as opened:
            for_agents = tools.answer(opened, named("show"), {"id": old.id, "include_tools": True})
        return [
            *(page.json() for page in pages),
            for_agents,
            shown(history, old),
            history.run("export", old.id, "--depth", "full").stdout,
            History(tmp_path / name).column("select output from item_blobs order by item_id"),
        ]

    keep(None)
    before = await ways_out("before")
    keep("0d")
    assert held(history) == []
    assert await ways_out("after") == before
    assert all("59 of the" in str(each) for each in before)


def test_a_push_has_the_text_and_does_not_replace_it_with_a_loss(history, old, keep, tmp_path):
    import duckdb

    def pushed():
        with duckdb.connect(target) as db:
            return sorted(output for (output,) in db.execute("select output from item_blobs").fetchall())

    target, whole = str(tmp_path / "team.duckdb"), [printed(word) for word in ("heron", "otter", "walrus")]
    keep("90d")
    history.json("push", target, "--level", "full")
    assert pushed() == whole

    old.prompt("Once more")
    keep("90d")
    shutil.rmtree(Outputs(history.db).folder)
    refused = history.run("push", target, "--level", "full")
    assert (refused.exit_code, "has lost 1 of the outputs" in refused.stderr) == (1, True)
    assert pushed() == whole


@pytest.mark.parametrize(
    ("arguments", "is_said"),
    [
        (["search", "walrus"], True),
        (["search", "make", "--in", "tools", "--tool", "bash"], True),
        (["search", "make", "--project", "p200"], True),
        (["search", "make", "--in", "dialogue"], False),
        (["search", "make", "--since", "30d"], False),
        (["search", "make", "--project", "p1"], False),
        (["search", "make", "--tool", "Read"], False),
        (["ask", "term_usage"], True),
        (["ask", "term_usage", "--since", "30d"], False),
    ],
)
def test_search_says_what_it_did_not_cover(history, old, keep, arguments, is_said):
    old.read("cart.py", "short")
    keep("90d")
    assert (NOT_SEARCHED in history.run(*arguments).stderr) == is_said


async def test_every_surface_of_search_says_so_while_it_is_true(history, old, keep):
    async def saying():
        page = await (await history.serve()).client.get("/-/history/history/search?q=walrus")
        with Opened(history.db) as opened:
            for_agents = tools.answer(opened, named("search"), {"query": "walrus"})
        answers = [
            page.text,
            history.json("search", "walrus"),
            for_agents,
            history.json("show", old.id, "-q", "log"),
        ]
        in_sql = history.json("sql", "select output from item_blobs")["warnings"]
        return [NOT_SEARCHED in str(each) for each in answers] + [bool(in_sql)]

    keep("1y")
    assert await saying() == [False] * 5
    keep("90d")
    assert await saying() == [True] * 5


def test_a_secret_that_only_old_output_reveals_is_still_removed(history, old, keep):
    secret, recent = password(), history.claude.sessions[-1]
    old.run("cat .env", f"{printed('secret')}\nDATABASE_PASSWORD={secret}\n")
    recent.reply(f"I logged in with {secret} today.")
    keep("90d")
    shutil.rmtree(history.db.with_suffix(".archive"))
    assert "I logged in with [REDACTED:" in history.run("export", recent.id).stdout


def test_a_later_rule_learns_from_the_output_that_left(history, old, keep, tmp_path):
    recent = history.claude.sessions[-1]
    old.run("cat door", f"{printed('door')}\nthe door opens to Zebra4Quilt9\n")
    recent.reply("I tried Zebra4Quilt9 today.")
    keep("90d")
    assert held(history) == ["otter"]
    (tmp_path / "config.yaml").write_text(json.dumps({"redact": {"patterns": [r"door opens to (\w+)"]}}))
    assert "I tried [REDACTED:" in history.run("export", recent.id).stdout
    history.json("publish", tmp_path / "copy")
    assert not History(tmp_path / "copy").rows("select 1 from items where text like '%Zebra4%'")


def test_without_an_archive_nothing_leaves_until_there_is_one(history, old, keep):
    (refusal,) = keep("90d", "--no-archive")
    assert "needs the archive" in refusal
    shutil.rmtree(history.claude.folder / "projects/-work-p100")
    (left,) = keep("90d", save=False)
    assert "left the output of 1 thread in the database" in left
    assert held(history) == ["heron", "otter"]


@pytest.mark.parametrize("damage", [os.unlink, lambda path: path.write_bytes(b"rot")])
def test_a_damaged_archive_is_refused_until_it_is_mended(history, old, keep, damage):
    keep(None)
    damage(piece := next(history.db.with_suffix(".archive").glob("pieces/*/*")))
    (refusal,) = keep("90d", save=False)
    assert all(words in refusal for words in ("not sound", piece.name, "sync --full"))
    assert held(history) == ["walrus", "heron", "otter"]
    keep("90d", "--full", save=False)
    assert held(history) == ["otter"]


def test_text_that_does_not_read_back_stays(history, old, keep, monkeypatch):
    monkeypatch.setattr(Outputs, "texts", lambda *_: {})
    (warning,) = keep("90d")
    assert "does not give back what was written" in warning
    assert held(history) == ["walrus", "heron", "otter"]


def test_lost_output_is_said_to_be_and_is_read_again_from_the_transcripts(history, old, keep, tmp_path):
    keep("90d")
    shutil.rmtree(Outputs(history.db).folder)
    shutil.rmtree(history.claude.folder / "projects/-work-p200")
    assert shown(history, old) == [MISSING]
    assert "has lost 1" in history.json("brief", old.id)["warnings"][0]
    assert "has lost 2 of the outputs" in history.run("status", "--verify").stderr
    assert "has lost 2" in history.json("publish", tmp_path / "copy", "--level", "full")["warnings"][0]
    assert MISSING in History(tmp_path / "copy").column("select output from item_blobs")
    assert "has lost 2" in keep("90d", save=False)[0]
    assert "has lost 2" in keep(None, save=False)[0]
    assert keep(None, "--full", save=False) == []
    assert held(history) == ["walrus", "heron", "otter"]


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    ("before", "after", "step"),
    [
        (None, "90d", (shedding, "_set_outputs")),
        (None, "90d", (shedding, "add_to_setting")),
        (None, "90d", (shrinking, "shrink")),
        ("90d", None, (shedding, "_sweep")),
    ],
)
def test_the_next_sync_finishes_what_was_cut_short(history, old, keep, before, after, step):
    def die(*_):
        raise Killed

    keep(before)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(*step, die)
        keep(after)
    assert shown(history, old) == [printed("walrus")]
    assert keep(after) == []
    assert held(history) == (["otter"] if after else ["walrus", "heron", "otter"])
    assert len(list(Outputs(history.db).pieces.files())) == (2 if after else 0)


def test_a_session_that_is_resumed_or_read_again_keeps_its_text(history, old, keep):
    keep("90d")
    old.clock.catch_up(days_ago(2))
    old.prompt("Go on")
    old.run("make", printed("stoat"))
    for flags in ([], ["--full"]):
        assert keep("90d", *flags) == []
        assert shown(history, old) == [printed("walrus"), printed("stoat")]
    assert held(history) == ["stoat", "otter"]


def test_a_later_reader_has_the_last_word_and_leaves_no_piece_behind(history, old, keep, monkeypatch):
    def reworded(batch, rows, *rest):
        rows = (replace(row, output=row.output.upper()) if type(row) is ToolCall else row for row in rows)
        add(batch, rows, *rest)

    keep("90d")
    add, reader = Batch.add, type(reader_for("claude"))
    monkeypatch.setattr(Batch, "add", reworded)
    monkeypatch.setattr(reader, "version", reader.version + 1)
    assert shown(history, old) == [printed("walrus")]
    keep("90d", "--workers=0")
    assert shown(history, old) == [printed("walrus").upper()]
    assert (b"WALRUS" in in_pieces(history), b"walrus" in in_pieces(history)) == (True, False)


def test_forgetting_reaches_the_output_that_left_and_a_forks_copy_of_it(history, old, keep):
    fork = old.fork()
    fork.prompt("Try another way")
    fork.run("make", printed("stoat"))
    keep("90d")
    assert in_pieces(history).count(b"line 0 of the walrus") == 2
    history.json("forget", old.id, "--yes")
    assert (b"walrus" in in_pieces(history), b"heron" in in_pieces(history)) == (False, True)
    assert shown(history, fork) == [printed("stoat")]


@pytest.mark.parametrize("flags", [[], ["--no-archive"]])
def test_a_merge_takes_the_text_out_of_the_inputs_archive(history, old, keep, tmp_path, flags):
    keep("90d")
    merged = History(tmp_path / "merged")
    assert merged.json("merge", history.db, *flags)["warnings"] == []
    assert held(merged) == ["walrus", "heron", "otter"]
    assert merged.json("search", "walrus")["total"] == 1


def test_a_merge_never_passes_over_lost_text_in_silence(history, old, keep, tmp_path):
    whole, new = History(tmp_path / "whole"), History(tmp_path / "new")
    keep("90d")
    whole.json("merge", history.db)
    shutil.rmtree(history.db.with_suffix(".archive"))
    refused = new.run("merge", history.db)
    assert (refused.exit_code, "Put its archive beside it" in refused.stderr) == (1, True)
    for each in (whole, new):
        assert "merged without some text" in each.json("merge", history.db, "--no-archive")["warnings"][0]
    assert (shown(whole, old), shown(new, old)) == ([printed("walrus")], [MISSING])
    new.json("merge", whole.db)
    assert (shown(new, old), new.value("select count(*) from archived_outputs")) == ([printed("walrus")], 0)


@pytest.mark.parametrize("period", [90, "90", "3m", "-1d", "soon", True, "9999y"])
def test_a_period_that_is_none_is_named(history, keep, tmp_path, period):
    (tmp_path / "config.yaml").write_text(json.dumps({"keep_tool_text": period}))
    assert "keep_tool_text must be a period such as 90d" in history.run("sync").stderr
