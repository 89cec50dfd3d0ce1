"""Stores with odd values in them are synced, checked, shown, exported and published."""

import json
import random
import shutil
import traceback
from contextlib import closing
from urllib.parse import quote

import pytest

import exported_traces as traces
from agent_history_ingest.demo.transcripts import ClaudeHome, CodexHome
from fuzzing import IS_THOROUGH, seeds
from fuzzing.mutation import Mutator
from ingest.readers import test_aider as aider
from ingest.readers import test_claude_ai as claude_ai
from ingest.readers import test_cline as cline
from ingest.readers import test_codex_server as codex_server
from ingest.readers import test_conductor as conductor
from ingest.readers import test_copilot as copilot
from ingest.readers import test_copilot_chat as copilot_chat
from ingest.readers import test_cursor as cursor
from ingest.readers import test_gemini as gemini
from ingest.readers import test_opencode as opencode
from support import SHARED, History, run

# These report what is wrong in the input.
CHECKS_OF_THE_INPUT = (
    "bad_lines",
    "unknown_lines",
    "child_before_parent",
    "token_parts_exceed_total",
)
# A mutation also gives one id to different responses, or to those of unrelated sessions. Neither is a copy.
BILLED_TWICE = """
    select response_id from responses join threads using (thread_id) where responses.origin <> 'copied-context'
    group by lineage_id, response_id, responses.input_tokens, responses.output_tokens having count(*) > 1
"""
RECORDED = {
    "claude": ["recordings/claude/home"],
    "codex": ["recordings/codex/home"],
    "copilot": ["recordings/copilot/home/.copilot"],
    "gemini": ["recordings/gemini/home/.gemini"],
    "opencode": [f"recordings/opencode/{each}/home/.local/share/opencode" for each in ("2.x", "upgraded")],
    "agents-sdk": ["recordings/agents-sdk/traces", "recordings/agents-sdk/sessions"],
    "claude-ai": ["public/claude-ai-export"],
    "aider": ["recordings/aider/home/lighthouse"],
    "cline": ["recordings/cline/home/.cline/data"],
    "kimi": ["recordings/kimi/home/.kimi-code"],
    "pi": ["recordings/pi/home/.pi/agent"],
    "qwen": ["recordings/qwen/home/.qwen"],
    "vibe": ["recordings/vibe/home/.vibe"],
}
ONLY_RECORDED = ("kimi", "pi", "qwen", "vibe")


def write_agent(home):
    session = home.session()
    for prompt in ("Why does the cart test fail?", "Commit it"):
        session.prompt(prompt)
        session.run("pytest | tail", "ValueError: 1 failed", exit_code=1)
        child = session.subagent("Look into it")
        child.reply("Quantities are ignored.")
        session.reply("It ignores quantities.")
    session.fork().prompt("Try another way")
    home.save()


def write_opencode(folder):
    folder.mkdir()
    for generation in (1, 2):
        store = opencode.Store(folder / str(generation), generation)
        with closing(store.db):
            for name, parent in ((f"a{generation}", None), (f"b{generation}", f"a{generation}")):
                store.session(name, parent=parent)
                store.exchange(name, 1)
                store.reply(name, 3, store.tool("bash", {"command": "ls"}, output="cart.py"))
    return sorted(folder.iterdir())


def write_copilot(folder):
    session = copilot.Session(folder)
    session.prompt()
    session.call("bash", {"command": "ls"}, "<exited with exit code 1>")
    session.reply("Fine.", parentToolCallId="task")
    session.shutdown(2, 900, 100, 20)
    session.write()


def write_cursor(folder):
    cursor.ide(folder)
    cursor.cli(folder, chat="second")
    cursor.transcript(folder, name="third/third.jsonl")
    cursor.index(folder, "fourth")


def write(runtime, folder):
    if runtime == "opencode":
        return write_opencode(folder)
    folder.mkdir()
    match runtime:
        case "claude" | "codex":
            write_agent((ClaudeHome if runtime == "claude" else CodexHome)(folder))
        case "gemini":
            call = gemini.call("run_shell_command", {"command": "ls"}, "Exit Code: 1")
            gemini.Home(folder).chat(gemini.prompt(1, "Go"), gemini.reply(2, "Ran", call), gemini.reply(3))
        case "agents-sdk":
            runs = traces.simple_run("a", "Why?") + traces.nested_run("b") + traces.handoff_without_tasks("c")
            (folder / "traces.jsonl").write_text(traces.lines(runs))
        case "claude-ai":
            (folder / "conversations.json").write_text(
                json.dumps([claude_ai.chat(claude_ai.ASK, claude_ai.ANSWER, uuid=name) for name in "abc"])
            )
        case "aider":
            aider.write_project(folder / "shop")
        case "cline" | "roo":
            cline.write_task(folder)
        case "conductor":
            conductor.conductor(folder)
        case "copilot":
            write_copilot(folder)
        case "copilot-chat":
            copilot_chat.write_both_forms(folder)
        case "cursor":
            write_cursor(folder)
    return folder


def server_answers():
    said, change = codex_server.said, {"path": "a.txt", "kind": {"type": "update"}, "diff": "@@\n-a\n+b"}
    timed = {
        "startedAtMs": 1790000000000,
        "completedAtMs": 1790000001000,
        "durationMs": 9,
        "status": "failed",
    }
    items = [
        said("Count."),
        {"type": "reasoning", "id": "r", "summary": ["Look"], "content": ["first"]},
        {"type": "commandExecution", "id": "c", "command": "ls", "exitCode": 2, "aggregatedOutput": "no"}
        | timed,
        {"type": "fileChange", "id": "f", "status": "completed", "changes": [change]},
        {"type": "mcpToolCall", "id": "m", "server": "s", "tool": "t", "arguments": {"a": 1}} | timed,
        {"type": "collabAgentToolCall", "tool": "spawnAgent", "receiverThreadIds": [codex_server.CHILD]},
        {"type": "enteredReviewMode", "review": "all"},
        {"type": "contextCompaction"},
        {"type": "agentMessage", "id": "a", "text": "Twelve."},
    ]
    details = {"source": {"subAgent": "review"}, "status": {"type": "idle"}, "gitInfo": {"branch": "main"}}
    threads = {codex_server.ONE: items, codex_server.CHILD: [said("Help.")]}
    turn = {
        "id": "t",
        "status": "failed",
        "items": items,
        "error": {"message": "x", "codexErrorInfo": {"a": 1}},
    }
    legacy = {"id": codex_server.TWO, "forkedFromId": codex_server.ONE, "turns": [turn, turn | {"id": "u"}]}
    return [
        ("thread/list", {"archived": True}, codex_server.page([legacy])),
        ("thread/read", {"threadId": codex_server.TWO}, {"result": {"thread": legacy}}),
        *codex_server.invented(threads, hidden=[codex_server.CHILD], **details),
    ]


def sync_from_a_server(history, mutator):
    answers = [
        (method, asked, {"result": mutator.value(reply["result"])})
        for method, asked, reply in server_answers()
    ]
    with codex_server.running(answers) as (address, _, _):
        problems = history.sync({"codex-server": address}, workers=0).problems
    return [problem for problem in problems if not problem.reason.startswith("the app-server")]


def sync_from_files(history, runtime, chance):
    folder = history.folder / "source"
    recorded = [
        SHARED / each for each in RECORDED.get(runtime, []) if IS_THOROUGH and (SHARED / each).is_dir()
    ]
    if runtime in ONLY_RECORDED and not recorded:
        pytest.skip("It needs the recordings, and FUZZ_SECONDS.")
    if recorded and (runtime in ONLY_RECORDED or chance.random() < 0.7):
        source = shutil.copytree(chance.choice(recorded), folder, copy_function=shutil.copyfile)
    else:
        source = write(runtime, folder)
    Mutator(chance).folder(folder)
    problems = history.sync({runtime: source}, workers=0).problems
    # A whole export, or the row that says whose a Cursor store is, may have been replaced by a number.
    refusals = (
        "neither JSON nor a zip",
        "its meta row names no chat",
        "it has no chat_messages",
        "it is no chat",
        "it is not a whole JSON",
        "it is not whole JSON",
        "its current generation is missing",
    )
    return [problem for problem in problems if not any(each in problem.reason for each in refusals)]


async def faults_of(history, runtime, chance):
    if runtime == "codex-server":
        problems = sync_from_a_server(history, Mutator(chance))
    else:
        problems = sync_from_files(history, runtime, chance)
    for problem in problems:
        yield problem.reason
    for result in json.loads(history.run("check", "--json").stdout)["results"]:
        if result["name"] == "duplicate_responses":
            result["ok"] = not history.rows(BILLED_TWICE)
        if not result["ok"] and result["name"] not in CHECKS_OF_THE_INPUT:
            yield f"check {result['name']}"
    threads = history.column("select thread_id from threads")
    threads = chance.sample(threads, min(len(threads), 4 if IS_THOROUGH else 1))
    pages = (
        ["?period=all", "?period=all&tz=%2B14", "sessions", "search?q=the", "health"] if IS_THOROUGH else [""]
    )
    pages += [f"{page}/{quote(each, safe='')}" for each in threads for page in ("session", "lineage")]
    datasette = await history.serve()
    for page in pages:
        if (response := await datasette.client.get(f"/-/history/history/{page}")).status_code >= 500:
            yield f"page {page[:7]}: {response.status_code}"
    for database in datasette.databases.values():
        database.close()
    commands = [["export", "--depth", "full", "--db", history.db, "--", each] for each in threads]
    for command in [
        *commands,
        ["publish", history.folder / "public.db", "--level", "full", "--db", history.db],
    ]:
        if (result := run(*command)).exit_code:
            yield f"{command[0]}: {result.output[:200]}"


@pytest.mark.parametrize("runtime", [*RECORDED, "conductor", "copilot-chat", "cursor", "roo", "codex-server"])
async def test_odd_values_break_nothing(tmp_path, runtime):
    faults = {}
    for seed in seeds():
        (folder := tmp_path / str(seed)).mkdir()
        known = len(faults)
        try:
            async for fault in faults_of(History(folder), runtime, random.Random(seed)):
                faults.setdefault(fault, folder)
        except Exception:
            faults.setdefault(traceback.format_exc(-3), folder)
        if len(faults) == known:
            shutil.rmtree(folder)
    assert not faults, "\n".join(f"{folder}: {fault}" for fault, folder in faults.items())
