"""Syncing a store, and what of the result can be compared with that of a copy elsewhere."""

import json
import re

from snapshots import snapshot
from support import run

# These say where a store lies and how its bytes fall. The search indexes follow from `items`.
OF_THE_FILES = ("source_id", "host_id", "provenance", "ingest_ledger", "coverage", "settings", "source_gone")
INDEXES = ("items_fts", "prose_fts", "titles_fts")
THREADS = "select thread_id from threads order by 1"
BILL = "select count(*), sum(input_tokens), sum(output_tokens) from usage_events"
SAID = "select thread_id, kind, text, status from items where origin <> 'copied-context'"
OUTPUTS = "select output from item_blobs join items using (item_id) where output is not null order by 1"
A_PROMPT = """
    select thread_id, items.text from items join threads using (thread_id)
    where kind = 'prompt' and items.origin <> 'copied-context' and parent_thread_id is null
        and items.text glob '*[a-z] [a-z]*'
    order by thread_id in (select lineage_id from threads where lineage_depth), thread_id, seq
"""
NAMING_FOLDERS = "select distinct cwd from threads where thread_id like cwd || '@%'"
RECORDED_FOLDER = "/home/dev/lighthouse"


def unplaced(history, rows):
    """Where a thread is named by the folder that its store lies in, a copy elsewhere has other names."""
    text = json.dumps(rows, ensure_ascii=False, default=repr)
    for folder in history.column(NAMING_FOLDERS):
        text = text.replace(json.dumps(folder, ensure_ascii=False)[1:-1], RECORDED_FOLDER)
    return json.loads(text)


def rows_of(history):
    tables = snapshot(history.db, OF_THE_FILES + INDEXES)
    if not history.column(NAMING_FOLDERS):
        return tables
    tables = unplaced(history, tables)
    # Such a store is found as one file, and given as its folder.
    for row in tables["sightings"]:
        if dict(row)["thread_id"].startswith(RECORDED_FOLDER):
            row[:] = [cell for cell in row if cell[0] != "path"]
    return {name: [tuple(map(tuple, row)) for row in rows] for name, rows in tables.items()}


def billed_and_said(history):
    return history.rows(BILL), sorted(unplaced(history, history.rows(SAID)), key=repr)


def sync(history, store, root, **options):
    report = history.sync({store.runtime: root}, workers=0, **options)
    assert report.problems == []
    return report


def found(history, query, *flags):
    result = run("search", "--json", "--db", history.db, *flags, "--", query)
    assert result.exit_code == 0, result.output
    return bool(json.loads(result.stdout)["results"])


def words_of_an_output(first):
    """None if the store has no tool's output."""
    printed = re.search(r"\b[A-Za-z0-9]+ (?:[a-z]{3,}|= \d)\b", "\n".join(first.history.column(OUTPUTS)))
    return printed and printed[0]


def prompt_in(first, store, root):
    """A thread of the copy at `root`, and two words of one of its prompts."""
    thread_id, prompt = first.history.rows(A_PROMPT)[0]
    thread_id = thread_id.replace(str(store.root_in(first.history.folder)), str(root))
    return thread_id, re.search(r"[A-Za-z]+ [A-Za-z]+", prompt)[0]
