"""Text and values that break other tools are stored, found, shown and exported, whichever agent wrote them."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from itertools import cycle

import pytest

from ingest.readers.conformance.outcomes import BILL, SAID, found, prompt_in, sync, words_of_an_output
from ingest.readers.conformance.store import databases_of, replace_everywhere, rewrite, substitute, text_files
from ingest.readers.conformance.stores import STORES
from support import SHARED, History

# They set the window's title, clear the screen and fill the clipboard. U+009B is ESC [ in one character.
ESCAPES = "\x1b]0;owned\x07 \x1b[2J \x1b]52;c;aGk=\x07 \x9b2J"
PROMPTS = "select text from items where kind = 'prompt'"
SYNC_EACH = """
import sys
from agent_history_ingest import sync
sys.exit([each for config in sys.argv[1:] for each in sync(config=config, workers=0).problems] or None)
"""


def test_escape_sequences_are_kept_and_printed_as_text_and_a_csv_has_no_formula(store, first, history, root):
    thread_id, words = prompt_in(first, store, root)
    printed = words_of_an_output(first)
    for old in filter(None, (words, printed)):
        replace_everywhere(root, old, f"{old} =heron() {ESCAPES} egret")
    assert sync(history, store, root).bad_lines == 0

    assert any(ESCAPES in text for text in history.column(PROMPTS))
    outputs = history.column("select output from item_blobs where output is not null")
    assert any(ESCAPES in output for output in outputs) == bool(printed)
    for command in (["show", thread_id], ["search", "egret"], ["brief", thread_id], ["sql", PROMPTS]):
        # Without `color`, click would take some of them out itself.
        shown = re.sub(r"\x1b\[[\d;]*m", "", history.run(*command, color=True).stdout)
        assert "owned" in shown and not re.search("[\x1b\x07\x9b]", shown), command
    cells = (
        f"select substr(text, instr(text, '=heron'), 8) from ({PROMPTS}) where instr(text, '=heron') limit 1"
    )
    assert list(csv.reader(io.StringIO(history.run("sql", cells, "--csv").stdout)))[1] == ["'=heron()"]


def test_a_lone_surrogate_and_invalid_bytes_cost_only_themselves(store, first, history, root):
    thread_id, words = prompt_in(first, store, root)
    replace_everywhere(root, words, f"{words} \ud83d BADBYTE egret")
    # In a database, a change that keeps the length leaves its pages sound.
    for path in [path for path, _ in text_files(root)] + databases_of(root):
        rewrite(path, path.read_bytes().replace(b"BADBYTE", b"BAD\xff\xc3TE"))
    sync(history, store, root)

    assert (history.rows(BILL), len(history.rows(SAID))) == (
        first.history.rows(BILL),
        len(first.history.rows(SAID)),
    )
    assert found(history, "egret", "--session", thread_id)
    for command in (["show"], ["export", "--depth", "full"]):
        assert "egret" in history.run(*command, thread_id).stdout, command


def test_a_count_that_is_null_or_a_word_costs_no_words(store, first, history, root):
    if not store.output:
        pytest.skip("its files have no count of output that belongs to a response with an id")
    values = cycle(["null", "{0}many{0}"])
    count = rf'("(?:{store.output})(\\?"): ?)\d[\d.e-]*'
    assert substitute(root, count, lambda match: match[1] + next(values).format(match[2]))
    sync(history, store, root)

    assert sorted(history.rows(SAID), key=repr) == sorted(first.history.rows(SAID), key=repr)


def test_an_error_at_the_end_of_a_long_output_is_found_and_is_the_excerpt(store, first, history, root):
    if not (printed := words_of_an_output(first)):
        pytest.skip("the agent keeps no output of a tool")
    replace_everywhere(root, printed, f"{printed} {'step passed ' * 3000}EGRET_OVERFLOW ")
    sync(history, store, root)

    results = history.json("search", "EGRET_OVERFLOW")["results"]
    assert any(each["item"]["tool"] and "EGRET_OVERFLOW" in each["excerpt"] for each in results)


def test_accents_in_paths_and_text_survive_a_locale_that_is_not_utf8(tmp_path):
    """One process syncs every store, since starting it takes longer than they do."""
    stores = [store for store in STORES if callable(store.made_from) or SHARED.is_dir()]
    for store in stores:
        store.write(root := store.root_in(tmp_path / store.name / "Zoë's café"))
        substitute(root, r"(?<=[a-z]) (?=(?:the|an?|it) [a-z])", " crème 設定 ")
        config = {"db": "history.db", "sources": {store.runtime: str(root)}}
        (tmp_path / store.name / "config.yaml").write_text(json.dumps(config, ensure_ascii=False), "utf-8")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    configs = tmp_path.glob("*/config.yaml")
    subprocess.run([sys.executable, "-c", SYNC_EACH, *configs], env=os.environ | locale, check=True)

    for store in stores:
        history = History(tmp_path / store.name)
        root = store.root_in(history.folder / "Zoë's café")
        assert history.value("select count(*) from items where text like '%crème 設定%'"), store.runtime
        assert history.column("select root from provenance") == [str(root)]
        assert sync(history, store, root).units_read == 0, store.runtime
