"""Large families of forks: the work follows what is new, and the result is that of one sync."""

import os
import random

import pytest

from agent_history_ingest import sync
from agent_history_ingest.store import ownership
from snapshots import differences, snapshot

KINDS = ["claude", "paginated", "legacy"]


def first_of(history, kind):
    return history.claude.session() if kind == "claude" else history.codex.session(legacy=kind == "legacy")


def take_turn(session, number):
    session.wait(60)
    session.prompt(f"Step {number}")
    session.run("make", "ok", output=1)
    if number % 3 == 0:
        session.pull_request()
    session.reply("Done.", output=10)
    return session


@pytest.mark.parametrize("kind", KINDS)
def test_one_more_turn_in_a_chain_leaves_the_other_threads_alone(history, kind, monkeypatch):
    newest = take_turn(first_of(history, kind), 1)
    for number in (2, 4, 5):
        newest = take_turn(newest.fork(), number)
    history.sync()
    assigned, assign = [], ownership.assign
    monkeypatch.setattr(
        ownership, "assign", lambda db, threads, last: assigned.extend(threads) or assign(db, threads, last)
    )

    take_turn(newest, 7)
    report = history.sync()

    assert (assigned, report.changed_threads) == ([], {newest.id})
    assert history.rows("select thread_count, prompts, output_tokens from sessions") == [(4, 5, 55)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("GROWTH_SEEDS", "3"))))
@pytest.mark.parametrize("kind", KINDS)
def test_a_family_synced_after_every_turn_equals_one_sync(history, kind, seed):
    chance, family = random.Random(seed), [take_turn(first_of(history, kind), 0)]
    for number in range(1, 12):
        member = chance.choice(family)
        if chance.random() < 0.4:
            unmarked = {"marked": False} if kind == "claude" and chance.random() < 0.5 else {}
            family.append(member := member.fork(**unmarked))
        if chance.random() < 0.8:
            member.wait(600 * number)
            take_turn(member, number)
        history.sync()
    runtime = "claude" if kind == "claude" else "codex"
    sync(once := history.folder / "once.db", {runtime: history.folder / runtime})

    assert differences(snapshot(once), snapshot(history.db)) == []
    assert history.value("select sum(output_tokens) from threads") == getattr(history, runtime).billed.output
