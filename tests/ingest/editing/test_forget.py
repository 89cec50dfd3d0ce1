"""What is forgotten or excluded is nowhere, and stays away."""

import json
import shutil

import pytest

from agent_history_ingest.editing import purging
from agent_history_ingest.machine import companions, locations
from exported_traces import lines, simple_run
from support import SHARED, needs_shared

WORD = "zqxplant"
PROMPTS = "select text from items where kind = 'prompt' order by ts, text"


def tell(session):
    session.prompt(f"The word is {WORD}")
    session.run(f"echo {WORD}", f"{WORD} " * 20_000)
    session.write(f"{WORD}.txt", WORD)
    helper = session.subagent(f"Look for {WORD}")
    helper.reply(f"Found {WORD}.")
    helper.finish()
    session.reply(f"Noted {WORD}.")
    session.title(f"About {WORD}")
    return session


def carry_on(thread, prompt="Carry on"):
    thread.prompt(prompt)
    thread.reply("Done.", output=7)
    return thread


@pytest.fixture(params=["claude", "paginated", "legacy"])
def secret(request, history):
    if request.param == "claude":
        return tell(history.claude.session())
    return tell(history.codex.session(legacy=request.param == "legacy"))


def test_a_session_is_gone_and_no_sync_brings_it_back(history, secret, traces, rebuild, failed_checks):
    carry_on(secret.home.session())
    history.sync()
    assert history.run("tag", "thread", secret.id, f"note={WORD}").exit_code == 0
    assert traces(WORD) >= {
        "history.db",
        "history-notes.db",
        "pieces",
        "terms_items_fts",
        "terms_prose_fts",
        "terms_titles_fts",
    }

    assert history.json("forget", secret.id, "--yes")["threads"] == 2

    for step in (lambda: None, history.sync, lambda: history.sync(full=True), rebuild):
        step()
        assert (traces(WORD), history.column(PROMPTS), failed_checks()) == (set(), ["Carry on"], None)


@pytest.mark.parametrize("forked", ["before", "after"])
@pytest.mark.parametrize("resynced", [False, True])
def test_a_fork_keeps_only_its_own_turns(history, secret, traces, rebuild, failed_checks, forked, resynced):
    def fork():
        carry_on(secret.fork()).title(f"About {WORD}")

    if forked == "before":
        fork()
    history.sync()
    history.json("forget", secret.id, "--yes")
    if forked == "after":
        fork()
        history.sync()

    for step in (lambda: resynced and history.sync(full=True), rebuild):
        step()
        assert (traces(WORD), history.column(PROMPTS), failed_checks()) == (set(), ["Carry on"], None)
        assert history.rows("select title, output_tokens from sessions") == [("Carry on", 7)]


def test_a_fork_keeps_its_side_files_and_goes_on_growing(history, side_file, traces, rebuild):
    secret = history.claude.session()
    side_file(tell(secret), WORD)
    fork = carry_on(secret.fork())
    side_file(fork, "its own log")
    history.sync()
    history.json("forget", secret.id, "--yes")
    rebuild()
    assert history.column("select output from item_blobs") == ["its own log"]

    carry_on(fork, "And more")
    history.sync()
    rebuild()
    assert (traces(WORD), history.column(PROMPTS)) == (set(), ["Carry on", "And more"])


def test_forgetting_a_fork_leaves_its_parent_whole(history, session, traces, rebuild):
    fork = tell(session.fork())
    history.sync()
    history.json("forget", fork.id, "--yes")
    rebuild()

    assert (traces(WORD), history.value("select output_tokens from sessions")) == (set(), 20)


def test_the_catalogue_keeps_only_the_others(history, catalogue, traces, rebuild):
    secret, other = tell(history.codex.session()), carry_on(history.codex.session())
    fork, first = carry_on(secret.fork()), f"The word is {WORD}"
    rows = [(other.id, "Renamed", "Carry on"), (fork.id, first, first)]
    catalogue((secret.id, f"About {WORD}", first), *rows)
    history.sync()
    history.json("forget", secret.id, "--yes")
    assert traces(WORD) == set()

    catalogue(*rows)
    history.sync()
    rebuild()
    assert (traces(WORD), history.column("select title from threads order by 1")) == (
        set(),
        ["Carry on", "Renamed"],
    )


@needs_shared
@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_forked_sessions_of_a_recording(history, traces, rebuild, failed_checks, runtime):
    shutil.copytree(SHARED / "recordings" / runtime / "home", history.folder / runtime)
    history.sync(save=False)
    parents = history.column(
        "select thread_id from threads where lineage_depth = 0 "
        "and thread_id in (select parent_thread_id from threads where relation = 'fork')"
    )
    theirs = "select max(text) from items where kind = 'prompt' and thread_id = ?"
    prompts = [history.value(theirs, parent).lower() for parent in parents]
    history.json("forget", *parents, "--yes")
    totals = "select thread_id, prompts, input_tokens, output_tokens, tool_calls from threads order by 1"
    left = history.rows(totals)

    for step in (lambda: None, lambda: history.sync(save=False, full=True), rebuild):
        step()
        assert [traces(prompt) for prompt in prompts] == [set()] * len(parents)
        assert (history.rows(totals), failed_checks()) == (left, None)


@pytest.mark.parametrize("choice", [("--project", "client"), ("--before", "2026-06-01")])
def test_a_project_or_a_period_goes_after_a_preview_and_a_yes(history, traces, choice):
    tell(history.claude.session(cwd="/work/client", at="2026-01-01T10:00:00Z"))
    carry_on(history.claude.session(at="2026-12-01T10:00:00Z"))
    history.sync()

    assert "2 threads" in history.run("forget", *choice, "--dry-run").output
    assert history.run("forget", *choice, input="n\n").exit_code == 1
    assert history.run("forget", *choice, input="").exit_code == 1
    assert history.run("forget", "--yes").exit_code == 2
    assert history.value("select count(*) from threads") == 3

    assert history.run("forget", *choice, input="y\n").exit_code == 0
    assert (traces(WORD), traces("client"), history.column(PROMPTS)) == (set(), set(), ["Carry on"])


@pytest.mark.parametrize("step", ["purge", "_clean_notes", "remainders", "sweep", "_wipe"])
def test_the_next_sync_finishes_a_purge_that_was_cut_short(history, traces, rebuild, monkeypatch, step):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    secret = tell(history.claude.session())
    carry_on(secret.fork())
    history.sync()
    history.json("tag", "thread", secret.id, f"note={WORD}")
    with monkeypatch.context() as patch:
        patch.setattr(purging, step, interrupt)
        assert history.run("forget", secret.id, "--yes").exit_code
    assert traces(WORD)

    history.sync(save=False)

    assert traces(WORD) == set()
    rebuild()
    assert history.column(PROMPTS) == ["Carry on"]


def test_a_damaged_archive_does_not_stop_it(history, archive, traces):
    secret = tell(history.claude.session())
    carry_on(secret.fork())
    history.sync()
    next(archive.folder.glob("sources/*/source.json")).write_bytes(b"")

    history.json("forget", secret.id, "--yes")

    assert (traces(WORD), history.sync().problems) == (set(), [])


@pytest.mark.parametrize("excluded", ["/work/client", "/work/cli*", "store"])
def test_an_excluded_folder_is_never_read(history, agent, catalogue, traces, failed_checks, excluded):
    secret = tell(agent.session(cwd="/work/client/api", at="2026-01-01T10:00:00Z"))
    carry_on(agent.session())
    if agent is history.codex:
        catalogue((secret.id, f"About {WORD}", "Hello"))
    history.save()
    if excluded == "store":
        excluded = str(next(agent.folder.rglob(f"*{secret.id}.jsonl")).parent)
    config = history.folder / "config.yaml"
    config.write_text(json.dumps({"exclude": [excluded]}))

    for full in (False, True):
        history.sync(config=config, full=full)
        assert (traces(WORD), history.column(PROMPTS), failed_checks()) == (set(), ["Carry on"], None)


@pytest.mark.parametrize("name", ["customer-support", "0b6f3c1e-9d52-4a70-8c11-5e2f7a9b4d30"])
def test_a_file_that_is_named_for_one_of_its_threads_keeps_the_others(history, traces, name):
    path = history.folder / "traces" / f"{name}.jsonl"
    path.parent.mkdir()
    text = lines([*simple_run("trace_1", WORD, name), *simple_run("trace_2", "Refund?", "billing")])
    path.write_text(text)
    history.sync({"agents-sdk": path.parent})
    history.json("forget", name, "--yes")

    path.write_text(text + lines(simple_run("trace_3", "Where is it?", "shipping")))
    history.sync({"agents-sdk": path.parent})
    shutil.rmtree(path.parent)
    history.db.unlink()
    history.sync({}, full=True)

    assert (traces(WORD), history.column(PROMPTS)) == (set(), ["Refund?", "Where is it?"])


def test_a_rollout_under_another_threads_name_is_kept(history, traces, rebuild):
    secret, other = tell(history.codex.session()), carry_on(history.codex.session())
    history.save()
    (path,) = history.codex.folder.rglob(f"*{other.id}.jsonl")
    path.rename(path.with_name(f"rollout-copy-{secret.id}.jsonl"))
    history.sync(save=False)
    history.json("forget", secret.id, "--yes")

    assert history.sync(save=False).units_gone == 0
    rebuild()
    assert (traces(WORD), history.column(PROMPTS)) == (set(), ["Carry on"])


def test_a_subagent_that_it_starts_later_stays_out_too(history, secret):
    history.sync()
    history.json("forget", secret.id, "--yes")
    secret.subagent("Look again").reply("Seen.")
    history.sync()

    assert history.column("select thread_id from threads") == []


def test_the_shared_logs_lose_only_its_lines(history, secret):
    history.sync()
    log = locations.log_folder() / "watch.log"
    log.parent.mkdir(parents=True)
    others = "Loop: Another history's session (9f53). It ran make 5 times.\n"
    log.write_text(f"Loop: About {WORD} ({secret.id}). It ran echo 5 times.\n{others}")

    history.json("forget", secret.id, "--yes")

    assert log.read_text() == others


def test_every_file_beside_the_database_is_in_the_register(history, secret):
    history.sync()
    for command in (("tag", "thread", secret.id, "seen"), ("errors",), ("export", secret.id)):
        history.json(*command)
    found = [path for path in history.folder.glob("history*") if not path.name.endswith("-lock")]

    assert len(found) >= 4 and all(companions.is_part_of(history.db, path) for path in found)
    history.json("forget", secret.id, "--yes")
    assert not any(kind.beside(history.db).exists() for kind in companions.ALL if kind.on_forget == "deleted")
