"""Nothing that was found is in the copy, and verification says so when something is."""

import json
import random
import subprocess
import sys

import pytest

from agent_history_ingest.machine.config import LEVELS, Redaction
from agent_history_ingest.model.rules import Policy
from agent_history_ingest.store.tables import ITEMS
from datasette_agent_history.redaction.redactor import Redactor
from datasette_agent_history.sharing import publishing, verifying
from invented import github_token, noise, password, survivors
from support import SHARED, needs_shared


@needs_shared
@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_no_secret_of_a_recording_survives_any_level(history, publish, runtime):
    secrets = json.loads((SHARED / "recordings" / runtime / "expected.json").read_bytes())["secrets"]
    history.sync({runtime: SHARED / "recordings" / runtime / "home"})
    assert any(secret.encode() in history.db.read_bytes() for secret in secrets)

    for level in LEVELS:
        assert survivors(publish(history, "--level", level).folder, secrets) == []


def tell_a_story_with_everything(history):
    for home in (history.claude, history.codex):
        session = home.session()
        for step in (
            session.prompt,
            session.context,
            session.queued_prompt,
            session.web_search,
            session.title,
        ):
            step("Some words")
        session.run("make all", "Error", exit_code=1)
        session.write("a.py", "one\n")
        session.edit("a.py", "one", "two")
        session.read("a.py", "two\n")
        session.mcp("docs", "find", {"query": "words"})
        session.commit()
        session.pull_request()
        child = session.subagent("Look around", agent_type="scout")
        child.reply("Seen.")
        child.finish()
        session.reply("Done.", thinking="Hmm.")
        session.compact()
        session.prompt("More")
    history.codex.threads[0].fail()
    session = history.claude.sessions[0]
    session.request_shape()
    session.skill("review")
    session.api_error(retried=True)
    session.hook_feedback("Again")
    session.task_notification()
    session.reply("Done.")
    history.save()


# What gives a line its structure, rather than its text.
STRUCTURAL = ("type", "subtype", "role", "timestamp", "kind", "status", "phase", "mode", "hash", "id", "ids")


def planted(value, plant, key=""):
    if isinstance(value, dict):
        return {name: planted(inner, plant, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [planted(inner, plant, key) for inner in value]
    if not isinstance(value, str) or key.lower().endswith(STRUCTURAL):
        return value
    if value.startswith("{"):
        return json.dumps(planted(json.loads(value), plant))
    return plant(key, value)


@pytest.mark.parametrize("seed", range(4))
def test_secrets_planted_in_every_text_of_the_input(history, publish, seed):
    chance, secrets = random.Random(seed), []

    def plant(key, text):
        # A tool's name decides how its call is read, so it is left whole half of the time.
        if key == "name" and seed % 2:
            return text
        secret = password(chance.random())
        shapes = [f"DB_PASSWORD={secret}", f"redis://:{secret}@cache", f"hf_{secret}{noise(20)}"]
        shape = chance.choice([*shapes, *secrets[:1]])
        secrets.append(secret if secrets else github_token(seed))
        return f"{text} {shape} {secrets[0]}"

    tell_a_story_with_everything(history)
    for path in sorted(history.folder.rglob("*.json*")):
        lines = [planted(json.loads(line), plant) for line in path.read_text().splitlines()]
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    history.sync(save=False)
    assert len(survivors(only_database(history), secrets)) > 40

    for level in LEVELS:
        assert survivors(publish(history, "--level", level).folder, secrets) == []


def only_database(history):
    folder = history.folder / "original"
    folder.mkdir()
    history.rows("vacuum into ?", str(folder / "history.db"))
    return folder


def test_a_value_recognised_only_in_what_is_left_out_goes_where_it_is_bare(history, publish, said):
    said("Show the settings", cwd="/work/other").run(
        "cat .env", f"DB_PASSWORD={password()}\nCI_PASSWORD=test"
    )
    said(f"Log in with {password()} and test the latest", cwd="/work/shop")
    history.sync()

    copy = publish(history, "--project", "shop")

    assert copy.column("select title from threads") == ["Log in with [REDACTED:secret-1] and test the latest"]
    assert survivors(copy.folder, [password()]) == []


@pytest.mark.parametrize("kept", [9, 14, 30])
def test_a_title_that_was_cut_in_a_secret(history, publish, said, kept):
    said("x" * (99 - kept) + "," + github_token())
    history.sync()
    assert history.value("select title from threads").endswith(github_token()[:kept] + "…")

    assert survivors(publish(history).folder, [github_token()[:9]]) == []


def test_the_machine_and_its_user_are_not_named(history, publish, said):
    said("Copy it to thinkbox as mirak, from /home/mirak/shop", cwd="/home/mirak/shop")
    history.sync()
    history.rows("update provenance set hostname = 'thinkbox.corp.example', os_user = 'mirak'")
    names = ["thinkbox", "mirak", *history.rows("select host_id, source_id, root from provenance")[0]]

    for level in LEVELS:
        assert survivors(publish(history, "--level", level).folder, names) == []


def test_the_config_file_is_followed(history, publish, said, configure):
    configure(redact={"patterns": [r"T-\d+"], "literals": ["bluebird"], "exceptions": ["help@corp.example"]})
    said("Bluebird T-12 help@corp.example")
    history.sync()

    title = publish(history).value("select title from threads")

    assert title == "[REDACTED:custom-1] [REDACTED:custom-2] help@corp.example"


def test_a_value_that_every_publication_says_anyway_fails_nothing(history, publish, said):
    said("Work on datasette-agent-history", cwd="/work/datasette-agent-history")
    history.sync()

    assert publish(history, "--anonymize").value("select title from threads") == "Work on project-1"


@pytest.mark.parametrize("scan", ["the cells", "the index", "the bytes"])
def test_each_scan_alone_catches_a_step_that_is_switched_off(history, said, monkeypatch, scan):
    said("Deploy it", f"I used {password()}xyz9.").run("env", f"DB_PASSWORD={password()}xyz9")
    history.sync()
    unredacted = ITEMS.columns["text"]._replace(policy=Policy("keep", stand_in="off"))
    monkeypatch.setitem(ITEMS.columns, "text", unredacted)
    for name, function in {"the cells": "_cells", "the index": "_terms", "the bytes": "_bytes"}.items():
        if name != scan:
            monkeypatch.setattr(verifying, function, lambda *_: (each for each in ()))
    before = sorted(history.folder.iterdir())

    result = history.run("publish", history.folder / "out")

    assert result.exit_code == 1
    assert f"kind secret in {scan}" in result.output
    assert password() not in result.output
    assert [path for path in history.folder.iterdir() if path not in before and path.is_dir()] == []


def test_a_failure_keeps_the_earlier_publication(history, publish, said, monkeypatch):
    said(f"Use {github_token()}")
    history.sync()
    copy = publish(history)
    before = copy.db.read_bytes()
    monkeypatch.setattr(publishing.Redactor, "redacted", lambda *_: None)

    assert history.run("publish", copy.folder).exit_code == 1
    assert copy.db.read_bytes() == before


def test_a_dry_run_masks_what_it_found_and_says_where(history, publish, said):
    session = said("Deploy it")
    session.run("env", f"DB_PASSWORD={password()}\n{github_token()}")
    history.sync()

    found = history.json("publish", history.folder / "out", "--dry-run")["results"]
    printed = history.run("publish", "--dry-run").output

    call = history.value("select item_id from item_blobs")
    assert [(each["kind"], each["masked"], each["places"]) for each in found if each["is_secret"]] == [
        ("github-token", "ghp_… (40 characters)", [call]),
        ("secret", "K… (14 characters)", [call]),
    ]
    assert not (history.folder / "out").exists()
    report = publish(history, "--level", "full").report
    assert {"kind": "secret", "values": 1, "replacements": 1} in report["redactions"]
    for text in (printed, json.dumps(found), json.dumps(report)):
        assert password()[:5] not in text
        assert github_token()[:8] not in text


@pytest.mark.skipif(sys.platform != "linux", reason="only there is a second process used")
def test_a_second_process_scans_ahead_and_answers_in_the_firsts_terms(history, said):
    said("Deploy it").run("env", f"DB_PASSWORD={password()}")
    history.sync()
    script = """
import pathlib, sys
from datasette_agent_history.redaction import ahead
ahead._LARGE_BYTES, redactor, text = 0, ahead.Redactor(ahead.Redaction()), sys.argv[2].encode()
with ahead.working_ahead(pathlib.Path(sys.argv[1])) as second:
    second.scan(redactor, ahead.Redaction())
print(redactor.spans_by_hash[hash(text)])
redactor.learn(text, "")
with ahead.working_ahead(pathlib.Path(sys.argv[1])) as second:
    second.seek(redactor.known)
print([(span, value.decode()) for span, value in redactor.known.sightings_by_hash[hash(text)]])
"""
    command = [sys.executable, "-c", script, history.db, history.value("select output from item_blobs")]

    assert subprocess.check_output(command, text=True).splitlines() == [
        "((12, 26, 'secret'),)",
        str([((12, 26), password())]),
    ]


def test_a_text_that_was_clean_is_searched_again_once_another_value_is_known():
    redactor, told = Redactor(Redaction(literals=("first-value",))), f"It was {password()}, I think"
    assert redactor.clean(told) == told
    earlier = redactor.known.sightings_by_hash

    redactor.learn(f"DB_PASSWORD={password()}".encode(), "")
    earlier[hash(told.encode())] = ()  # As a second process would answer, too late.

    assert redactor.clean(told) == "It was [REDACTED:secret-1], I think"
