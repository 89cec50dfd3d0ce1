"""Compressed files that are cut, junk or damaged. What is whole in them is kept, and the rest is reported."""

import json
import zipfile

import pytest
import zstandard

import exported_traces as traces
import reader_checks as checks
from ingest.readers.test_claude_ai import ASK, chat, export

PROMPTS = "select text from items where kind = 'prompt' order by ts"


def in_blocks(*texts):
    """One frame, as pieces that each end with a text's block. The last piece closes the frame."""
    frame = zstandard.ZstdCompressor(write_checksum=True).compressobj()
    blocks = [frame.compress(text) + frame.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK) for text in texts]
    return [*blocks, frame.flush()]


@pytest.fixture
def rollout(history):
    """Where the compressed file belongs, and the lines of each of its three turns."""
    session, turns = history.codex.session(), []
    for word in ("one", "two", "three"):
        session.prompt(word)
        session.reply("Yes.")
        (plain,) = history.codex.save().rglob("rollout-*.jsonl")
        turns.append(plain.read_bytes()[sum(map(len, turns)) :])
    plain.unlink()
    return plain.with_suffix(".jsonl.zst"), turns


DAMAGE = {
    "cut in a block": (lambda a, b, c, end: a + b + c[:20], ["one", "two"], "cut short"),
    "cut between blocks": (lambda a, b, c, end: a + b, ["one", "two"], "cut short"),
    "cut in the checksum": (lambda a, b, c, end: a + b + c + end[:-2], ["one", "two", "three"], "cut short"),
    "cut in the header": (lambda a, b, c, end: a[:3], [], "not zstd"),
    "a bad block": (lambda a, b, c, end: a + b + b"\xff" * 40 + end, ["one", "two"], "is damaged"),
    "a wrong checksum": (
        lambda a, b, c, end: a + b + c + end[:-4] + b"oops",
        ["one", "two", "three"],
        "is damaged",
    ),
    "junk after it": (lambda *parts: b"".join(parts) + b"junk", ["one", "two", "three"], "not zstd"),
    "junk before it": (lambda *parts: b"junk" + b"".join(parts), ["one", "two", "three"], "not zstd"),
    "junk": (lambda *parts: b"no newline here", [], "not zstd"),
    "empty": (lambda *parts: b"", [], "empty"),
}


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_rollout_is_reported_until_it_is_mended(history, rollout, how):
    (path, turns), (damage, kept, said) = rollout, DAMAGE[how]
    path.write_bytes(damage(*in_blocks(*turns)))

    for _ in range(2):
        (problem,) = history.sync(save=False).problems
        assert problem.path == str(path) and said in problem.reason
    assert history.column(PROMPTS) == kept
    assert said in history.json("status")["sources"][0]["problem"]

    path.write_bytes(b"".join(in_blocks(*turns)))

    assert history.sync(save=False).problems == []
    assert history.column(PROMPTS) == ["one", "two", "three"]
    assert history.value("select sum(output_tokens) from usage_events") == 30
    assert history.json("status")["sources"][0]["problem"] is None
    checks.assert_archive_gives_the_same_rows(history, path.unlink)


async def test_health_names_a_cut_file(history, rollout):
    path, turns = rollout
    path.write_bytes(in_blocks(*turns)[0])
    assert history.run("sync", "--codex", history.codex.folder).exit_code == 1

    page = await (await history.serve()).client.get("/-/history/history/health")

    assert "compressed data is cut short" in page.text.partition(path.name)[2].partition("</li>")[0]


def test_frames_after_a_damaged_one_are_read(history, tmp_path):
    first, second, third = (
        zstandard.compress(traces.lines(traces.simple_run(name, name)).encode()) for name in "abc"
    )
    (path := tmp_path / "traces.jsonl.zst").write_bytes(first + second[:30] + third)

    assert len(history.sync({"agents-sdk": path}).problems) == 1
    assert history.column(PROMPTS) == ["a", "c"]


@pytest.mark.parametrize(
    "pack",
    [
        lambda turns: b"".join(map(zstandard.compress, turns)),
        lambda turns: b"\x50\x2a\x4d\x18\x02\0\0\0hi" + zstandard.compress(b"".join(turns)),
        lambda turns: zstandard.compress(b"".join(turns) + b" " * 400_000),
        b"".join,
    ],
    ids=["many frames", "a skippable frame", "a block of one byte", "not compressed at all"],
)
def test_what_is_unusual_but_sound_is_no_problem(history, rollout, pack):
    path, turns = rollout
    path.write_bytes(pack(turns))

    assert history.sync(save=False).problems == []
    assert history.column(PROMPTS) == ["one", "two", "three"]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("rest", [b"", b"\xff" * 500], ids=["cut", "overwritten"])
def test_a_damaged_zip_keeps_its_whole_conversations(history, tmp_path, method, rest):
    path, long = tmp_path / "downloads/data.zip", ASK | {"filler": list(range(3000))}
    path.parent.mkdir()
    with zipfile.ZipFile(path, "w", method) as zipped:
        zipped.writestr("users.json", json.dumps([{"email": checks.MARKER}]))
        zipped.writestr("conversations.json", json.dumps([chat(ASK, uuid="first"), chat(long, uuid="last")]))
    whole = path.read_bytes()
    path.write_bytes(whole[:3000] + rest + (rest and whole[3000 + len(rest) :]))

    (problem,) = history.sync({"claude-ai": path.parent}).problems

    assert "the zip is damaged" in problem.reason
    assert history.column("select thread_id from threads") == ["first"]
    checks.assert_marker_is_nowhere(history)
    path.write_bytes(whole)
    assert history.sync({"claude-ai": path.parent}).problems == []
    assert history.column("select thread_id from threads order by 1") == ["first", "last"]


@pytest.mark.parametrize("junk", [b"", b"<html>The link has expired</html>"])
def test_junk_that_is_named_as_a_zip_is_reported_beside_a_sound_one(history, tmp_path, junk):
    (path := export(tmp_path / "downloads/a.zip", chat(ASK)).with_name("b.zip")).write_bytes(junk)

    assert [problem.path for problem in history.sync({"claude-ai": path.parent}).problems] == [str(path)]
    assert history.value("select count(*) from threads") == 1
