"""Small stores in the shapes that real histories have, each with its right result: cases/cases.toml."""

import shutil
import tomllib
from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("cases")
CASES = tomllib.loads((FOLDER / "cases.toml").read_text("utf-8"))


@pytest.mark.parametrize("name", CASES)
def test_a_store_gives_its_right_result(history, monkeypatch, name):
    case = CASES[name]
    monkeypatch.chdir(shutil.copytree(FOLDER / name, history.folder / "store"))
    history.json("sync", *case["sync"])

    for sql, wanted in case.get("rows", []):
        assert [list(row) for row in history.rows(sql)] == wanted
    for word in case.get("found", []):
        assert history.json("search", word)["results"]
    threads = history.column("select thread_id from threads")
    spoken = "".join(history.run("export", each, "--depth", "prompts").stdout for each in threads)
    for word in case.get("said", []):
        assert word in spoken
        assert history.json("search", word, "--in", "dialogue")["results"]
    assert not [word for word in case.get("unsaid", []) if word in spoken]
    if "names" in case:
        assert history.json("check", case["names"])["results"]
    assert history.run("check").exit_code == 0
