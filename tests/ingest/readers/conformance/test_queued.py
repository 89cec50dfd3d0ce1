"""What the person types while the agent works is shown once, in order, as their words.

Each story is one of a prompt, a call, the queued words and a reply, in an agent's own format.
"""

from contextlib import closing

import pytest

from ingest.readers import test_agents_sdk as agents_sdk
from ingest.readers import test_cline as cline
from ingest.readers import test_conductor as conductor
from ingest.readers import test_copilot as copilot
from ingest.readers import test_copilot_chat as copilot_chat
from ingest.readers import test_cursor as cursor
from ingest.readers import test_gemini as gemini
from ingest.readers import test_kimi as kimi
from ingest.readers import test_opencode as opencode
from ingest.readers import test_pi as pi
from ingest.readers import test_qwen as qwen
from ingest.readers import test_vibe as vibe
from ingest.readers.conformance.outcomes import found
from reader_checks import assert_checks_pass, write_lines, write_store

ASKED, QUEUED, DONE, MAKE = "Draw a bird", "Use sepia ink", "Drawn", {"command": "make"}
CANNOT_QUEUE = {
    "aider": "Aider reads the keyboard only between replies, so what was typed ahead is the next plain prompt",
    "claude-ai": "an export has whole messages that answer one another, and no mark of when one was typed",
}
# These record the words as the start of another turn, with nothing to tell that they had waited.
UNMARKED = {"agents-sdk", "copilot-chat", "cursor"}


def in_a_built_home(history, runtime):
    session = getattr(history, runtime).session()
    session.prompt(ASKED)
    session.run("make")
    session.queued_prompt(QUEUED)
    session.reply(DONE)
    history.sync()


def in_agents_sdk(history, runtime):
    """`RunState.add_input` puts it after the call's output."""
    items = [
        {"role": "user", "content": ASKED},
        {"type": "function_call", "call_id": "c", "name": "shell", "arguments": MAKE},
        {"type": "function_call_output", "call_id": "c", "output": "ok"},
        {"role": "user", "content": QUEUED},
        {"role": "assistant", "content": DONE},
    ]
    agents_sdk.write_session(path := history.folder / "sessions.db", "one", items)
    history.sync({runtime: path})


def in_cline(history, runtime):
    steers = {"metadata": {"userRunSpan": 0}}
    messages = [
        {"role": "user", "content": f'<user_input mode="act">{ASKED}</user_input>'},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "run_commands"}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}]},
        {"role": "user", "content": f'<user_input mode="act">{QUEUED}</user_input>'} | steers,
        {"role": "user", "content": "[SYSTEM] Go on"} | steers,
        {"role": "assistant", "content": DONE},
    ]
    timed = [each | {"id": f"m{n}", "ts": cline.START + n} for n, each in enumerate(messages)]
    write_lines(history.folder / "cline/sessions/one/one.messages.json", {"messages": timed})
    history.sync({runtime: history.folder / "cline"})


def in_roo(history, runtime):
    messages = [
        cline.say("text", ASKED),
        cline.request(),
        cline.say("command", "make"),
        cline.say("user_feedback", QUEUED),
        cline.request("Exit code: 0"),
        cline.say("completion_result", DONE),
    ]
    timed = [each | {"ts": cline.START + n} for n, each in enumerate(messages)]
    write_lines(history.folder / "roo/tasks/one/ui_messages.json", timed)
    history.sync({runtime: history.folder / "roo"})


def in_conductor(history, runtime):
    rows = [
        conductor.row("ask", ASKED, "user"),
        conductor.call("run", "Bash", **MAKE),
        conductor.row("steer", QUEUED, "user"),
        conductor.result("run", "ok"),
        conductor.row("reply", conductor.frame("assistant", {"type": "text", "text": DONE})),
    ]
    path = conductor.conductor(history.folder / "conductor")
    history.sync({runtime: write_store(path, "delete from session_messages", session_messages=rows)})


def in_copilot(history, runtime):
    session = copilot.Session(history.folder / runtime, history=history)
    session.prompt(ASKED)
    session.call("bash", MAKE, "ok")
    session.prompt(QUEUED, delivery="steering")
    session.reply(DONE)
    session.sync()


def in_copilot_chat(history, runtime):
    """It waits in `pendingRequests`, and then becomes a request."""
    root, later = history.folder / "User", copilot_chat.request(5, QUEUED, DONE)
    copilot_chat.log(
        root,
        copilot_chat.put([{"id": "request_5", "kind": "steering", "request": later}], "pendingRequests"),
        copilot_chat.push([later], "requests"),
        requests=[copilot_chat.request(1, ASKED, copilot_chat.command("t1", "make", 0))],
    )
    history.sync({runtime: root})


def in_cursor(history, runtime):
    called, result = cursor.MESSAGES[3:5]
    messages = [cursor.query(ASKED), called, result, cursor.query(QUEUED)]
    history.sync({runtime: cursor.cli(history.folder, [*messages, {"role": "assistant", "content": DONE}])})


def in_gemini(history, runtime):
    """It is sent with the results, and the reply that made the call is written again."""
    hint = f"User steering update:\n<user_input>\n{QUEUED}\n</user_input>\nInternal instruction: think again."
    call, home = gemini.call("run_shell_command", MAKE, "ok"), gemini.Home(history.folder / runtime)
    home.chat(
        gemini.prompt(1, ASKED),
        gemini.reply(2, ""),
        gemini.message(3, "user", [{"text": hint}, *call["result"]]),
        gemini.reply(2, "", call),
        gemini.reply(4, DONE),
    )
    history.sync(home.sources)


def in_kimi(history, runtime):
    said = {"type": "content.part", "part": {"type": "text", "text": DONE}}
    kimi.wire(
        history,
        kimi.prompt(ASKED),
        *kimi.used("Bash", MAKE, "ok"),
        kimi.prompt(QUEUED, kind="turn.steer"),
        {"type": "context.append_loop_event", "event": said},
    )


def in_opencode(history, runtime):
    """It is stored as it is typed. A sync comes while the call still runs."""
    store = opencode.Store(history.folder / runtime, 1)
    with closing(store.db):
        store.session("ses_a")
        store.prompt("ses_a", 1, ASKED)
        store.reply("ses_a", 2, store.tool("bash", MAKE, "running"), finish=None, time={})
        store.prompt("ses_a", 3, QUEUED)
        history.sync(sources := {runtime: store.folder / "opencode.db"})
        ended = {"completed": opencode.START + 4000}
        store.reply("ses_a", 2, store.tool("bash", MAKE, output="ok"), finish="tool-calls", time=ended)
        store.reply("ses_a", 5, DONE)
        history.sync(sources)


def in_pi(history, runtime):
    pi.session(
        history,
        "one",
        pi.line(1, "user", ASKED),
        pi.reply(2, pi.call("bash", **MAKE), stop="toolUse"),
        pi.line(9, "toolResult", "ok", toolCallId="bash"),
        pi.line(9, "user", QUEUED),
        pi.reply(10, {"type": "text", "text": DONE}),
    )


def in_qwen(history, runtime):
    qwen.chat(
        history,
        qwen.says("user", ASKED),
        qwen.says("assistant", {"functionCall": {"id": "c", "name": "run_shell_command", "args": MAKE}}),
        qwen.says("tool_result", {"functionResponse": {"id": "c", "response": {"output": "ok"}}}),
        qwen.says("user", QUEUED, subtype="mid_turn_user_message"),
        qwen.says("assistant", DONE),
    )


def in_vibe(history, runtime):
    detail = {"toolName": "file_system.bash", "input": MAKE}
    entries = [
        vibe.message("ask", ASKED),
        vibe.entry("call", type="effect", detail=detail, state={"status": "completed"}),
        vibe.message("steer", QUEUED, source="turn_steer"),
        vibe.message("answer", DONE, role="assistant"),
    ]
    vibe.session(history, entries)


STORIES = {
    "agents-sdk": in_agents_sdk,
    "claude": in_a_built_home,
    "cline": in_cline,
    "codex": in_a_built_home,
    "conductor": in_conductor,
    "copilot": in_copilot,
    "copilot-chat": in_copilot_chat,
    "cursor": in_cursor,
    "gemini": in_gemini,
    "kilo": in_opencode,
    "kimi": in_kimi,
    "opencode": in_opencode,
    "pi": in_pi,
    "qwen": in_qwen,
    "roo": in_roo,
    "vibe": in_vibe,
}


def test_a_queued_prompt_is_shown_once_and_in_order(store, history):
    if reason := CANNOT_QUEUE.get(store.runtime):
        pytest.skip(reason)
    STORIES[store.runtime](history, store.runtime)
    is_marked = store.runtime not in UNMARKED

    dialogue = """
        select kind, form, iif(kind = 'tool_call', null, text) from items
        where kind in ('prompt', 'tool_call', 'message') order by seq
    """
    assert history.rows(dialogue) == [
        ("prompt", None, ASKED),
        ("tool_call", None, None),
        ("prompt", "queued" if is_marked else None, QUEUED),
        ("message", None, DONE),
    ]
    assert not is_marked or "abandoned" not in history.column("select status from turns")
    assert history.value("select prompts from threads") == 2
    assert found(history, "sepia")
    assert history.run("show", history.value("select thread_id from threads")).stdout.count(QUEUED) == 1
    assert_checks_pass(history)
