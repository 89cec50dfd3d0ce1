"""The result depends only on the files: not on their order, the workers, or how often sync ran."""

import os
import random
import shutil

import pytest

from agent_history_ingest import sync
from agent_history_ingest.store import writer
from agent_history_ingest.syncing import parsing
from snapshots import differences, snapshot

SEEDS = range(int(os.environ.get("GROWTH_SEEDS", "3")))
ROUNDS = 5


def work(session):
    session.prompt("Make parseConfigFile accept 設定 and café")
    session.read("config.py", "old\n", thinking="Look first.")
    session.queued_prompt("And keep the comments")
    session.edit("config.py", "old", "new", say="Editing.", cached=900)
    session.run("pytest", "1 failed", exit_code=1)
    child = session.subagent("Find the callers")
    child.run("rg parse", "main.py")
    child.reply("One caller.")
    child.finish()
    session.commit()
    session.pull_request()
    session.reply("Done.", output=70)
    session.title("Config parsing")
    fork = session.fork()
    fork.prompt("Try another way")
    fork.run("sleep 100", None)
    fork.interrupt()
    grandchild = fork.fork()
    grandchild.prompt("A third way")
    grandchild.reply("No.")
    session.compact()
    session.prompt("One more thing")
    session.reply("Here it is.")


def tell_stories(history):
    claude, codex, legacy = (
        history.claude.session(),
        history.codex.session(),
        history.codex.session(legacy=True),
    )
    for session, undo in ((claude, claude.rewind), (codex, codex.revert), (legacy, legacy.rollback)):
        work(session)
        undo()
        session.prompt("Not that: this")
        session.reply("Very well.")
    claude.cost_state()
    for copy in (claude.fork(marked=False), claude.continue_in()):
        copy.prompt("Carry on")
        copy.reply("Carrying on.")
    history.save()


def grow_and_compare(original, runtime, folder, seed, monkeypatch, in_workers):
    chance, root = random.Random(seed), folder / "growing"
    root.mkdir()
    steps = [[] for _ in range(ROUNDS)]
    for path in sorted(path for path in original.rglob("*") if path.is_file()):
        content = path.read_bytes()
        # Another program's database is never seen half-written.
        cuts = 0 if ".sqlite" in path.name else chance.randrange(ROUNDS)
        sizes = [*sorted(chance.randint(0, len(content)) for _ in range(cuts)), len(content)]
        for step, size in zip(sorted(chance.sample(range(ROUNDS), len(sizes))), sizes, strict=True):
            steps[step].append((root / path.relative_to(original), content[:size]))
    with monkeypatch.context() as patch:
        patch.setattr(parsing, "BATCH_BYTES", chance.choice([2_000, 20_000]))
        patch.setattr(writer, "LONG_THREAD_RESPONSES", seed % 2 * 100)
        in_workers(f"import {parsing.__name__} as parsing; parsing.BATCH_BYTES = {parsing.BATCH_BYTES}")
        with_workers = chance.randrange(ROUNDS)
        for number, step in enumerate(steps):
            for path, content in step:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            report = sync(
                folder / "grown.db", {runtime: root}, workers=seed % 3 if number == with_workers else 0
            )
            assert report.problems == []
    sync(folder / "once.db", {runtime: root})
    shutil.rmtree(root)

    found = differences(snapshot(folder / "once.db"), snapshot(folder / "grown.db"))
    assert not found, "\n".join(found)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_built_files_synced_as_they_grow_equal_one_sync(history, runtime, seed, monkeypatch, in_workers):
    tell_stories(history)
    grow_and_compare(history.folder / runtime, runtime, history.folder, seed, monkeypatch, in_workers)


def test_a_full_sync_changes_nothing(history):
    tell_stories(history)
    history.sync()
    before = snapshot(history.db)

    history.sync(full=True)

    assert differences(before, snapshot(history.db)) == []
    assert (
        history.value("select sum(output_tokens) from usage_events")
        == (history.claude.billed + history.codex.billed).output
    )
