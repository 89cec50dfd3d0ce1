import json
import shutil

import pytest

import reader_checks as checks
from reader_checks import MARKER, said_in, write_lines

USAGE = {"promptTokenCount": 100, "candidatesTokenCount": 10, "thoughtsTokenCount": 4, "totalTokenCount": 110}


def says(kind, *parts, **more):
    return {
        "type": kind,
        "message": {"parts": [{"text": p} if isinstance(p, str) else p for p in parts]},
    } | more


def system(subtype, **payload):
    return {"type": "system", "subtype": subtype, "systemPayload": payload}


def request(tokens, **more):
    event = {"event.name": "qwen-code.api_response", "prompt_id": "one########0", "input_token_count": tokens}
    return system("ui_telemetry", uiEvent=event | more)


def chat(history, *lines, name="chats/one"):
    stamped = (
        {"uuid": f"{name}{n}", "timestamp": f"2026-03-01T09:00:{n:02}Z", "cwd": "/work/shop"} | each
        for n, each in enumerate(lines)
    )
    write_lines(history.folder / f"qwen/projects/shop/{name}.jsonl", *stamped)
    history.sync({"qwen": history.folder / "qwen"})


def test_answers_titles_rewinds_and_what_was_typed_meanwhile(history):
    asked = {"id": "q", "name": "ask_user_question", "args": {"questions": [{"question": "Which till?"}]}}
    answer = {"id": "q", "response": {"output": "User has provided the following answers:\n\nThe left"}}
    chat(
        history,
        says("user", "Mend it\n--- pasted file ---", systemPayload={"displayText": "Mend it"}),
        says("assistant", {"functionCall": asked}, usageMetadata=USAGE),
        says("tool_result", {"functionResponse": answer}),
        says("user", "Quickly", subtype="mid_turn_user_message"),
        says("user", "A task ended", subtype="notification", provenance="system"),
        system("rewind") | {"parentUuid": "chats/one3"},
        system("custom_title", customTitle="The till"),
    )

    assert said_in(history) == [
        ("prompt", None, "Mend it"),
        ("message", "question", "Which till?"),
        ("prompt", "answer", "The left"),
        ("prompt", "queued", "Quickly"),
        ("notice", None, "A task ended"),
    ]
    assert history.rows("select started_by, undone from turns order by seq") == [("person", 0), ("task", 1)]
    assert history.value("select title from threads") == "The till"


def test_a_retried_request_is_billed_and_thoughts_are_added_only_where_the_total_has_them(history):
    google = USAGE | {"totalTokenCount": 114}
    replies = (says("assistant", "Done", usageMetadata=each) for each in (USAGE, google))
    chat(history, says("user", "Go"), request(90), request(100), *replies)

    assert history.rows("select basis, input_tokens, output_tokens from usage_events order by ts") == [
        ("side_request", 90, None),
        ("record", 100, 10),
        ("record", 100, 14),
    ]


def test_a_sub_agents_model_is_kept_and_its_endpoint_is_not(history):
    chat(history, says("user", "Go"))
    meta = history.folder / "qwen/projects/shop/subagents/one/agent-scout.meta.json"
    meta.parent.mkdir(parents=True)
    meta.write_text(json.dumps({"persistedCliFlags": {"model": "qwen-flash", "baseUrl": MARKER}}))
    chat(
        history,
        says("user", "Look"),
        says("assistant", "Seen", usageMetadata=USAGE),
        name="subagents/one/agent-scout",
    )

    assert history.rows("select parent_thread_id, model from threads where thread_id = 'scout'") == [
        ("one", "qwen-flash")
    ]
    checks.assert_marker_is_nowhere(history)
    checks.assert_archive_gives_the_same_rows(history, lambda: shutil.rmtree(history.folder / "qwen"))


def test_what_the_cli_sent_is_no_prompt_in_a_release_that_names_no_provenance(history):
    chat(
        history,
        says("user", "Mend it"),
        says("user", "Look again", subtype="mid_turn_user_message", provenance="system"),
        says("user", "A task ended", subtype="notification"),
        says("user", "It is noon", subtype="cron"),
    )

    assert [kind for kind, _, _ in said_in(history)] == ["prompt", "notice", "notice", "notice"]
    assert history.column("select started_by from turns order by seq") == ["person", "task", "system"]


def test_a_headless_run_of_an_older_release_is_billed_once_and_keeps_its_errors(history):
    error = {"event.name": "qwen-code.api_error", "prompt_id": "7be04c1d", "error_message": "No credit"}
    chat(
        history,
        says("user", "Go"),
        system("ui_telemetry", uiEvent=error),
        says("user", "Again"),
        request(100, prompt_id="c09a51f3e2"),
        request(7, prompt_id="session_title"),
        says("assistant", "Done", usageMetadata=USAGE),
    )

    assert history.rows("select basis, input_tokens from usage_events order by ts") == [
        ("side_request", 7),
        ("record", 100),
    ]
    assert history.rows("select status, error from turns order by seq") == [
        ("failed", "No credit"),
        ("completed", None),
    ]


@pytest.mark.parametrize(
    ("version", "billed"), [("0.9.0", [30, 7]), ("0.20.1", [30, 7]), ("0.21.2", [7]), ("1.0.0", [7])]
)
def test_a_parent_is_billed_for_a_sub_agent_only_where_its_own_chat_has_no_usage(history, version, billed):
    chat(
        history,
        says("user", "Go", version=version),
        request(30, prompt_id="one#scout-5f#0", subagent_name="scout"),
        request(7, prompt_id="one#managed-memory-9c#0", subagent_name="managed-memory"),
    )

    assert history.column("select input_tokens from usage_events order by ts") == billed
