"""The reader in the docs, installed as a package of its own."""

import json
import os
import re
import subprocess
import sys

from support import ROOT


def install(folder, declaration, parser=""):
    (folder / "my_package-1.0.dist-info").mkdir(parents=True)
    (folder / "my_package").mkdir()
    (folder / "my_package/__init__.py").write_text(declaration, "utf-8")
    (folder / "my_package/chat.py").write_text(parser, "utf-8")
    (folder / "my_package-1.0.dist-info/METADATA").write_text(
        "Metadata-Version: 2.1\nName: my-package\nVersion: 1.0\n"
    )
    (folder / "my_package-1.0.dist-info/entry_points.txt").write_text(
        "[agent_history.readers]\nparrot = my_package:ParrotReader\n"
    )


def command(history, *arguments, **variables):
    return subprocess.run(
        [sys.executable, "-m", "datasette_agent_history", *map(str, arguments), "--db", history.db],
        env=os.environ | {"PYTHONPATH": str(history.folder / "site")} | variables,
        capture_output=True,
        text=True,
    )


def install_the_example(folder):
    page = (ROOT / "docs/adding-a-reader.md").read_text("utf-8")
    install(folder, *re.findall(r"```python\n(.*?)```", page, re.S))


def sync_a_chat(history):
    install_the_example(history.folder / "site")
    (history.folder / "chats").mkdir()
    exchange = {
        "id": "1",
        "at": "2026-12-01T10:00:00Z",
        "asked": "Who is there?",
        "answered": "Polly.",
        "tokens": 3,
    }
    (history.folder / "chats/first-chat.jsonl").write_text(json.dumps(exchange) + "\n")
    return command(history, "sync", "--parrot", history.folder / "chats", "--workers", 1)


async def test_a_reader_from_another_package_syncs_and_renders(history):
    result = sync_a_chat(history)

    assert result.returncode == 0, result.stderr
    assert "12 of 12 pass" in result.stdout
    assert history.rows("select runtime, title, input_tokens, output_tokens from threads") == [
        ("parrot", "Who is there?", None, 3)
    ]
    assert (
        "Polly." in (await (await history.serve()).client.get("/-/history/history/session/first-chat")).text
    )


def test_search_hides_the_session_that_another_packages_variable_names(history):
    sync_a_chat(history)

    assert "Polly." in command(history, "search", "polly").stdout
    assert "Polly." not in command(history, "search", "polly", PARROT_CHAT="first-chat").stdout


def test_listing_the_example_loads_no_parser(tmp_path):
    install_the_example(tmp_path)
    code = "import sys, my_package; print(my_package.READER.runtime, 'msgspec' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).split() == [
        b"parrot",
        b"False",
    ]


def test_a_broken_reader_is_named_and_stops_nothing(history):
    install(history.folder / "site", "raise RuntimeError('out of crackers')")
    result = command(history, "sync")
    assert result.returncode == 0
    assert "my_package:ParrotReader was not loaded: out of crackers" in result.stderr
