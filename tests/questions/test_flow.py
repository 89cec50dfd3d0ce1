import pytest

TUESDAY = "2026-12-01T10:00:00Z"


def picked(rows, columns):
    return [tuple(row[column] for column in columns.split()) for row in rows]


@pytest.fixture
def session(history):
    session = history.claude.session(at=TUESDAY)
    session.prompt("Fix the cart")
    return session


@pytest.fixture
def three_turns(history, session):
    """Turns of 1 s each, with a minute and then an hour between them."""
    session.reply("Which cart?")
    for gap in (60, 3600):
        session.wait(gap - 1)
        session.prompt("That one")
        session.reply("Done.")
    history.sync()


def test_turn_latency_knows_the_first_token_only_for_codex(history, session):
    session.run("pytest", seconds=20)
    session.reply("Done.")
    codex = history.codex.session()
    codex.prompt("Hello")
    codex.wait(2)
    codex.reply("Hello.")
    history.sync()

    assert picked(history.ask("turn_latency"), "runtime wall_ms first_token_ms tool_ms") == [
        ("claude", 22_000, None, 20_000),
        ("codex", 3000, 3000, 0),
    ]


def test_loop_length_bands_turns(history, session):
    session.reply("Which cart?")
    session.prompt("That one")
    for _ in range(3):
        session.run("pytest")
    session.interrupt()
    session.prompt("Only its own tests")
    for _ in range(3):
        session.run("pytest cart")
    session.reply("Done.")
    history.sync()

    assert picked(history.ask("loop_length"), "responses_from responses_to turns interrupted responses") == [
        (1, 1, 1, 0, 1),
        (3, 4, 2, 1, 7),
    ]


def test_rhythm_tells_thinking_from_breaks(history, three_turns):
    rows = history.ask("rhythm", tz="Asia/Kolkata")

    assert picked(rows, "weekday hour turns median_thinking_ms after_a_break") == [
        ("2 Tue", 15, 2, 60_000, 0),
        ("2 Tue", 16, 1, None, 1),
    ]


def test_duty_cycle_divides_the_elapsed_time(history, three_turns):
    assert picked(history.ask("duty_cycle"), "active_ms pause_ms idle_ms elapsed_ms") == [
        (3000, 60_000, 3_600_000, 3_663_000)
    ]


def test_session_scores_follow_the_documented_example(history, session):
    usage = {"input": 60, "cached": 40}
    session.run("pytest", exit_code=1, **usage)
    session.run("pytest", **usage)
    session.run("ls", **usage)
    session.web_search("carts", **usage)
    session.reply("Done.", **usage)
    chat = history.claude.session()
    chat.prompt("Hello")
    chat.reply("Hello.", input=10, cached=90)
    history.sync()

    # The chat has no tool calls: (30 + 20 * 0.9) / 50.
    assert picked(history.ask("session_scores", order="worst"), "score grade failure_rate web_searches") == [
        (76, "C", 0.25, 1),
        (96, "A", None, 0),
    ]


@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_round_trips_count_messages_after_the_brief(history, runtime):
    parent = getattr(history, runtime).session(at=TUESDAY)
    parent.prompt("Review it")
    for follow_ups in (0, 2):
        child = parent.subagent("Read the cart")
        child.reply("Read.")
        child.finish()
        for _ in range(follow_ups):
            child.follow_up("And the tax?")
            child.reply("Read too.")
            child.finish()
    history.sync()

    assert picked(history.ask("round_trips"), "day spawned follow_ups agents_followed_up parents") == [
        ("2026-12-01", 2, 2, 1, 1)
    ]


def test_blocked_flow_pairs_pull_requests_with_their_merges(history, session):
    session.run("rm -r build", denied=True)
    session.tool("AskUserQuestion", {}, "Yes", seconds=40)
    session.pull_request(1)
    session.pull_request(12)
    session.reply("Opened.")
    session.wait(59)
    session.prompt("Merge the second")
    session.run("gh pr merge 1", exit_code=1)
    session.run("gh pr merge 12 --squash && sleep 1")
    session.pull_request(13)
    session.run("gh pr merge --squash")
    history.sync()

    [row] = history.ask("blocked_flow")
    assert picked([row], "denials answer_wait_ms prompt_wait_ms pull_requests merged") == [
        (1, 40_000, 60_000, 3, 2)
    ]
    assert picked([row], "mean_to_merge_ms longest_to_merge_ms") == [(33_500, 65_000)]


def test_detectors_keep_a_finding_the_same_as_time_passes(history, session):
    runs = [session.run("pytest") for _ in range(6)]
    failed = session.run("make", exit_code=1, cached=185_000)
    hung = session.run("sleep 9999", None, cached=190_000)
    history.sync()

    def found(time):
        return picked(history.ask("detectors", now=f"2026-12-01T{time}Z"), "detector item_id since_at")

    open_call = ("open_tool_call", f"{session.id}:{hung}", "2026-12-01T10:00:15.000Z")
    silent = ("silent_turn", None, "2026-12-01T10:00:15.000Z")
    full = ("context_full", None, "2026-12-01T10:00:13.000Z")
    error = ("fresh_error", f"{session.id}:{failed}", "2026-12-01T10:00:13.000Z")
    repeated = ("repeated_command", f"{session.id}:{runs[4]}", "2026-12-01T10:00:09.000Z")
    assert found("10:01") == [full, error, repeated]
    assert found("10:06") == [open_call, silent, full, error, repeated]
    assert found("11:00") == [open_call, silent, full, repeated]
    assert found("13:00") == []


def test_detectors_pass_over_a_compacted_parent_whose_subagent_is_at_work(history, session):
    session.run("ls", cached=190_000)
    session.compact()
    child = session.subagent("Read everything")
    child.wait(540)
    child.read("cart.py")
    history.sync()

    assert history.ask("detectors", now="2026-12-01T10:10Z") == []


def test_detectors_report_failed_requests(history, session):
    session.api_error()
    codex = history.codex.session(at=TUESDAY)
    codex.prompt("Hello")
    codex.fail()
    history.sync()

    assert sorted(picked(history.ask("detectors", now="2026-12-01T10:01Z"), "detector title")) == [
        ("fresh_error", "Fix the cart"),
        ("fresh_error", "Hello"),
    ]


def test_a_warm_up_thread_has_no_score(history, session):
    session.reply("Done.")
    warm_up = history.claude.session(cwd="/work/blog")
    warm_up.prompt("Warmup")
    warm_up.reply("Ready.")
    for line in warm_up.lines:
        line |= {"isSidechain": True, "agentId": "a1b2c3d4"}
    warm_up.path = warm_up.path.with_name("agent-a1b2c3d4.jsonl")
    history.sync()

    assert history.value("select count(*) from threads") == 2
    assert [row["lineage_id"] for row in history.ask("session_scores")] == [session.id]
