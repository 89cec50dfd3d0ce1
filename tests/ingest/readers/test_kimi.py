import json

from reader_checks import archived_pieces, said_in, write_lines


def prompt(text, kind="turn.prompt", **origin):
    return {"type": kind, "input": [{"type": "text", "text": text}], "origin": {"kind": "user"} | origin}


def used(name, arguments, output, **result):
    call = {"type": "tool.call", "toolCallId": name, "name": name, "args": arguments}
    done = {"type": "tool.result", "toolCallId": name, "result": {"output": output} | result}
    return [{"type": "context.append_loop_event", "event": each} for each in (call, done)]


def wire(history, *lines, cwd="/work/shop", **options):
    folder = history.folder / "kimi/sessions/wd_shop/session_1"
    write_lines(
        folder / "agents/main/wire.jsonl",
        *(each | {"time": 1_772_000_000_000 + n} for n, each in enumerate(lines)),
    )
    write_lines(folder / "state.json", {"cwd": cwd, "title": "The till", "isCustomTitle": True})
    history.sync({"kimi": history.folder / "kimi"}, **options)


def test_the_persons_words_are_all_kept(history):
    shell = {
        "content": [{"text": "<bash-input>ls &amp;&amp; pwd</bash-input>"}],
        "origin": {"kind": "shell_command", "phase": "input"},
    }
    refusal = 'Tool "Bash" was not run because the user rejected the approval request. Reason: Not on Friday'
    wire(
        history,
        prompt("The skill's text", kind="turn.prompt")
        | {
            "origin": {
                "kind": "skill_activation",
                "trigger": "user-slash",
                "skillName": "ship",
                "skillArgs": "now",
            }
        },
        *used("Bash", {"command": "make ship"}, refusal, isError=True),
        *used(
            "AskUserQuestion",
            {"questions": [{"question": "When?"}]},
            json.dumps({"answers": {"When?": "Monday"}}),
        ),
        prompt("And tell Ann", kind="turn.steer"),
        {"type": "turn.ended", "reason": "cancelled"},
        {"type": "context.append_message", "message": shell},
    )

    assert [(form, text) for kind, form, text in said_in(history) if kind == "prompt"] == [
        (None, "/ship now"),
        ("refusal", "Not on Friday"),
        ("answer", "> When?\n\nMonday"),
        ("queued", "And tell Ann"),
        ("shell", "! ls && pwd"),
    ]
    assert history.column("select status from items where tool <> '' order by seq") == ["denied", "ok"]
    assert history.rows("select status, title from turns join threads using (thread_id)") == [
        ("interrupted", "The till")
    ]


def test_undoing_twice_goes_further_back(history):
    undo = {"type": "context.undo", "count": 1}
    wire(history, prompt("One"), prompt("Two"), prompt("Three"), undo, undo, prompt("Four"))

    assert history.column("select undone from turns order by seq") == [0, 1, 1, 0]


def test_usage_names_the_model_and_not_its_alias(history):
    usage = {"inputOther": 1, "inputCacheRead": 20, "inputCacheCreation": 300, "output": 4}
    wire(
        history,
        prompt("Go"),
        {"type": "llm.request", "model": "kimi-k2.5"},
        {"type": "usage.record", "model": "mine", "usage": usage},
    )

    assert history.rows("select model, input_tokens, usd > 0 from usage_events") == [("kimi-k2.5", 321, 1)]


def step(kind, **more):
    return {"type": "context.append_loop_event", "event": {"type": kind} | more}


def billed(output):
    return {"type": "usage.record", "usage": {"inputOther": 10, "output": output}, "usageScope": "turn"}


BEGIN, SAID = step("step.begin"), step("content.part", part={"type": "text", "text": "Done"})
ANSWERED, CANCEL = step("step.end", finishReason="end_turn"), {"type": "turn.cancel"}


def test_an_older_release_writes_usage_after_its_step_and_no_end_of_a_turn(history):
    called = [BEGIN, *used("Bash", {"command": "ls"}, "a.py"), step("step.end", finishReason="tool_use")]
    wire(
        history,
        *[prompt("List"), *called, billed(1), BEGIN, SAID, ANSWERED, billed(2)],
        *[prompt("A task ended", kind="turn.steer"), BEGIN, SAID, ANSWERED, billed(3)],
        *[prompt("Again"), BEGIN, SAID, CANCEL],
        *[prompt("Once more"), BEGIN, SAID, ANSWERED, billed(4), CANCEL],
    )

    statuses = history.column("select status from turns order by seq")
    assert statuses == ["completed", "completed", "interrupted", "completed"]
    made_by = """
        select kind, output_tokens, responses.action from items left join responses using (response_id)
        where kind <> 'prompt' order by items.seq
    """
    assert history.rows(made_by) == [
        ("tool_call", 1, "run"),
        ("message", 2, "talk"),
        ("message", 3, "talk"),
        ("message", None, None),
        ("message", 4, "talk"),
    ]


def test_a_turn_goes_on_until_its_end_where_that_is_written(history):
    wire(
        history,
        *[prompt("List"), BEGIN, billed(1), SAID, ANSWERED],
        *[
            prompt("And count", kind="turn.steer"),
            BEGIN,
            CANCEL,
            {"type": "turn.ended", "reason": "cancelled"},
        ],
        *[prompt("Again"), BEGIN, CANCEL | {"target": "queued"}],
    )

    assert history.column("select status from turns order by seq") == ["interrupted", "running"]
    assert ("prompt", "queued", "And count") in said_in(history)
    assert history.column("select kind from events") == ["interrupt"]


def test_a_call_finds_its_sub_agent_in_a_release_that_names_it_only_in_the_result(history):
    wire(
        history,
        prompt("Count the stock"),
        *used("Agent", {"prompt": "Count"}, "agent_id: agent-3\nstatus: completed"),
        *used("Bash", {"command": "cat ids"}, "agent_id: agent-4"),
    )

    assert history.column("select spawned_thread_id from items where tool <> '' order by seq") == [
        "session_1:agent-3",
        None,
    ]


TOLD = {
    "type": "config.update",
    "systemPrompt": "## Folder\n\nThe current working directory is `/work/tea shop`. Stay in `it`. ",
}


def test_an_excluded_session_whose_state_has_no_folder_leaves_nothing_in_the_archive(history):
    (config := history.folder / "config.yaml").write_text("exclude: [/work/tea shop]")
    wire(history, {"type": "metadata"}, TOLD, prompt("Mend the till"), cwd=None, config=config)

    assert history.value("select count(*) from threads") == 0
    assert b"till" not in b"".join(archived_pieces(history))


def test_a_session_whose_state_has_no_folder_takes_it_from_the_system_prompt(history):
    wire(history, TOLD, prompt("Go"), cwd=None)

    assert history.column("select cwd from threads") == ["/work/tea shop"]


def test_a_forks_title_does_not_keep_a_forgotten_prompt_in_the_archive(history):
    fork = history.folder / "kimi/sessions/wd_shop/session_2"
    lines = [prompt("Mend the till"), prompt("Oil the door")]
    write_lines(
        fork / "agents/main/wire.jsonl",
        *(each | {"time": 1_772_000_000_000 + n} for n, each in enumerate(lines)),
    )
    state = {"title": "Fork: Mend the till", "isCustomTitle": True, "forkedFrom": "session_1"}
    write_lines(fork / "state.json", state | {"cwd": "/work/shop"})
    wire(history, lines[0])
    history.json("forget", "session_1", "--yes")

    assert b"Mend the till" not in b"".join(archived_pieces(history))
    history.sync({"kimi": history.folder / "kimi"}, full=True)
    assert b"Mend the till" not in b"".join(archived_pieces(history))
    assert history.rows("select title, cwd from threads") == [("Oil the door", "/work/shop")]
