"""Which words in a transcript of Claude Code are the person's."""

import json

import pytest

NOTICE = "<task-notification>The build has ended</task-notification>"
SAID = "select kind, form, text from items where kind in ('prompt', 'notice') order by seq"


def user(content):
    return {"type": "user", "message": {"role": "user", "content": content}}


def assistant(block):
    return {"type": "assistant", "message": {"role": "assistant", "content": [block]}}


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content}


REPLY = assistant({"type": "text", "text": "Working"})


def sync(history, *lines):
    path = history.folder / "store/projects/shop/session.jsonl"
    path.parent.mkdir(parents=True)
    stamped = (
        line | {"uuid": f"u{n}", "sessionId": "session", "timestamp": f"2026-03-01T10:00:{n:02}Z"}
        for n, line in enumerate(lines)
    )
    path.write_text("".join(json.dumps(line) + "\n" for line in stamped))
    history.sync({"claude": history.folder / "store"})


def test_a_running_turn_takes_what_was_typed_before_a_notice_that_waits(history):
    waiting = [queue("enqueue", NOTICE), queue("enqueue", "And lint"), queue("remove")]
    sync(history, user("Build it"), *waiting, REPLY, user(NOTICE))

    assert history.rows(SAID) == [
        ("prompt", None, "Build it"),
        ("prompt", "queued", "And lint"),
        ("notice", None, NOTICE),
    ]


def test_a_notice_that_has_been_delivered_is_not_taken_again(history):
    later = NOTICE.replace("build", "test")
    first = [user("Build it"), queue("enqueue", NOTICE), user(NOTICE)]
    sync(history, *first, queue("enqueue", later), queue("remove"), REPLY)

    assert history.column("select text from items where kind = 'notice' order by seq") == [NOTICE, later]


def test_a_message_that_was_taken_back_is_accounted_for(history):
    sync(history, user("Build it"), queue("enqueue", "Or not"), queue("popAll", "Or not"), REPLY)

    assert history.rows(SAID) == [("prompt", None, "Build it")]
    assert "taken back unsent" in history.value("select ignored_records from coverage")


@pytest.mark.parametrize(
    ("first", "said"),
    [("Answer: Blue", "\n\n> Which colour?\n\nBlue"), ("(No answer provided)", "")],
)
def test_of_a_wish_to_talk_about_questions_only_the_answers_are_the_persons(history, first, said):
    refusal = (
        "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
        "The user wants to clarify these questions.\n    Ask them.\n\n    Questions asked:\n"
        f'- "Which colour?"\n  {first}\n- "Which size?"\n  (No answer provided)'
    )
    asked = assistant({"type": "tool_use", "id": "ask", "name": "AskUserQuestion", "input": {}})
    result = {"type": "tool_result", "tool_use_id": "ask", "is_error": True, "content": refusal}
    sync(history, user("Paint it"), asked, user([result]))

    wording = "> The user wants to clarify these questions. Ask them."
    assert history.rows(SAID)[1:] == [("prompt", "answer", wording + said)]
