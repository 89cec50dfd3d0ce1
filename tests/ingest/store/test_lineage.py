"""Which thread descends from which, and who pays for what was copied."""

import json
import re
from itertools import permutations

import pytest

PLACES = "select parent_thread_id, relation, lineage_id, lineage_depth, output_tokens from threads order by 4"


def carry_on(thread, output):
    thread.prompt(f"Say {output} things")
    thread.reply("Said.", output=output)
    return thread


def test_nested_subagents_belong_to_one_session(history, agent):
    main = agent.session()
    main.prompt("Audit it")
    child = main.subagent("Audit the cart", output=1)
    grandchild = child.subagent("Audit the totals", output=2)
    grandchild.reply("Fine.", output=4)
    history.sync()

    assert history.rows(PLACES) == [
        (None, None, main.id, 0, 1),
        (main.id, "subagent", main.id, 1, 2),
        (child.id, "subagent", main.id, 2, 4),
    ]
    assert history.rows("select prompts, subagent_count, output_tokens from sessions") == [(1, 2, 7)]


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
@pytest.mark.parametrize("kind", ["claude", "paginated", "legacy"])
def test_forks_are_billed_once_in_any_order_of_arrival(history, found, kind, order):
    first = history.claude.session() if kind == "claude" else history.codex.session(legacy=kind == "legacy")
    second = carry_on(carry_on(first, 1).fork(), 20)
    third = carry_on(second.fork(), 300)
    history.save()
    paths = [next(history.folder.rglob(f"*{thread.id}.jsonl")) for thread in (first, second, third)]
    hidden = [path.rename(path.with_suffix(".hidden")) for path in paths]
    for number in order:
        hidden[number].rename(paths[number])
        history.sync(save=False)

    assert history.rows(PLACES) == [
        (None, None, first.id, 0, 1),
        (first.id, "fork", first.id, 1, 20),
        (second.id, "fork", first.id, 2, 300),
    ]
    assert found("things") == ["prompt"] * 3


def test_an_unmarked_copy_is_linked_billed_once_and_found_once(history, found):
    first = carry_on(history.claude.session(), 1)
    second = carry_on(first.fork(marked=False), 20)
    history.sync()

    assert history.rows("select child_thread_id, parent_thread_id, ambiguous from fork_edges") == [
        (second.id, first.id, 1)
    ]
    assert history.value("select output_tokens from sessions") == 21
    assert found('"say 1"') == ["prompt"]


def test_a_continuation_is_told_from_a_fork(history):
    first = carry_on(history.claude.session(), 1)
    carry_on(first.continue_in(), 20)
    history.sync()

    assert history.rows(PLACES) == [(None, None, first.id, 0, 1), (first.id, "continued", first.id, 1, 20)]


@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_one_copy_stands_in_for_a_parent_that_was_never_seen(history, found, runtime):
    parent = history.claude.session() if runtime == "claude" else history.codex.session(legacy=True)
    carry_on(parent, 1)
    carry_on(parent.fork(), 20)
    carry_on(parent.fork(), 300)
    history.save()
    next(history.folder.rglob(f"*{parent.id}.jsonl")).unlink()
    history.sync(save=False)

    assert history.rows("select thread_count, output_tokens from sessions") == [(2, 321)]
    assert found('"say 1"') == ["prompt"]


def test_a_subagent_without_its_parent_is_a_session_of_its_own(history, session):
    child = session.subagent("Look around")
    child.reply("Seen.", output=4)
    history.save()
    next(history.folder.rglob(f"*{session.id}.jsonl")).unlink()
    history.sync(save=False)

    assert history.rows(PLACES) == [(session.id, "subagent", child.id, 0, 4)]


def test_a_circle_of_claims_is_cut_at_its_eldest(history):
    elder = carry_on(history.codex.session(at="2026-12-01T10:00:00Z"), 1)
    younger = carry_on(history.codex.session(at="2026-12-02T10:00:00Z"), 20)
    elder.lines[0]["payload"]["forked_from_id"] = younger.id
    younger.lines[0]["payload"]["forked_from_id"] = elder.id
    history.sync()

    assert history.rows(PLACES) == [(None, None, elder.id, 0, 1), (elder.id, "fork", elder.id, 1, 20)]


@pytest.mark.parametrize("undo", ["rewind", "revert", "rollback"])
def test_an_undone_turn_is_flagged_and_still_billed(history, undo):
    session = (
        history.claude.session() if undo == "rewind" else history.codex.session(legacy=undo == "rollback")
    )
    carry_on(carry_on(session, 1), 20)
    getattr(session, undo)()
    carry_on(session, 300)
    history.sync()

    assert history.rows("select output_tokens, undone from turns order by seq") == [(1, 0), (20, 1), (300, 0)]


def rewrite(history, thread, change):
    (path,) = history.folder.rglob(f"*{thread.id}.jsonl")
    lines = [change(json.loads(line)) for line in path.read_text("utf-8").splitlines()]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines if line), "utf-8")


@pytest.mark.parametrize("turn_id", [None, "another-turn-altogether"])
@pytest.mark.parametrize("damaged", ["original", "copy"])
@pytest.mark.parametrize("first_to_arrive", ["original", "copy"])
def test_a_codex_copy_is_billed_once_though_a_turn_lost_its_id(history, first_to_arrive, damaged, turn_id):
    original = carry_on(history.codex.session(), 1)
    threads = {"original": original, "copy": carry_on(original.fork(), 20)}
    history.save()
    (path,) = history.folder.rglob(f"*{original.id}.jsonl")
    (fork,) = history.folder.rglob(f"*{threads['copy'].id}.jsonl")
    # As a legacy fork is written by a release that has usage records.
    first, *own = fork.read_text("utf-8").splitlines(keepends=True)
    fork.write_text("".join([first, path.read_text("utf-8"), *own]), "utf-8")
    copied_turn = re.search(r'"turn_id":"(.*?)"', path.read_text("utf-8"))[1]

    def misname(line):
        if (line["payload"].get("type"), line["payload"].get("turn_id")) == ("task_started", copied_turn):
            line["payload"]["turn_id"] = turn_id
        return line

    rewrite(history, threads[damaged], misname)
    late = fork if first_to_arrive == "original" else path
    hidden = late.rename(late.with_suffix(".hidden"))
    history.sync(save=False)
    hidden.rename(late)
    history.sync(save=False)

    assert history.column("select output_tokens from threads order by lineage_depth") == [1, 20]
    assert history.ask("duplicate_responses") == history.ask("rollups_match_facts") == []


def test_codex_responses_that_have_only_their_id_in_common_are_each_billed(history):
    main = carry_on(history.codex.session(), 1)
    threads = [main, carry_on(main.fork(), 20), carry_on(history.codex.session(), 1)]
    history.save()
    for thread in threads:
        rewrite(
            history, thread, lambda line: line | {"payload": line["payload"] | {"response_id": "relayed"}}
        )
    history.sync(save=False)

    assert history.column("select output_tokens from threads order by 1") == [1, 1, 20]


@pytest.mark.parametrize("first_to_arrive", ["parent", "child"])
def test_a_codex_subagent_does_not_pay_for_the_counters_that_it_inherits(history, first_to_arrive):
    parent = carry_on(carry_on(history.codex.session(legacy=True), 1), 20)
    child = carry_on(parent.fork(), 300)
    history.save()
    (path,) = history.folder.rglob(f"*{child.id}.jsonl")
    first, *lines = map(json.loads, path.read_text("utf-8").splitlines())
    first["payload"]["parent_thread_id"] = parent.id
    starts = [at for at, line in enumerate(lines) if line["payload"].get("type") == "task_started"]
    path.write_text("".join(json.dumps(line) + "\n" for line in [first, *lines[starts[1] + 1 :]]), "utf-8")
    (late,) = history.folder.rglob(f"*{(child if first_to_arrive == 'parent' else parent).id}.jsonl")
    hidden = late.rename(late.with_suffix(".hidden"))
    history.sync(save=False)
    hidden.rename(late)
    history.sync(save=False)

    assert history.rows(PLACES) == [
        (None, None, parent.id, 0, 21),
        (parent.id, "subagent", parent.id, 1, 300),
    ]


def test_codex_threads_that_reach_the_same_totals_by_themselves_are_each_billed(history):
    main = carry_on(history.codex.session(legacy=True), 1)
    for thread in (main.fork(), main.fork(), main):
        carry_on(thread, 20)
    history.sync()

    assert history.column("select output_tokens from threads order by 1") == [20, 20, 21]
