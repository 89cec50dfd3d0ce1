"""What the recording of Copilot CLI does not show: older releases, and what people do."""

import json

import pytest

import reader_checks as checks

MAIN, FORK = (f"0000000{n}-1111-4222-8333-444444444444" for n in (1, 2))
MODEL = "claude-sonnet-4.5"
USAGE = "select basis, input_tokens, cached_input_tokens, output_tokens from usage_events order by ts"
DIALOGUE = "select kind, form, text from items where kind <> 'tool_call' order by seq"


class Session:
    """Each event is a second after the last."""

    def __init__(self, root, name=MAIN, second=0, history=None):
        self.history, self.second, self.events = history, second, []
        self.path = root / "session-state" / name / "events.jsonl"
        self.sources = {"copilot": root}
        context = {"cwd": "/work/app", "branch": "main"}
        self.add("session.start", sessionId=name, startTime=self.now, selectedModel=MODEL, context=context)

    @property
    def now(self):
        return f"2026-12-01T10:{self.second // 60:02}:{self.second % 60:02}.000Z"

    def add(self, event_type, **data):
        self.events.append({"type": event_type, "id": f"e{self.second}", "timestamp": self.now, "data": data})
        self.second += 1

    def prompt(self, text="Fix the rounding", **more):
        self.add("user.message", content=text, transformedContent=f"<now/>{text}", **more)

    def reply(self, text="Done.", **more):
        self.add("assistant.turn_start", parentToolCallId=more.get("parentToolCallId"))
        self.add("assistant.message", content=text, outputTokens=10, **more)

    def call(self, name, arguments, output=None, **outcome):
        """Every call has one id, as with some gateways."""
        self.reply("", toolRequests=[{"toolCallId": "call", "name": name, "arguments": arguments}])
        self.add("tool.execution_start", toolCallId="call", toolName=name, arguments=arguments)
        if output is not None:
            outcome["result"] = {"content": output}
        if outcome:
            self.add("tool.execution_complete", toolCallId="call", success=output is not None, **outcome)

    def shutdown(self, requests, total, cached, output):
        usage = {"inputTokens": total, "cacheReadTokens": cached, "outputTokens": output}
        self.add("session.shutdown", modelMetrics={MODEL: {"requests": {"count": requests}, "usage": usage}})

    def write(self):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text("".join(json.dumps(event) + "\n" for event in self.events))

    def sync(self):
        self.write()
        report = self.history.sync(self.sources)
        assert (report.problems, report.bad_lines, report.unknown_types) == ([], 0, {})
        return report


@pytest.fixture
def copilot(history):
    return Session(history.folder / "copilot", history=history)


@pytest.mark.parametrize(
    "second_totals", [(3, 3500, 900, 30), (1, 500, 100, 10)], ids=["carried on", "from zero"]
)
def test_an_older_release_has_its_input_only_once_it_exits(history, copilot, second_totals):
    for _ in range(2):
        copilot.prompt()
        copilot.reply()
        copilot.sync()
    assert history.rows(USAGE) == [("record", None, None, 10)] * 2

    copilot.shutdown(2, 3000, 800, 20)
    copilot.add("session.resume")
    copilot.prompt()
    copilot.sync()
    copilot.reply()
    copilot.shutdown(*second_totals)
    assert copilot.sync().bytes_read < copilot.path.stat().st_size / 2

    assert history.rows(USAGE) == [
        ("record", None, None, 10),
        ("turn", 3000, 800, 10),
        ("counter", 500, 100, 10),
    ]
    checks.assert_same_as_one_sync(history, copilot.sources)


async def test_the_page_says_that_a_cost_is_for_the_output_alone(history, copilot):
    copilot.prompt()
    copilot.reply()
    copilot.sync()
    page = await (await history.serve()).client.get(f"/-/history/history/session/{MAIN}")
    assert "input unknown" in page.text and "for the output alone" in page.text

    history.claude.session().reply("Done")
    history.sync()
    client = (await history.serve()).client
    assert "Too low: the input of 1 session" in (await client.get("/-/history/history/sessions")).text
    assert "Too low: the input of 1 session not recorded" in (await client.get("/-/history/history")).text
    assert "the input of 1 session not recorded" in history.run("status").stdout


def test_usage_that_the_provider_did_not_report_is_null(history, copilot):
    copilot.prompt()
    copilot.add("assistant.message", content="Done.", outputTokens=0)
    copilot.shutdown(1, 0, 0, 0)
    copilot.sync()
    assert history.rows("select input_tokens, output_tokens, usd from usage_events") == [(None, None, None)]


def test_a_reply_in_chunks_is_one_response_and_usage_without_a_reply_is_a_side_request(history, copilot):
    copilot.prompt()
    copilot.add("session.usage_record", usage={"apiCallId": "a", "inputTokens": 100, "outputTokens": 7})
    for text in ("One", "Two"):
        copilot.add("assistant.message", content=text, apiCallId="a")
    copilot.add("session.usage_record", usage={"apiCallId": "a", "inputTokens": 20, "outputTokens": 2})
    copilot.shutdown(2, 120, 0, 9)
    copilot.sync()
    assert history.rows(USAGE) == [("record", 100, None, 7), ("side_request", 20, None, 2)]


def test_tools_have_actions_outcomes_and_diffs(history, copilot):
    copilot.prompt()
    copilot.call("bash", {"command": "make"}, "no\n<shellId: 6 completed with exit code 2>")
    copilot.call("bash", {"command": "cat log"}, "<exited with exit code 1>\n<exited with exit code 0>")
    copilot.call("edit", {"path": "a.py", "old_str": "x", "new_str": "y\nz"}, "Updated")
    copilot.call("apply_patch", "*** Begin Patch\n*** Add File: b.py\n+new\n*** End Patch", "Added")
    copilot.call("view", {"path": "c.py"}, error={"message": "Path does not exist"})
    copilot.call("bash", {"command": "sleep 9"})
    copilot.add("abort", reason="user_initiated")
    copilot.sync()

    assert history.rows("select action, status, exit_code from items where tool <> '' order by seq") == [
        ("run", "failed", 2),
        ("run", "ok", 0),
        ("edit", "ok", None),
        ("edit", "ok", None),
        ("read", "failed", None),
        ("run", "aborted", None),
    ]
    assert history.rows("select path, lines_added, lines_deleted from file_touches order by 1") == [
        ("/work/app/a.py", 2, 1),
        ("/work/app/b.py", 1, 0),
    ]
    assert history.value("select status from turns") == "interrupted"


def test_only_the_persons_own_words_are_prompts(history, copilot):
    copilot.prompt("Draw a bird")
    copilot.prompt("How to draw", source="skill-drawing")
    copilot.call("ask_user", {"question": "Which?", "choices": ["Heron"]}, "User selected: Heron")
    copilot.call("exit_plan_mode", {"summary": "Sketch it"}, "Plan approved! Exited plan mode.")
    copilot.prompt("In ink", delivery="steering")
    refused = {"code": "denied", "message": "The user rejected this tool call. User feedback: keep it"}
    copilot.call("bash", {"command": "rm a"}, error=refused)
    copilot.reply()
    copilot.prompt("Go on", isAutopilotContinuation=True)
    copilot.reply()
    copilot.add("tool.user_requested", toolCallId="own", toolName="local_shell", arguments={"command": "ls"})
    copilot.add("tool.execution_complete", toolCallId="own", result={"content": "a"})
    copilot.sync()

    assert history.rows(DIALOGUE) == [
        ("prompt", None, "Draw a bird"),
        ("context", None, "How to draw"),
        ("message", "question", "Which?\n- Heron"),
        ("prompt", "answer", "> Which?\n\nHeron"),
        ("message", "plan", "Sketch it"),
        ("prompt", "queued", "In ink"),
        ("prompt", "refusal", "keep it"),
        ("message", None, "Done."),
        ("notice", None, "Go on"),
        ("message", None, "Done."),
        ("prompt", "shell", "ls"),
    ]
    assert history.column("select started_by from turns order by seq") == ["person", "system", "shell"]


def test_a_fork_inherits_neither_the_sub_agent_nor_the_totals(history, copilot):
    copilot.prompt()
    copilot.call("task", {"prompt": "Audit"})
    copilot.add("subagent.started", toolCallId="call", agentName="explore")
    copilot.reply("Fine.", parentToolCallId="call")
    copilot.add("tool.execution_complete", toolCallId="call", result={"content": "Fine."})
    copilot.reply()
    copilot.shutdown(3, 900, 0, 30)
    copilot.sync()
    fork = Session(history.folder / "copilot", FORK, 100, history)
    fork.events += copilot.events[1:]
    fork.add("session.info", infoType="fork", message=f'Forked from "A ({FORK})" ({MAIN}) as "B".')
    fork.add("session.resume")
    fork.prompt("Another way")
    fork.reply()
    fork.shutdown(4, 1000, 0, 40)
    fork.sync()

    assert history.rows(
        "select thread_id, parent_thread_id, relation, input_tokens, output_tokens from threads order by 1"
    ) == [
        (MAIN, None, None, 900, 20),
        (f"{MAIN}-call", MAIN, "subagent", None, 10),
        (FORK, MAIN, "fork", 100, 10),
    ]
    checks.assert_checks_pass(history)


def test_a_title_is_text_whatever_it_looks_like_and_an_unused_session_is_none(history, copilot):
    copilot.sync()
    copilot.path.with_name("workspace.yaml").write_text(f"id: {MAIN}\nsummary_count: 0\n")
    copilot.sync()
    assert history.value("select count(*) from threads") == 0

    copilot.prompt()
    copilot.path.with_name("workspace.yaml").write_text(f"id: {MAIN}\nname: 1.10\nuser_named: true\n")
    copilot.sync()
    assert history.rows("select title, project, git_branch from threads") == [("1.10", "app", "main")]


def test_an_excluded_session_without_a_title_leaves_nothing_in_the_archive(history, copilot):
    copilot.sync()
    copilot.path.with_name("workspace.yaml").write_text(f"id: {MAIN}\ncwd: /work/hidden\nbranch: merger\n")
    (config := history.folder / "config.yaml").write_text("exclude: [/work/hidden]")
    history.sync({"copilot": copilot.path.parents[2]}, config=config)

    assert b"merger" not in b"".join(checks.archived_pieces(history))


@pytest.mark.parametrize(
    ("agent_id", "thread_id"),
    [
        ("toolu_01Hq7wKd3mZp9Rt2", "toolu_01Hq7wKd3mZp9Rt2"),
        ("call_0", f"{MAIN}-call_0"),
        ("functions.task:12", f"{MAIN}-functions.task:12"),
    ],
)
def test_a_sub_agent_keeps_its_own_id_unless_that_may_recur(history, copilot, agent_id, thread_id):
    copilot.prompt()
    copilot.reply("", toolRequests=[{"toolCallId": agent_id, "name": "task", "arguments": {}}])
    copilot.add("subagent.started", toolCallId=agent_id)
    copilot.add("assistant.message", content="Fine.")
    for event in copilot.events[-2:]:
        event["agentId"] = agent_id
    copilot.sync()

    assert history.column("select thread_id from threads where relation = 'subagent'") == [thread_id]
    assert history.column("select spawned_thread_id from items where tool = 'task'") == [thread_id]
