"""Where sync looks: the sources it is given, else the config file's, else the standard places."""

import os
import subprocess
import sys

import pytest

from agent_history_ingest import BadInputError, sync
from agent_history_ingest.demo.transcripts import ClaudeHome, CodexHome
from agent_history_ingest.machine.config import Config, Push, Redaction, load_config

TITLES = "select title from threads order by 1"


def write(home, prompt):
    home.session(cwd=f"/work/{prompt}").prompt(prompt)
    return home.save()


def test_standard_places_are_found_and_absent_ones_are_silent(history, home, monkeypatch):
    report = sync(history.db)
    assert (report.problems, report.warnings) == ([], [])
    write(ClaudeHome(home / ".claude"), "usual")
    monkeypatch.setenv("CODEX_HOME", str(write(CodexHome(home / "elsewhere"), "moved")))

    sync(history.db)

    assert history.column(TITLES) == ["moved", "usual"]


def test_the_config_file_takes_globs_and_paths_relative_to_itself(history, home):
    for folder, prompt in ((".claude", "standard"), ("profiles/a b", "one"), ("profiles/é", "two")):
        write(ClaudeHome(home / folder), prompt)
    config = history.folder / "config.yaml"
    config.write_text("db: history.db\nsources:\n  claude: ~/profiles/*\n")

    sync(config=config)
    assert history.column(TITLES) == ["one", "two"]
    assert sync(sources={"claude": home / ".claude"}, config=config).sources == 1


def test_accented_paths_and_text_survive_a_locale_that_is_not_utf8(history):
    write(ClaudeHome(history.folder / "mes données"), "café")
    (history.folder / "config.yaml").write_text("db: history.db\nsources: {claude: mes données}", "utf-8")
    script = "from agent_history_ingest import sync; sync(config='config.yaml')"
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    subprocess.run([sys.executable, "-c", script], cwd=history.folder, env=os.environ | locale, check=True)

    assert history.column(TITLES) == ["café"]
    assert history.value("select root from provenance").endswith("mes données")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source: {}", "unknown setting 'source'"),
        ("sources: [a]", "sources must be a mapping"),
        ("sources: {claude: 3}", "sources.claude must be text"),
        ("sources: {clod: a}", "Unknown runtime 'clod'"),
        ("window_days: 0", "window_days must be a whole number"),
        ("profile: {chunk_tokens: true}", "profile.chunk_tokens must be a whole number from 200 to 2000000"),
        ("push: {target: a, level: all}", r"config\.yaml: push.level must be one of facts, dialogue, full"),
        ("push: [{level: full}]", "push must be a list of entries with a target"),
        ("mcp: {sq: true}", "unknown setting 'mcp.sq'"),
        ("db: a\n\tsources: b", "line 2 is not valid YAML"),
        ("prices: {oracle: {input: cheap}}", "oracle"),
    ],
)
def test_a_mistake_in_the_config_file_is_named(history, text, message):
    config = history.folder / "config.yaml"
    config.write_text(text)

    with pytest.raises(BadInputError, match=message):
        sync(history.db, config=config)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_value_stands_for_a_list_and_an_empty_one_for_the_default(tmp_path, encoding):
    text = "writers: é\r\nwindow_days:\r\npush: team\r\nredact: {literals: Heron, patterns: }\r\n"
    (path := tmp_path / "config.yaml").write_bytes(text.encode(encoding))

    assert load_config(path) == Config(
        writers=["é"], push=[Push(str(tmp_path / "team"))], redact=Redaction(literals=("Heron",))
    )


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16-le"])
def test_a_config_file_in_another_encoding_says_how_to_save_it(tmp_path, encoding):
    (path := tmp_path / "config.yaml").write_bytes("db: café.db".encode(encoding))

    with pytest.raises(BadInputError, match=r"config\.yaml is not UTF-8.*Save it as UTF-8"):
        load_config(path)


def test_a_named_config_file_must_exist(history):
    with pytest.raises(BadInputError, match=r"Cannot read .*absent\.yaml"):
        sync(history.db, config=history.folder / "absent.yaml")
