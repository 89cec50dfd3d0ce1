"""Copilot Chat in VS Code, in the shapes that VS Code's source gives its chats."""

import json

import pytest

import reader_checks as checks

START = 1_798_000_000_000
CHAT = "00000001-1111-4222-8333-444444444444"
USAGE = "select model, basis, input_tokens, output_tokens from usage_events order by ts, model"
DIALOGUE = "select kind, form, text from items where kind <> 'tool_call' order by seq"


def request(second, text, *parts, **more):
    start = START + second * 1000
    return {
        "requestId": f"request_{second}",
        "timestamp": start,
        "message": {"text": text},
        "modelId": "copilot/gpt-5",
        "response": [{"value": part} if isinstance(part, str) else part for part in parts],
        "modelState": {"value": 1, "completedAt": start + 500},
    } | more


def shown(tool, name, **more):
    return {
        "kind": "toolInvocationSerialized",
        "toolId": tool,
        "toolCallId": name,
        "isConfirmed": {"type": 1},
    } | more


def command(name, line, exit_code=None, **more):
    data = {
        "kind": "terminal",
        "commandLine": {"original": line},
        "terminalCommandState": {"exitCode": exit_code},
    }
    return shown("run_in_terminal", name, toolSpecificData=data, **more)


def result(*made, **metadata):
    """Each call that the model made is a name, its arguments and its output, and has a round to itself."""
    calls = [
        {"id": f"c{n}__vscode-1", "name": each[0], "arguments": json.dumps(each[1])}
        for n, each in enumerate(made)
    ]
    outputs = {call["id"]: {"content": [{"value": each[2]}]} for call, each in zip(calls, made, strict=True)}
    rounds = [*({"toolCalls": [call]} for call in calls), {"toolCalls": []}]
    return {"metadata": {"toolCallRounds": rounds, "toolCallResults": outputs, **metadata}}


def write(root, name, text, folder="file:///c%3A/work/my%20app"):
    (chats := root / "workspaceStorage/a1/chatSessions").mkdir(parents=True, exist_ok=True)
    (chats.parent / "workspace.json").write_text(json.dumps({"folder": folder}))
    (chats / name).write_text(text)
    return chats / name


def document(root, *requests, chat=CHAT, second=0):
    state = {"version": 3, "sessionId": chat, "creationDate": START + second * 1000, "requests": requests}
    return write(root, f"{chat}.json", json.dumps(state, indent=2), "file:///work/app")


def log(root, *changes, requests=()):
    first = {"kind": 0, "v": {"version": 3, "sessionId": CHAT, "creationDate": START, "requests": requests}}
    return write(root, f"{CHAT}.jsonl", "".join(json.dumps(each) + "\n" for each in [first, *changes]))


def put(value, *path):
    return {"kind": 1, "k": path, "v": value}


def push(values, *path, keep=None):
    return {"kind": 2, "k": path, "v": values, "i": keep}


STREAMED = [
    put("Why do", "inputState"),
    push([request(1, "Why does it fail?", "Let me", modelState={"value": 0})], "requests"),
    push([{"value": "Let me look."}, command("t1", "pytest")], "requests", 0, "response", keep=0),
    push([command("t1", "pytest", 1), {"value": "It rounds."}], "requests", 0, "response", keep=1),
    put(result(("run_in_terminal", {"command": "pytest"}, "1 failed")), "requests", 0, "result"),
    put(40, "requests", 0, "completionTokens"),
    put({"value": 1, "completedAt": START + 3000}, "requests", 0, "modelState"),
    push([request(5, "Delete it all", "Gone.", completionTokens=5)], "requests"),
    push([request(9, "Mend it now", "Mended.", completionTokens=6)], "requests", keep=1),
    put("Rounding", "customTitle"),
    {"kind": 3, "k": ["inputState"]},
]


def write_both_forms(root):
    older = request(20, "Name a bird", "Heron.", result=result(promptTokens=100, outputTokens=2))
    log(root, *STREAMED)
    document(root, older, chat=CHAT.replace("1-", "2-", 1))


@pytest.fixture
def root(tmp_path):
    return tmp_path / "User"


def sync(history, root):
    report = history.sync({"copilot-chat": root})
    assert (report.problems, report.bad_lines, report.unknown_types) == ([], 0, {})


def test_a_log_is_replayed_and_a_removed_turn_stays_undone_after_it_is_rewritten(history, root):
    for count in range(len(STREAMED) + 1):
        log(root, *STREAMED[:count])
        sync(history, root)
    checks.assert_same_as_one_sync(history, {"copilot-chat": root})
    assert history.rows("select title, cwd, tool_errors from threads") == [("Rounding", "c:/work/my app", 1)]
    assert history.column("select text from items where kind = 'message' order by seq") == [
        "Let me look.",
        "It rounds.",
        "Gone.",
        "Mended.",
    ]

    log(root, requests=[request(9, "Mend it now", "Mended.", completionTokens=6), request(12, "Thanks")])
    sync(history, root)
    assert history.column("select undone from turns order by seq") == [0, 1, 0, 0]


def test_a_change_to_what_is_not_there_or_a_damaged_workspace_costs_only_itself(history, root):
    log(root, put({}, "requests", 7, "result"), push(["junk", request(1, "Hi", "Hello")], "requests"))
    (root / "workspaceStorage/a1/workspace.json").write_text('{"folder": ')
    assert history.sync({"copilot-chat": root}).bad_lines == 3
    assert history.value("select prompts from threads") == 1


def test_the_tokens_of_a_last_round_are_not_taken_for_those_of_the_turn(history, root):
    last = {"promptTokens": 900, "outputTokens": 9}
    usage = {"usage": {"promptTokens": 800, "completionTokens": 8}}
    totals = [{"model": name, "inputTokens": 70, "outputTokens": 7} for name in ("a", "b")]
    document(
        root,
        request(
            1, "One round", "A", modelId="copilot/auto", result=result(resolvedModel="gpt-5-mini", **last)
        ),
        request(2, "Two", "B", result=result(("read_file", {}, "x"), **last)),
        request(3, "Two, summed", "C", result=result(("read_file", {}, "x"), **last), completionTokens=30),
        request(4, "Totals", command("t", "ls"), modelTotals=totals),
        request(5, "One, beside the metadata", "D", result=result() | usage),
        request(6, "Two, beside it", "E", result=result(("read_file", {}, "x")) | usage),
    )
    sync(history, root)
    assert history.rows(USAGE) == [
        ("gpt-5-mini", "record", 900, 9),
        ("gpt-5", "turn", None, None),
        ("gpt-5", "turn", None, 30),
        ("a", "turn", 70, 7),
        ("b", "turn", 70, 7),
        ("gpt-5", "record", 800, 8),
        ("gpt-5", "turn", None, None),
    ]


def test_the_two_tellings_of_a_call_are_one_row(history, root):
    edit = {"kind": "textEditGroup", "uri": {"path": "/work/app/a.py"}, "edits": [[{"text": "y\nz"}]]}
    tree = {"node": {"children": [{"text": "Edited"}, {"text": "a.py", "lineBreakBefore": True}]}}
    made = result(
        ("run_in_terminal", {"command": "bad"}, "ERROR: Your input to the tool was invalid"),
        ("run_in_terminal", {"command": "make"}, "no"),
        (
            "replace_string_in_file",
            {"filePath": "/work/app/a.py", "oldString": "x", "newString": "y\nz"},
            tree,
        ),
    )
    parts = [command("t1", "make", 2), shown("copilot_replaceString", "t2"), "\n```\n", edit, "\n```\n"]
    skipped = command("t3", "rm a", isConfirmed={"type": 5})
    without_tools = edit | {"uri": {"path": "/work/app/b.py"}}
    document(root, request(1, "Go", *parts, skipped, result=made), request(2, "Edit", without_tools))
    sync(history, root)

    assert history.rows(
        "select command, status, exit_code from items where kind <> 'prompt' order by seq"
    ) == [
        ("make", "failed", 2),
        (None, "ok", None),
        ("rm a", "denied", None),
        ("bad", "failed", None),
        (None, "ok", None),
    ]
    assert "Edited\na.py" in history.column("select output from item_blobs")
    assert history.rows("select path, lines_added, lines_deleted from file_touches order by 1") == [
        ("/work/app/a.py", 2, 1),
        ("/work/app/b.py", None, None),
    ]


def test_questions_plans_and_how_turns_end(history, root):
    asked = {
        "kind": "questionCarousel",
        "questions": [{"id": "q", "title": "Which bird?", "options": [{"label": "Heron"}]}],
        "data": {"q": {"selectedValue": "Heron", "freeformValue": "grey"}},
    }
    plan = {"kind": "planReview", "content": "Sketch it", "data": {"rejected": True, "feedback": "Smaller"}}
    link = {"kind": "inlineReference", "inlineReference": {"path": "/work/app/a.py"}}
    document(
        root,
        request(
            1,
            "Follow [draw.md](file:///work/draw.md).",
            asked,
            plan,
            "See ",
            link,
            ".",
            modelState={"value": 2},
        ),
        request(
            2,
            '@agent Continue: "Go on?"',
            confirmation="Continue",
            result={"errorDetails": {"message": "Busy"}},
        ),
    )
    sync(history, root)

    assert history.rows(DIALOGUE) == [
        ("prompt", None, "Follow draw.md."),
        ("message", "question", "Which bird?\n- Heron"),
        ("prompt", "answer", "> Which bird?\n\nHeron, grey"),
        ("message", "plan", "Sketch it"),
        ("prompt", "refusal", "Smaller"),
        ("message", None, "See `a.py`."),
        ("prompt", "answer", "Continue"),
    ]
    assert history.rows("select status, error from turns order by seq") == [
        ("interrupted", None),
        ("failed", "Busy"),
    ]


def test_a_sub_agent_has_its_own_thread_and_a_fork_is_billed_once(history, root):
    data = {"kind": "subagent", "agentName": "audit", "prompt": "Audit", "result": "Fine."}
    parts = [
        shown("runSubagent", "s", toolSpecificData=data),
        command("t", "ls", 0, subAgentInvocationId="s"),
    ]
    first = request(1, "Go", *parts, completionTokens=10)
    document(root, first)
    document(
        root,
        first | {"requestId": "new"},
        request(8, "Else", "So.", completionTokens=3),
        chat="fork",
        second=7,
    )
    sync(history, root)

    assert history.rows(
        "select thread_id, parent_thread_id, relation, tool_calls, output_tokens from threads "
        "where turn_count order by 1"
    ) == [(CHAT, None, None, 1, 10), (f"{CHAT}-s", CHAT, "subagent", 1, None), ("fork", CHAT, "fork", 0, 3)]
    checks.assert_checks_pass(history)


def test_an_export_and_an_older_document_give_way_to_the_log(history, root):
    text = {"value": "Hello", "baseUri": {"path": "/work/app/"}}
    asked = request(1, "Hi", text, result=result(sessionId=CHAT))
    (export := history.folder / "chat.json").write_text(json.dumps({"requests": [asked]}))
    sync(history, export)
    assert history.rows("select thread_id, cwd from threads") == [(CHAT, "/work/app")]

    document(root, asked)
    log(root, requests=[asked, request(2, "More", "Yes")])
    sync(history, root)
    assert history.rows("select thread_id, prompts from threads") == [(CHAT, 2)]


def test_a_file_that_is_no_chat_says_so(history):
    (file := history.folder / "settings.json").write_text("{}")
    assert "it is no chat of VS Code's" in history.run("sync", "--copilot-chat", file).output
