"""Each limit at its very edge. Those of hundreds of megabytes and more are scaled down."""

import json
import tracemalloc

import pytest
import zstandard

from agent_history_ingest.model import limits
from agent_history_ingest.syncing import parsing
from exported_traces import simple_run

at_and_past = pytest.mark.parametrize("excess", [0, 1])


@pytest.fixture
def transcript(history):
    session = history.claude.session()
    session.prompt("Go")
    session.tool("store", {"value": "FILL"})
    session.reply("Done")
    history.save()
    (path,) = history.folder.rglob("*.jsonl")
    return path


@at_and_past
def test_the_length_of_a_line(history, transcript, monkeypatch, excess):
    monkeypatch.setattr(limits, "LINE_BYTES", 50_000)
    (line,) = [each for each in transcript.read_bytes().splitlines() if b"FILL" in each]
    longer = line.replace(b"FILL", b"x" * (50_000 + excess - len(line) + len("FILL")))
    transcript.write_bytes(transcript.read_bytes().replace(line, longer))

    assert history.sync(save=False).bad_lines == excess


@at_and_past
def test_the_nesting_of_a_line(history, transcript, excess):
    # The record, its message, the content, the block and its input are the first five levels.
    depth = 200 + excess - 5
    # The lone surrogate sends the line to the decoder that looks at all of it.
    nest = b"[" * depth + rb'"\ud800"' + b"]" * depth
    transcript.write_bytes(transcript.read_bytes().replace(b'"FILL"', nest))

    assert history.sync(save=False).bad_lines == excess


@at_and_past
def test_the_size_of_a_decompressed_file(history, monkeypatch, excess):
    history.codex.session().prompt("Go")
    history.save()
    (path,) = history.folder.rglob("*.jsonl")
    content = path.read_bytes()
    path.rename(path.with_suffix(".jsonl.zst")).write_bytes(zstandard.compress(content))
    monkeypatch.setattr(limits, "DECOMPRESSED_BYTES", len(content) - excess)

    assert len(history.sync(save=False).problems) == excess


@at_and_past
def test_the_length_of_a_search_query(demo, excess):
    query = " ".join(f"w{number}" for number in range(300))[: 1000 + excess]

    assert ("at most 1,000 characters" in demo.run("search", query).output) == bool(excess)


@at_and_past
async def test_the_size_of_a_trace_post(history, transcript, monkeypatch, excess):
    monkeypatch.setenv("AGENT_HISTORY_TOKEN", "token-for-tests")
    history.sync()
    body = json.dumps({"data": simple_run("trace_1", "Why?")}).ljust(20 * 1024**2 + excess)

    response = await (await history.serve()).client.post(
        "/-/history/history/traces", content=body, headers={"Authorization": "Bearer token-for-tests"}
    )

    assert response.status_code == (413 if excess else 200)


@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_a_huge_file_is_never_held_whole(history, monkeypatch, runtime):
    monkeypatch.setattr(parsing, "BATCH_BYTES", 1024**2)
    session = getattr(history, runtime).session()
    for _ in range(200):
        session.prompt("Show the log")
        session.run("cat log", "." * 100_000)
    history.save()
    (path,) = history.folder.rglob("*.jsonl")

    tracemalloc.start()
    try:
        history.sync(save=False, workers=0, archive=False)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert history.value("select tool_calls from threads") == 200
    assert peak < path.stat().st_size / 2
