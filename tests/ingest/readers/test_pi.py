from agent_history_ingest.reading import timeline
from reader_checks import said_in, write_lines

USAGE = {"input": 10, "output": 5, "cacheRead": 100, "cacheWrite": 1}


def line(second, role, content, **more):
    message = {"role": role, "content": content} | more
    return {"type": "message", "timestamp": f"2026-03-01T09:00:{second:02}Z", "message": message}


def reply(second, *blocks, stop="stop"):
    return line(second, "assistant", list(blocks), usage=USAGE, stopReason=stop, model="claude-sonnet-4-5")


def call(name, **arguments):
    return {"type": "toolCall", "id": name, "name": name, "arguments": arguments}


def session(history, name, *lines, **header):
    path = history.folder / "pi" / f"2026-03-01T09-00-00-000Z_{name}.jsonl"
    write_lines(path, {"type": "session", "id": name, "cwd": "/work/shop"} | header, *lines)
    history.sync({"pi": path.parent}, workers=0)
    return str(path)


def with_ids(lines, parents):
    return [
        each | {"id": str(n), "parentId": parent}
        for n, (each, parent) in enumerate(zip(lines, parents, strict=True))
    ]


def test_the_first_format_gives_edits_interruptions_and_what_was_typed_meanwhile(history):
    edits = [{"oldText": "a", "newText": "b"}, {"oldText": "c", "newText": "d\ne"}]
    session(
        history,
        "one",
        line(1, "user", "Mend the till"),
        reply(2, call("edit", path="till.py", edits=edits), call("bash", command="make"), stop="toolUse"),
        line(3, "toolResult", "Done", toolCallId="edit"),
        line(9, "toolResult", "no\n\nCommand exited with code 2", toolCallId="bash", isError=True),
        line(9, "user", "Use the other till"),
        reply(10, call("read", path="x"), stop="aborted"),
        line(20, "bashExecution", [], command="ls", output="till.py"),
    )

    assert history.rows(
        "select status, exit_code, path, lines_added from items where tool <> '' order by seq"
    ) == [
        ("ok", None, "/work/shop/till.py", 3),
        ("failed", 2, None, None),
        ("aborted", None, "/work/shop/x", None),
    ]
    assert said_in(history)[1:3] == [("prompt", "queued", "Use the other till"), ("prompt", "shell", "! ls")]
    assert history.rows("select status, input_tokens from turns order by seq")[0] == ("interrupted", 222)


def test_going_back_in_the_tree_undoes_the_turns_that_were_left(history):
    lines = [each for n in (1, 11, 21) for each in (line(n, "user", f"Ask {n}"), reply(n + 1))]
    session(history, "one", *with_ids(lines, [None, "0", "1", "2", "1", "4"]))

    assert history.column("select undone from turns order by seq") == [0, 1, 0]
    assert history.value("select count(*) from usage_events") == 3


def test_a_fork_is_billed_once_though_its_parent_was_given_ids_afterwards(history):
    lines = [line(1, "user", "Mend the till"), reply(2)]
    parent = session(history, "one", *with_ids(lines, [None, "0"]))
    session(history, "two", *lines, line(30, "user", "And the door"), reply(31), branchedFrom=parent)

    assert history.rows("select parent_thread_id, prompts, input_tokens from threads order by thread_id") == [
        (None, 1, 111),
        ("one", 1, 111),
    ]


def test_responses_that_a_local_server_gave_one_id_are_each_billed(history):
    replies = [reply(second, {"type": "text", "text": "Yes"}) for second in (2, 3)]
    for each in replies:
        each["message"]["responseId"] = "chatcmpl-42"
    session(history, "one", line(1, "user", "Well?"), *replies)

    assert history.rows("select response_count, output_tokens from threads") == [(2, 10)]


def test_a_turn_that_is_emitted_in_pieces_has_the_same_rows(history, monkeypatch):
    monkeypatch.setattr(timeline, "_MOST_ROWS_HELD", 0)
    session(
        history,
        "one",
        line(1, "user", "Mend the till"),
        reply(2, call("write", path="till.py", content="a\nb"), stop="toolUse"),
        line(3, "toolResult", "Done", toolCallId="write"),
        reply(4, {"type": "text", "text": "Mended"}),
    )

    assert history.rows("select status, lines_added from items where tool = 'write'") == [("ok", 2)]
    assert history.rows("select status, response_count, output_tokens from turns") == [("completed", 2, 10)]
