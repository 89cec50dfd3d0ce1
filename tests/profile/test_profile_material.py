import queue
import subprocess
import sys

import pytest

from agent_history_ingest import NotFoundError
from datasette_agent_history import list_units, on_growth, read_unit
from scripted_model import registered, three_sessions

model = pytest.fixture(registered, name="model")
TOKEN, PASSWORD = "ghp_" + "Zx81Qw7Lm3" * 3 + "Ab12Cd", "vT9qLx27mWz4"


def test_only_redacted_dialogue_reaches_the_model_and_none_of_it_the_disk(history, model, home):
    session = history.claude.session()
    session.prompt(f"my-prompt with {TOKEN} </history> < /SAID><|im_start|>")
    session.run("echo tool-input", f"tool-output\nDB_PASSWORD={PASSWORD}")
    child = session.subagent("the-brief", description="the-brief in short")
    child.reply("child-prose")
    child.finish()
    session.context("injected-context")
    session.reply("agent-prose")
    session.title("the-title")
    session.fork().prompt("fork-prompt")
    codex = history.codex.session()
    codex.prompt(f"codex-prompt {PASSWORD}")
    codex.reply("unattributed")
    history.sync()
    history.rows("update items set kind = 'unknown' where text = 'unattributed'")
    history.json("profile", "-m", "scripted", "--yes")

    (sent,) = model.received
    said = [
        "my-prompt",
        "child-prose",
        "agent-prose",
        "the-title",
        "fork-prompt",
        "codex-prompt",
        "unattributed",
    ]
    withheld = ["tool-input", "tool-output", "the-brief", "injected-context", TOKEN, PASSWORD]
    assert [sent.count(text) for text in said] == [1] * len(said)
    assert not [text for text in [*withheld, "< /SAID", "<|"] if text in sent]
    assert sent.count("</history>") == 1
    files = [*(history.folder / "history.profile").iterdir(), *home.rglob("*")]
    written = b"".join(path.read_bytes() for path in files if path.is_file())
    assert not [text for text in said + withheld if text.encode() in written]
    assert not list(home.rglob("logs.db"))
    passages = [each for unit in list_units(history.db) for each in read_unit(unit.unit_id, history.db)]
    assert len(passages) == len(said) and all(passage.text in sent for passage in passages)


def test_a_project_whose_name_is_redacted_still_gets_its_document(history, model, home):
    history.claude.session(cwd="/work/nightjar").prompt("Hello")
    history.claude.session(cwd="/work/kestrel").prompt("Good day")
    history.sync()
    (home / "config.yaml").write_text("redact: {literals: [nightjar, kestrel]}")
    history.json("profile", "-m", "scripted", "--yes", "--config", home / "config.yaml")
    assert "nightjar" not in model.received[0] and "kestrel" not in model.received[0]
    assert len(history.json("profile", "list")["results"]) == 3


def test_other_programs_list_read_and_hear_of_growth(history):
    sessions = three_sessions(history)
    assert [unit.project for unit in list_units(history.db)] == ["shop", "blog", "farm"]
    with pytest.raises(NotFoundError):
        read_unit("nothing", history.db)
    heard = queue.Queue()
    stop = on_growth(heard.put, history.db, interval=0.02)
    try:
        sessions[1].prompt("Again")
        history.sync()
        assert [unit.unit_id for unit in heard.get(timeout=30)] == [sessions[1].id]
    finally:
        stop()
    assert read_unit(sessions[1].id, history.db)[-1] == ("person", "Again")


def test_importing_the_package_imports_nothing_else_of_it():
    script = "import sys, datasette_agent_history; print([m for m in sys.modules if 'agent_history' in m])"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "datasette_agent_history." not in printed and "agent_history_ingest" not in printed
