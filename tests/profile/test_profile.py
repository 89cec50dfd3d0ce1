import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_history_ingest.machine.config import Config
from datasette_agent_history.base.history import History
from datasette_agent_history.profile.models import chosen_model
from datasette_agent_history.profile.passes import Pass
from datasette_agent_history.profile.planning import plan_pass
from datasette_agent_history.profile.state import ReplacedError, progress
from scripted_model import answer, is_merge, obliging, projects_in, registered, three_sessions
from snapshots import snapshot

model = pytest.fixture(registered, name="model")
PASS = ("profile", "--model", "scripted", "--chunk-tokens", "400")


@pytest.fixture
def sessions(history):
    return three_sessions(history)


def profile(history, *more):
    return history.json(*PASS, "--yes", *more)


def names(history):
    return [each["name"] for each in history.json("profile", "list")["results"]]


def shown(history, name="profile"):
    return history.run("profile", "show", name).stdout


def grow(history, session, text="And one more thing."):
    session.prompt(text)
    session.reply("Also done.")
    history.sync()


def test_runs_for_a_first_pass_no_change_a_grown_session_and_force(history, sessions, model):
    before = snapshot(history.db)
    assert profile(history)["runs"] == 4 and model.runs() == (3, 1)
    assert names(history) == ["profile", "project-blog", "project-farm", "project-shop"]
    assert shown(history).startswith("> Model-written by scripted") and "100% of the" in shown(history)
    assert profile(history)["profiling"] is False and model.runs() == (0, 0)
    assert snapshot(history.db) == before

    grow(history, sessions[0])
    model.script = lambda text: answer(projects_in(text), summary="Does one more thing.")
    profile(history)
    assert model.runs() == (1, 1)
    profile(history, "--force")
    assert model.runs() == (3, 1)


def test_one_chunk_needs_no_merge(history, sessions, model):
    history.json("profile", "-m", "scripted", "-y")
    assert model.runs() == (1, 0) and len(names(history)) == 4


def test_an_older_session_with_a_secret_neither_moves_nor_renumbers_chunks(history, sessions, model):
    grow(history, sessions[1], "Use ghp_" + "Zx81Qw7Lm3" * 3 + "Ab12Cd")
    profile(history)
    model.runs()
    older = history.claude.session(cwd="/work/shop", at="2025-12-01T09:00:00Z")
    grow(history, older, "Use ghp_" + "Kp42Rt9Vn6" * 3 + "Ef34Gh" + " and words" * 70)
    history.db.unlink()
    history.sync()
    profile(history)
    assert model.runs()[0] == 1


def test_a_large_session_is_split_and_nothing_is_lost(history, model):
    session = history.claude.session()
    for number in range(12):
        session.prompt(f"ask{number}x " + "word " * 40)
        session.reply(f"reply{number}x")
    session.prompt("語" * 2000)
    session.title("A long day")
    history.sync()
    profile(history)
    chunks = [text for text in model.received if not is_merge(text)]
    assert all(sum(f"ask{n}x" in text and f"reply{n}x" in text for text in chunks) == 1 for n in range(12))
    assert "".join(chunks).count("語") == 2000
    assert max(chunk["tokens"] for chunk in progress(History(history.db))["chunks"]) <= 400
    model.runs()
    grow(history, session, "More")
    profile(history)
    assert model.runs()[0] == 1


def test_a_chunk_that_outgrows_the_limit_divides_and_the_others_stay(history, model):
    sessions = [history.claude.session(at=f"2026-01-0{day}T09:00:00Z") for day in range(1, 7)]
    for number, session in enumerate(sessions):
        session.prompt(f"Task {number}. " + "word " * 80)
    history.sync()
    profile(history)
    before = [chunk["chunk_id"] for chunk in progress(History(history.db))["chunks"]]
    grow(history, sessions[0], "word " * 130)
    profile(history)
    after = [chunk["chunk_id"] for chunk in progress(History(history.db))["chunks"]]
    assert (len(before), len(after)) == (3, 4) and after[2:] == before[1:]


def test_a_failing_chunk_is_tried_three_times_and_the_profile_says_what_it_saw(history, sessions, model):
    def script(text):
        if "Tend the blog" in text:
            raise RuntimeError(f"Refused: {text}")
        return obliging(text)

    model.script = script
    assert "Chunk 2 of 3 failed" in profile(history)["warnings"][0]
    assert model.runs() == (3, 1) and "66% of the history (2 of 3 sessions" in shown(history)
    for expected in [(1, 0), (1, 0), (0, 0)]:
        last = profile(history)
        assert model.runs() == expected
    assert "failed too often" in last["warnings"][0]
    assert "Tend the" not in (history.folder / "history.profile/state.json").read_text()


@pytest.mark.parametrize(
    "reply",
    ["", "Sorry.", "[]", '{"profile": 3}', '{"profile": {"summary": 1}}', '{"a":' * 5000, answer()[:-9]],
)
def test_malformed_answers_make_no_profile_and_are_asked_for_again(history, sessions, model, reply):
    model.script = lambda text: reply
    assert history.run(*PASS, "--yes").exit_code == 1
    assert model.runs() == (3, 0) and names(history) == []
    model.script = lambda text: f"Here it is:\n```json\n{obliging(text)}\n```"
    profile(history)
    assert model.runs() == (3, 1) and len(names(history)) == 4


def test_a_failed_merge_alone_is_tried_again(history, sessions, model):
    model.script = lambda text: "No." if is_merge(text) else obliging(text)
    for expected in [(3, 1), (0, 1), (0, 1), (0, 0)]:
        history.run(*PASS, "--yes")
        assert model.runs() == expected


def test_long_results_are_merged_in_stages(history, sessions, model):
    model.script = lambda text: answer(projects_in(text), summary="Long. " * 300)
    profile(history)
    assert projects_in(model.received[-1]) == ["blog", "farm", "shop"]
    assert model.runs() == (3, 2)


def test_projects_are_named_by_the_scan(history, sessions, model):
    profile(history)
    model.script = lambda text: answer(["SHOP", "../invented"], body="New on {}.")
    profile(history, "--force")
    assert names(history) == ["profile", "project-blog", "project-farm", "project-shop"]
    assert "New on" in shown(history, "shop") and "About blog" in shown(history, "blog")

    history.db.unlink()
    shutil.rmtree(history.folder / "history.archive")
    sessions[1].path.unlink()
    history.sync(save=False)
    model.runs()
    profile(history)
    assert names(history) == ["profile", "project-farm", "project-shop"] and model.runs() == (0, 1)


@pytest.mark.parametrize("replaced_by", ["force", "forget"])
def test_a_late_result_is_ignored(history, sessions, model, replaced_by):
    begun, released = model.hold_next()
    first = Pass(plan_pass(history.db, Config(), "scripted"), chosen_model("scripted"))
    with ThreadPoolExecutor() as pool:
        late = pool.submit(first.run)
        try:
            assert begun.wait(60) and history.run(*PASS, "--yes").exit_code == 75
            if replaced_by == "force":
                profile(history, "--force")
            else:
                history.json("forget", sessions[0].id, "--yes")
        finally:
            released.set()
        assert isinstance(late.exception(), ReplacedError)
    assert "late" not in shown(history)
    assert (history.folder / "history.profile").exists() == (replaced_by == "force")


def test_an_interrupted_pass_is_carried_on(history, sessions, model):
    def script(text):
        if "Tend the farm" in text:
            raise KeyboardInterrupt
        return obliging(text)

    model.script = script
    history.run(*PASS, "--yes")
    assert progress(History(history.db))["state"] == "interrupted" and model.runs() == (3, 0)
    model.script = obliging
    profile(history)
    assert model.runs() == (1, 1)


def test_nothing_is_sent_or_written_without_a_yes(history, sessions, model):
    dry, refused = history.run(*PASS, "--dry-run"), history.run(*PASS, input="n\n")
    assert "scripted" in dry.stdout and "3 to read" in dry.stdout and "unknown" in dry.stdout
    assert refused.exit_code == 1 and "Send it to scripted?" in refused.stderr
    assert model.runs() == (0, 0) and not (history.folder / "history.profile").exists()
    assert history.run(*PASS, input="y\n").exit_code == 0 and model.runs() == (3, 1)


def test_the_person_names_the_model(history, sessions, model, home):
    import llm

    result = history.run("profile", "--yes")
    assert result.exit_code == 1 and "llm models default" in result.stderr
    assert history.run("profile", "-m", "nothing").exit_code == 2
    llm.set_default_model("scripted")
    assert history.json("profile", "--dry-run")["model"] == "scripted"
    llm.set_default_model("nothing")
    config = home / "config.yaml"
    config.write_text("profile: {model: scripted}\nprices: {scripted: {input: 1000000, output: 0}}")
    plan = history.json("profile", "--dry-run", "--config", config)
    assert plan["estimated_usd"] == plan["tokens"] > 0


def test_exports_are_marked_private_and_safely_named(history, model):
    for folder in ("profile", "a b", "a.b", "日本"):
        history.claude.session(cwd=f"/work/{folder}").prompt(f"Hello {folder}")
    history.sync()
    profile(history)
    out = history.folder / "out"
    assert len(history.json("profile", "export", out)["files"]) == 5
    for path in out.iterdir():
        assert path.stem.replace("-", "").isalnum() and path.name.isascii()
        assert path.read_text("utf-8").startswith("> Model-written")
    if os.name == "posix":
        kept = history.folder / "history.profile"
        assert not any(path.stat().st_mode & 0o077 for path in [out, kept, *out.iterdir(), *kept.iterdir()])
    (out / "profile.md").write_text("Mine")
    assert history.run("profile", "export", out).exit_code == 1
    shutil.rmtree(out)
    history.json("profile", "export", out, "profile")
    assert list(out.iterdir()) == [out / "profile.md"]
    assert history.run("profile", "show", "../history.db").exit_code == 1


def test_a_damaged_folder_says_how_to_start_over(history, sessions, model):
    profile(history)
    (history.folder / "history.profile/state.json").write_text(json.dumps({"chunks": 3}))
    assert "--force" in history.run(*PASS, "--yes").stderr
    assert profile(history, "--force")["runs"] == 4
