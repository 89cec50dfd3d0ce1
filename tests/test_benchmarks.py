"""The benchmark's made-up inputs are read as their generators mean them."""

import pytest

from agent_history_ingest.demo.transcripts import ClaudeHome, CodexHome
from benchmarks.appending import append_turn
from benchmarks.bench import Bench
from benchmarks.groups.sync import check_totals
from benchmarks.processes import BenchmarkError
from benchmarks.synthetic import write_history
from benchmarks.synthetic.small_stores import write_small_stores


def test_a_synthetic_history_yields_its_totals(history):
    bench = Bench(history.folder / "bench", runs=1)
    write_history(bench.history, 8)

    check_totals(bench)

    assert bench.rows("select distinct runtime, relation from threads order by 1, 2") == [
        ("claude", None),
        ("claude", "subagent"),
        ("codex", None),
    ]
    [(missed,)] = bench.rows("select avg(cached_input_tokens = 0) from usage_events")
    assert 0.01 < missed < 0.05


@pytest.mark.parametrize("agent", ["claude", "codex", "legacy codex"])
def test_a_turn_is_added_to_a_copy_of_a_home_and_not_to_the_home(history, agent):
    home = history.folder / "somebody"
    if agent == "claude":
        session = (store := ClaudeHome(home / ".claude")).session()
    else:
        session = (store := CodexHome(home / ".codex")).session(legacy=agent != "codex")
    session.prompt("First")
    session.reply("Done.")
    session.title("The last line is no reply")
    (store.save() / "auth.json").write_text("{}")
    before = {path: path.stat().st_ctime_ns for path in home.rglob("*")}
    bench = Bench(history.folder / "bench", runs=1)

    bench.use_home(home)
    append_turn(bench.largest_file, "Second")

    history.sync({folder.name: folder for folder in bench.history.iterdir()})
    assert history.column("select text from items where kind = 'prompt' order by seq") == ["First", "Second"]
    assert {path: path.stat().st_ctime_ns for path in home.rglob("*")} == before
    assert not list(bench.history.rglob("auth.json"))


def test_a_home_without_transcripts_is_refused(tmp_path):
    with pytest.raises(BenchmarkError, match="holds no transcript of Claude Code or Codex"):
        Bench(tmp_path / "bench", runs=1).use_home(tmp_path / "nobody")


def test_each_small_store_holds_a_thread(history):
    history.sync(roots := write_small_stores(history.folder))

    assert history.column("select runtime from threads order by 1") == sorted(roots)
