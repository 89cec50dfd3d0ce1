import json
import shutil

import pytest

import reader_checks as checks

HEADER = {"sessionId": "main", "projectHash": "0", "startTime": "2026-12-01T10:00:00.000Z", "kind": "main"}
TOKENS = {"input": 100, "output": 20, "cached": 60, "thoughts": 5}
USAGE = "select count(*), sum(input_tokens), sum(output_tokens) from usage_events"
PROMPTS = "select text from items where kind = 'prompt' order by seq"


def message(at, kind, content, **more):
    return {
        "id": f"m{at}",
        "timestamp": f"2026-12-01T10:00:{at:02}.000Z",
        "type": kind,
        "content": content,
    } | more


def prompt(at, text):
    return message(at, "user", [{"text": text}])


def reply(at, text="Done.", *calls, **more):
    return message(at, "gemini", text, model="gemini-2.5-pro", tokens=TOKENS, toolCalls=calls) | more


def call(name, arguments, output="", status="success", **more):
    result = [{"functionResponse": {"response": {"output": output}}}]
    return {"name": name, "args": arguments, "status": status, "result": result} | more


def text_of(lines):
    return "".join(json.dumps(line) + "\n" for line in lines)


class Home:
    def __init__(self, folder):
        self.folder, self.sources = folder, {"gemini": folder}
        self.write("tmp/app/.project_root", "/work/app")

    def write(self, name, text, encoding="utf-8"):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    def chat(self, *lines, name="session-1.jsonl", header=HEADER):
        return self.write(f"tmp/app/chats/{name}", text_of([header, *lines]))


@pytest.fixture
def gemini(tmp_path):
    return Home(tmp_path / "gemini")


COMPRESSED = [
    message(0, "user", "<session_context>Linux</session_context>"),
    prompt(1, "First"),
    reply(2, ""),
    reply(2, "", call("run_shell_command", {"command": "ls"}, status="scheduled")),
    reply(2, "", call("run_shell_command", {"command": "ls"}, "a.py")),
    reply(3),
    prompt(4, "Second"),
    reply(5),
    prompt(6, "<state_snapshot>So far</state_snapshot>"),
    message(7, "gemini", "Got it."),
    prompt(8, "Second"),
    message(9, "gemini", "Done."),
    {"$patch": {"removeIds": ["m1", "m2", "m3", "m4", "m5"]}},
    prompt(10, "Third"),
    reply(11),
    {"$set": {"summary": "Listing"}},
]


def test_repeated_messages_and_compression_copies_count_once(history, gemini):
    gemini.chat(*COMPRESSED)
    history.sync(gemini.sources)
    assert history.rows(USAGE) == [(4, 400, 100)]
    assert history.column(PROMPTS) == ["First", "Second", "Third"]
    assert history.rows("select title, project, tool_calls from threads") == [("Listing", "app", 1)]
    assert history.column("select kind from events") == ["compaction"]


def test_a_sync_after_every_half_line_ends_like_one_sync(history, gemini):
    written = ""
    for line in text_of([HEADER, *COMPRESSED]).splitlines(keepends=True):
        for piece in (line[:25], line[25:]):
            written += piece
            gemini.write("tmp/app/chats/session-1.jsonl", written)
            history.sync(gemini.sources)
    assert history.value("select max(watermark) from ingest_ledger") == written.index('{"id": "m10"')
    checks.assert_same_as_one_sync(history, gemini.sources)
    checks.assert_archive_gives_the_same_rows(history, lambda: shutil.rmtree(gemini.folder))


def test_a_rewind_marks_turns_and_keeps_their_spend(history, gemini):
    gemini.chat(
        prompt(1, "A"), reply(2), prompt(3, "B"), reply(4), {"$rewindTo": "m3"}, prompt(5, "C"), reply(6)
    )
    history.sync(gemini.sources)
    assert history.column("select undone from turns order by seq") == [0, 1, 0]
    assert history.rows(USAGE) == [(3, 300, 75)]


def test_tools_have_actions_outcomes_and_diffs(history, gemini):
    failed = "<untrusted_context>\nOutput: no\nExit Code: 3\nProcess Group PGID: 6\n</untrusted_context>"
    calls = [
        call("run_shell_command", {"command": "make"}, failed),
        call("run_shell_command", {"command": "cat log"}, "Output: Exit Code: 1\nExit Code: 1\nthe end"),
        call("replace", {"file_path": "a.py", "old_string": "x", "new_string": "y\nz"}),
        call(
            "mcp_docs_find", {}, "User denied execution.", "cancelled", displayName="find (docs MCP Server)"
        ),
    ]
    gemini.chat(prompt(1, "Go"), reply(2, "", *calls))
    history.sync(gemini.sources)
    assert history.rows(
        "select action, status, exit_code, mcp_server from items where tool <> '' order by seq"
    ) == [
        ("run", "failed", 3, None),
        ("run", "ok", 0, None),
        ("edit", "ok", None, None),
        ("mcp", "denied", None, "docs"),
    ]
    assert history.rows("select path, lines_added, lines_deleted from file_touches") == [
        ("/work/app/a.py", 2, 1)
    ]


def test_a_sub_agent_is_linked_by_its_folder_and_shares_no_row_by_its_ids(history, gemini):
    gemini.chat(prompt(1, "Go"), reply(2, "", call("invoke_agent", {}, agentId="child")))
    gemini.chat(prompt(1, "Audit"), reply(2), name="main/child.jsonl", header=HEADER | {"sessionId": "child"})
    history.sync(gemini.sources)
    assert history.rows("select parent_thread_id, relation, prompts from threads order by thread_id") == [
        ("main", "subagent", 0),
        (None, None, 1),
    ]
    assert history.rows(USAGE) == [(2, 200, 50)]
    assert history.run("check").exit_code == 0


def test_an_older_document_and_its_resumed_twin_are_one_thread(history, gemini):
    older = [prompt(1, "First"), reply(2)]
    gemini.write("tmp/app/chats/session-1.json", json.dumps(HEADER | {"messages": older}, indent=2))
    history.sync(gemini.sources)
    assert history.rows(USAGE) == [(1, 100, 25)]
    gemini.chat(*older, {"$set": {"messages": older}}, prompt(3, "Second"), reply(4))
    history.sync(gemini.sources)
    assert (history.rows(USAGE), history.column(PROMPTS)) == ([(2, 200, 50)], ["First", "Second"])
    checks.assert_same_as_one_sync(history, gemini.sources)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_resaved_and_damaged_file_keeps_every_whole_record(history, gemini, encoding):
    odd = reply(2, tokens={"input": "100", "output": None}, thoughts=7, model="brand-new")
    text = (
        text_of([HEADER, prompt(1, "Half \ud83d")]) + "garbage\n\n" + text_of([odd, message(3, "song", "")])
    )
    gemini.write("tmp/app/chats/session-1.jsonl", text.replace("\n", "\r\n"), encoding)
    history.sync(gemini.sources)
    assert history.rows("select input_tokens, usd from usage_events") == [(100, None)]
    assert history.column(PROMPTS) == ["Half \ufffd"]
    assert history.rows("select bad_lines, unknown_types from coverage where format = 'chat'") == [
        (1, '{"song":1}')
    ]


def test_the_folder_comes_from_the_index_even_if_that_arrives_later(history, gemini):
    (gemini.folder / "tmp/app/.project_root").unlink()
    gemini.chat(prompt(1, "A"), reply(2), prompt(3, "B"))
    history.sync(gemini.sources)
    gemini.write("projects.json", json.dumps({"projects": {"C:\\work\\my-app": "app"}}))
    history.sync(gemini.sources)
    assert history.value("select project from threads") == "my-app"


def test_a_later_version_of_a_call_whose_arguments_are_no_object(history, gemini):
    scheduled = call("run_shell_command", {"command": "ls"}, status="scheduled")
    gemini.chat(
        prompt(1, "Go"),
        reply(2, "", scheduled),
        prompt(3, "More"),
        reply(4),
        reply(2, "", call("run_shell_command", True, "a.py")),
    )

    assert history.sync(gemini.sources).problems == []
    assert history.rows("select command, exit_code from items where kind = 'tool_call'") == [("ls", 0)]


def test_questions_answers_and_a_refused_plan_are_dialogue(history, gemini):
    asked = call("ask_user", {"questions": [{"question": "Which bird?"}]}, '{"answers": {"0": "Heron"}}')
    refused = call(
        "exit_plan_mode", {}, "Plan rejected. User feedback: smaller\n\nThe plan is stored at: a.md"
    )
    gemini.chat(prompt(1, "Draw a bird"), reply(2, "", asked, refused))
    history.sync(gemini.sources)

    assert history.rows("select form, text from items where form is not null order by seq") == [
        ("question", "Which bird?"),
        ("answer", "> Which bird?\n\nHeron"),
        ("refusal", "smaller"),
    ]


def test_a_steering_hint_loses_the_escapes_that_the_cli_gave_it(history, gemini):
    hint = "User steering update:\n<user_input>\nPut rows[0\\] before <\\/ul>\n</user_input>\nInternal instruction"
    gemini.chat(prompt(1, "First"), reply(2), prompt(3, hint))
    history.sync(gemini.sources)

    assert history.column(PROMPTS) == ["First", "Put rows[0] before </ul>"]
