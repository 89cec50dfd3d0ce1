import json

from reader_checks import said_in, write_lines
from support import run

START = 1_772_000_000_000
DETAILS = "<environment_details>\n<model>claude-sonnet-4-5</model>\n# Current Workspace Directory (/work/shop) Files"
DIFF = "------- SEARCH\nold\n=======\nnew\nnewer\n+++++++ REPLACE"


def request(told="", **tokens):
    counts = {"tokensIn": 1100, "tokensOut": 5, "cacheReads": 1000} | tokens
    return {"say": "api_req_started", "text": json.dumps({"request": f"{told}\n{DETAILS}"} | counts)}


def say(kind, text):
    return {"say": kind, "text": text if isinstance(text, str) else json.dumps(text)}


def write_task(root, *more):
    messages = [
        say("text", "Mend the till"),
        request(),
        say("tool", {"tool": "editedExistingFile", "path": "till.py", "content": DIFF}),
        request("The content was saved.", tokensIn=3),
        {"ask": "command", "text": "make ship"},
        say("user_feedback", "Not on Friday"),
        request("The user denied this operation."),
        {"ask": "followup", "text": json.dumps({"question": "When?", "suggest": [{"answer": "Monday"}]})},
        say("user_feedback", "Monday"),
        request(),
        say("command", "make check"),
        say("command_output", "1 failed"),
        request("Exit code: 2"),
        say("completion_result", "MendedHAS_CHANGES"),
    ]
    timed = [each | {"ts": START + 1000 * n} for n, each in enumerate(messages)]
    write_lines(root / "tasks/one/ui_messages.json", [*timed, *more])


def test_an_extensions_task_has_the_persons_words_and_each_calls_outcome(history):
    write_task(history.folder / "cline")
    history.sync({"cline": history.folder / "cline"})

    assert said_in(history) == [
        ("prompt", None, "Mend the till"),
        ("prompt", "refusal", "Not on Friday"),
        ("message", "question", "When?\n- Monday"),
        ("prompt", "answer", "Monday"),
        ("message", None, "Mended"),
    ]
    assert history.rows(
        "select path, lines_added, status, exit_code from items where tool <> '' order by seq"
    ) == [
        ("/work/shop/till.py", 2, "ok", None),
        (None, None, "denied", None),
        (None, None, "failed", 2),
    ]
    assert history.rows("select model, status, input_tokens from turns") == [
        ("claude-sonnet-4-5", "completed", 9403)
    ]


def test_roo_may_count_the_cache_as_input_and_keeps_requests_and_parents_apart(history):
    folder = history.folder / "roo/tasks/two"
    bare = {"say": "api_req_started", "text": json.dumps({"tokensIn": 1100, "cacheReads": 1000})}
    messages = [say("text", "Look"), say("tool", {"tool": "readFile", "path": "a"}), bare]
    write_lines(folder / "ui_messages.json", [each | {"ts": START + n} for n, each in enumerate(messages)])
    result = [{"type": "tool_result", "content": "1 | heron"}, {"text": DETAILS}]
    write_lines(
        folder / "api_conversation_history.json", [{"role": "user", "ts": START + 5, "content": result}]
    )
    write_lines(folder / "history_item.json", {"parentTaskId": "one"})
    write_task(history.folder / "roo")
    history.sync({"roo": history.folder / "roo"})

    assert history.rows("select parent_thread_id, prompts, input_tokens from threads order by thread_id") == [
        (None, 1, 4 * 1100 + 1003),
        ("one", 0, 1100),
    ]
    assert history.column("select output from item_blobs where item_id like 'two:%'") == ["1 | heron"]


def test_one_call_of_the_command_line_can_hold_several_commands_or_files(history):
    def used(name, arguments, content, **more):
        call = {"type": "tool_use", "id": name, "name": name, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": name, "content": content} | more
        return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]

    ran = [{"result": "fine", "success": True}, {"error": "Command exited with code 3", "success": False}]
    messages = [
        {
            "role": "user",
            "content": '<user_input mode="plan"><mode_notice>Now planning</mode_notice>Mend it</user_input>',
        },
        *used("run_commands", {"commands": ["ls", "make"]}, ran),
        *used(
            "read_files", {"files": [{"path": "/a"}, {"path": "/b"}]}, [{"result": "text", "success": True}]
        ),
        *used(
            "editor",
            {"path": "/a"},
            "This tool call was rejected by the user and not executed.",
            is_error=True,
        ),
    ]
    write_lines(history.folder / "cline/sessions/one/one.messages.json", {"messages": messages})
    write_lines(history.folder / "cline/sessions/one/one.json", {"metadata": {"title": "The till"}})
    history.sync({"cline": history.folder / "cline"})

    assert said_in(history) == [("prompt", None, "Mend it")]
    assert history.rows("select command, status, exit_code from items where tool <> '' order by seq") == [
        ("ls\nmake", "failed", 3),
        (None, "ok", None),
        (None, "denied", None),
    ]
    assert history.column("select path from file_touches order by 1") == ["/a", "/b"]
    assert history.value("select title from threads") == "The till"


def test_an_extensions_task_may_not_count_the_cache_and_is_not_resumed_by_a_command(history):
    asked = {"say": "api_req_started", "ts": START + 1, "text": json.dumps({"tokensIn": 9, "tokensOut": 5})}
    write_lines(
        history.folder / f"cline/tasks/{START}/ui_messages.json", [say("text", "Go") | {"ts": START}, asked]
    )
    history.sync({"cline": history.folder / "cline"})

    assert history.rows("select input_tokens, cached_input_tokens from responses") == [(9, None)]
    assert "No command resumes" in run("resume", str(START), "--db", history.db).output


def sync_task(history, *messages):
    timed = [each | {"ts": START + n} for n, each in enumerate([say("text", "Go"), *messages])]
    write_lines(history.folder / "roo/tasks/one/ui_messages.json", timed)
    history.sync({"roo": history.folder / "roo"})


def test_an_outcome_is_read_after_a_long_heading_and_not_from_the_output(history):
    sync_task(
        history,
        say("command", "a long script"),
        request(f"[execute_command for '{'echo; ' * 99}'] Result:\n\nThe user denied this operation."),
        say("command", "cat log"),
        request('[execute_command] Result:\nCommand executed.\nOutput:\n{"status":"error"} exit code 3'),
        say("tool", {"tool": "readFile", "path": "a.py"}),
        request("[read_file for 'a.py'] Result:\nprint('Error executing the job')"),
        say("use_mcp_server", {"serverName": "till", "toolName": "open"}),
        request("[use_mcp_tool for 'till'] Result:\n\nError:\nIt is shut"),
    )

    assert history.column("select status from items where tool <> '' order by seq") == [
        "denied",
        "ok",
        "ok",
        "failed",
    ]


def test_one_call_of_roos_can_read_or_edit_several_files(history):
    edits = [{"path": "a", "content": "@@ -1 +1 @@\n-x\n+y"}, {"path": "b", "content": DIFF}]
    sync_task(
        history,
        request(),
        say("tool", {"tool": "readFile", "batchFiles": [{"path": "a"}, {"path": "b"}]}),
        say("tool", {"tool": "appliedDiff", "batchDiffs": edits}),
        request(),
    )

    assert history.rows("select access, path, lines_added from file_touches order by 1, 2") == [
        ("read", "/work/shop/a", None),
        ("read", "/work/shop/b", None),
        ("write", "/work/shop/a", 1),
        ("write", "/work/shop/b", 2),
    ]


def test_a_task_in_a_codespace_is_found(history, home):
    write_task(home / ".vscode-remote/data/User/globalStorage/saoudrizwan.claude-dev")
    history.run("sync")

    assert history.rows("select runtime, title from threads") == [("cline", "Mend the till")]


def test_a_call_that_was_cut_off_is_aborted_and_the_persons_next_words_are_not_its_output(history):
    stopped = [{"ask": "resume_task"}, say("user_feedback", "Go on")]
    resumed = [*stopped, request("\n\nNew instructions for task continuation:\nGo on")]
    delegated = say("tool", {"tool": "newTask", "content": "Count"})
    sync_task(
        history,
        *[request(), say("tool", {"tool": "newFileCreated", "path": "a", "content": "x"}), *resumed],
        *[say("command", "ls"), say("command_output", "b"), *resumed],
        *[delegated, say("subtask_result", "Twelve"), *resumed],
        *[delegated, *stopped, request("[TASK RESUMPTION] Go on")],
        *[say("command", "make"), *stopped, request("Exit code: 2")],
    )

    calls = (
        "select status, output from items left join item_blobs using (item_id) where tool <> '' order by seq"
    )
    assert history.rows(calls) == [
        ("aborted", None),
        ("ok", "b"),
        ("ok", "Twelve"),
        ("aborted", None),
        ("failed", "Exit code: 2"),
    ]
    assert history.rows("select path from file_touches") == []
