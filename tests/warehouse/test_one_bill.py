"""However transcripts are spread over machines, `merge` and both kinds of target give the true bill."""

import json
import random
import re

import pytest

from datasette_agent_history.base.history import reading
from datasette_agent_history.warehouse.remote import reading_target
from support import History

USAGE = "sum(input_tokens), sum(cached_input_tokens), sum(output_tokens), round(sum(usd), 8)"
TOTAL = "select count(*), sum(output_tokens) from usage_events"
BILLS = (
    f"select thread_id, substr(ts, 1, 10), model, count(*), {USAGE} from usage_events group by 1, 2, 3",
    f"select thread_id, response_count, prompts, tool_calls, turn_count, {USAGE} from threads group by 1, 2, 3, 4, 5",
    f"select turn_id, origin, seq, response_count, prompts, tool_calls, {USAGE} from turns group by 1, 2, 3, 4, 5, 6",
    f"select sum(response_count), {USAGE} from sessions",
)
# Each response has an output count of its own, from here up, by which it is known in any file.
FIRST_COUNT = 1000


def bills(opened):
    with opened as db:
        return [sorted(map(tuple, db.execute(sql).fetchall()), key=repr) for sql in (TOTAL, *BILLS)]


def require_one_bill(machines, merged, target, dice=random):
    """Returns the number of responses, and their output."""
    for each in machines:
        each.sync(save=False)
    for each in dice.sample(machines, len(machines)):
        merged.merge(each)
    for each in dice.sample(machines, len(machines)):
        each.json("push", target)
    expected = bills(reading(merged.db))
    assert bills(reading_target(str(target))) == expected
    return expected[0][0]


def give(machine, whole, path, lines):
    copy = machine.folder / path.relative_to(whole.folder)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_text("".join(lines), "utf-8")


def lines_of(path):
    return path.read_text("utf-8").splitlines(keepends=True)


def tell(whole, dice):
    counts = iter(range(FIRST_COUNT, 2 * FIRST_COUNT))

    def work(thread):
        thread.wait(dice.choice([5, 90_000]))
        thread.prompt(f"Take step {next(counts)}")
        if dice.random() < 0.5:
            thread.run("make test", "passed", output=next(counts), thinking="Tests first.")
        thread.reply("Done.", output=next(counts), cached=dice.randrange(500), thinking="That is all.")

    for start in (whole.claude.session,) * 4 + (
        whole.codex.session,
        lambda: whole.codex.session(legacy=True),
    ):
        work(root := start())
        family = [root]
        for _ in range(dice.randint(2, 5)):
            thread, step = dice.choice(family), dice.choice(["work", "fork", "fork", "copy", "delegate"])
            thread.wait(60)
            if step == "delegate":
                thread.prompt("Have it checked")
                thread.subagent("Check it", output=next(counts)).reply("Checked.", output=next(counts))
                continue
            if step != "work":
                is_unmarked = step == "copy" and start == whole.claude.session
                family.append(thread := thread.fork(marked=False) if is_unmarked else thread.fork())
            work(thread)
    whole.save()


def spread(whole, machines, dice):
    """Each file goes to up to two machines, whole or cut at any line. Returns the true bill of what went."""
    known = {}
    for path in sorted(path for path in whole.folder.rglob("*.jsonl") if path.parent.name != "codex"):
        lines = lines_of(path)
        for machine in dice.sample(machines, dice.choice([0, 1, 1, 1, 2, 2])):
            kept = lines[: dice.choice([len(lines), dice.randint(1, len(lines))])]
            give(machine, whole, path, kept)
            for response, output in filter(None, map(response_in, kept)):
                known[response] = max(output, known.get(response, 0))
    return len(known), sum(known.values())


def response_in(line):
    record = json.loads(line)
    if record["type"] == "assistant":
        return record["message"]["id"], record["message"]["usage"]["output_tokens"]
    found = re.search(r'"(?:last_token_)?usage": ?\{[^}]*?"output_tokens": ?(\d+)', line)
    return found and (int(found[1]), int(found[1]))


@pytest.mark.parametrize("seed", range(6))
def test_any_spread_of_forks_copies_and_cut_files(seed, machine, tmp_path):
    dice, whole = random.Random(seed), History(tmp_path / "whole")
    machines = [machine(name) for name in ("laptop", "desktop", "runner")]
    tell(whole, dice)
    true_bill = spread(whole, machines, dice)
    target = tmp_path / ("team", "team.duckdb")[seed % 2]

    assert require_one_bill(machines, machine("merged"), target, dice) == true_bill


def test_a_fork_elsewhere_holds_the_count_that_the_original_lacks(laptop, desktop, machine, target, tmp_path):
    whole = History(tmp_path / "whole")
    original = whole.claude.session()
    original.prompt("Write the report")
    original.reply("Here it is.", output=5000, thinking="A long one.")
    fork = original.fork()
    fork.prompt("Shorter")
    fork.reply("Done.", output=7)
    whole.save()
    give(laptop, whole, original.path, lines_of(original.path)[:-1])
    give(desktop, whole, fork.path, lines_of(fork.path))

    assert require_one_bill([laptop, desktop], machine("merged"), target) == (2, 5007)
    assert laptop.rows(TOTAL) == [(1, 1)]


def test_a_codex_fork_pays_for_what_a_cut_original_lacks(laptop, desktop, machine, target, tmp_path):
    whole = History(tmp_path / "whole")
    original = whole.codex.session(legacy=True)
    original.prompt("Run the tests")
    original.run("make test", "passed", output=1)
    whole.save()
    (path,) = whole.folder.rglob("rollout-*.jsonl")
    give(laptop, whole, path, lines_of(path))
    original.reply("They pass.", output=20)
    original.fork()
    whole.save()
    (copy,) = set(whole.folder.rglob("rollout-*.jsonl")) - {path}
    give(desktop, whole, copy, lines_of(copy))

    assert require_one_bill([laptop, desktop], merged := machine("merged"), target) == (2, 21)
    assert merged.value("select output_tokens from threads where thread_id = ?", original.id) == 1
    assert merged.failed_checks() == []


def test_both_endings_of_a_session_carried_on_twice_count(laptop, desktop, machine, target, tmp_path):
    whole = History(tmp_path / "whole")
    session = whole.claude.session()
    ends = []
    for output in (1, 20, 300):
        session.prompt(f"Write {output} tokens")
        session.reply("Done.", output=output)
        session.save()
        ends.append(len(lines := lines_of(session.path)))
        if output == 20:
            session.rewind()
    give(laptop, whole, session.path, lines[: ends[1]])
    give(desktop, whole, session.path, lines[: ends[0]] + lines[ends[1] :])

    assert require_one_bill([laptop, desktop], machine("merged"), target) == (3, 321)


def damage(lines, how):
    """The copied lines are those up to the last `task_started`."""
    starts = [at for at, line in enumerate(lines) if '"task_started"' in line]
    if how == "last turn only":
        return [lines[0], *lines[starts[-2] + 1 :]]
    told = {"misnamed": r'"turn_id":"x\1"', "nameless": '"turn_id":null'}.get(how)
    changed = {at: re.sub(r'"turn_id":"(.*?)"', told, lines[at]) if told else "" for at in starts[:-1]}
    return [changed.get(at, line) for at, line in enumerate(lines)]


@pytest.mark.parametrize(
    ("how", "legacy", "is_apart"),
    [
        ("misnamed", True, False),
        ("nameless", True, True),
        ("missing", True, True),
        ("last turn only", True, True),
        ("misnamed", False, True),
    ],
)
def test_a_codex_copy_is_billed_once_without_its_turns(
    how, legacy, is_apart, laptop, desktop, machine, tmp_path
):
    whole = History(tmp_path / "whole")
    original = whole.codex.session(legacy=legacy)
    for output in (1, 20):
        original.prompt(f"Write {output} tokens")
        original.reply("Done.", output=output)
    whole.save()
    (path,) = whole.folder.rglob("rollout-*.jsonl")
    fork = original.fork()
    fork.prompt("Once more")
    fork.reply("Done.", output=300)
    whole.save()
    (copy,) = set(whole.folder.rglob("rollout-*.jsonl")) - {path}
    first, *rest = lines_of(copy)
    give(laptop, whole, path, lines_of(path))
    copied = [] if legacy else lines_of(path)
    give(desktop if is_apart else laptop, whole, copy, damage([first, *copied, *rest], how))
    machines = [laptop, desktop] if is_apart else [laptop]

    assert require_one_bill(machines, merged := machine("merged"), tmp_path / "team") == (3, 321)
    assert merged.failed_checks() == []
