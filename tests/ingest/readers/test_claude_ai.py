import json
import shutil
import zipfile

import pytest

import reader_checks as checks
from agent_history_ingest.model import limits
from reader_checks import MARKER, MARKUP
from support import SHARED, needs_shared

ROOT = "00000000-0000-4000-8000-000000000000"
ACCOUNT_FILES = ("users.json", "memories.json", "light_metadata/logins.json", "profile.json")


def message(name, minute, parent, *blocks):
    return {
        "uuid": name,
        "parent_message_uuid": parent,
        "sender": "human" if name.startswith("h") else "assistant",
        "created_at": f"2026-09-01T10:{minute:02}:00.000001Z",
        "text": "This block is not supported" if blocks else "",
        "content": [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks],
    }


def chat(*messages, uuid="chat", name="Tides", day=1):
    dates = {"created_at": "2026-09-01T10:00:00Z", "updated_at": f"2026-09-{day:02}T11:00:00Z"}
    return {"uuid": uuid, "name": name, **dates, "account": {"uuid": MARKER}, "chat_messages": messages}


ASK = message(
    "h1", 0, ROOT, f"When is high tide? {MARKUP}", {"type": "injected_prompt_block", "text": MARKER}
)
ANSWER = message(
    "a1",
    0,
    "h1",
    {"type": "thinking", "thinking": "Look it up"},
    {"type": "tool_use", "name": "web_search", "input": {"query": "tides"}},
    {"type": "tool_result", "name": "web_search", "content": [{"type": "text", "text": "noon"}]},
    {"type": "token_budget"},
    "At noon",
)


def export(path, *chats):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("conversations.json", json.dumps(chats))
        for name in ACCOUNT_FILES:
            zipped.writestr(name, json.dumps([{"email": MARKER}]))
    return path


@needs_shared
async def test_the_public_samples(history):
    history.sync({"claude-ai": SHARED / "public/claude-ai-export"})
    totals = "select prompts, response_count, input_tokens, usd from threads order by 1"
    assert history.rows(totals) == [(1, 1, None, None), (10, 10, None, None)]
    assert history.column("select kind from items order by thread_id, seq") == ["prompt", "message"] * 11
    checks.assert_checks_pass(history)
    await checks.assert_shown_and_published(history)


@pytest.mark.parametrize("form", ["zip", "folder of zips", "folder", "json"])
async def test_each_form_of_an_export_without_its_account_data(history, tmp_path, form):
    path = export(tmp_path / "downloads/data.zip", chat(ANSWER, ASK))
    with zipfile.ZipFile(path) as zipped:
        zipped.extractall(unpacked := tmp_path / "unpacked")
    forms = {
        "zip": path,
        "folder of zips": path.parent,
        "folder": unpacked,
        "json": unpacked / "conversations.json",
    }
    history.sync({"claude-ai": forms[form]})
    assert history.rows("select kind, text, action, status from items order by seq") == [
        ("prompt", f"When is high tide? {MARKUP}", None, None),
        ("reasoning", "Look it up", None, None),
        ("tool_call", "tides", "web", "ok"),
        ("message", "At noon", None, None),
    ]
    assert history.value("select count(*) from coverage") == 1
    checks.assert_marker_is_nowhere(history)
    await checks.assert_shown_and_published(history)


EARLIER = [
    chat(ASK, ANSWER, message("h2", 1, "a1", "And low?")),
    chat(message("h9", 0, ROOT, "Hi"), uuid="old"),
]
BRANCHES = [
    message("h3", 2, "a1", "And tomorrow?"),
    message("a3", 2, "h3", "One"),
    message("a4", 3, "h3", "Two"),
]
LATER = chat(ASK, message("a1", 0, "h1"), message("h2", 1, "a1"), *BRANCHES, name="Renamed", day=2)


def test_overlapping_exports_with_branches_and_blanked_messages(tmp_path):
    sources = [
        {"claude-ai": export(tmp_path / "a.zip", *EARLIER)},
        {"claude-ai": export(tmp_path / "b.zip", LATER)},
    ]
    history = checks.in_each_order(tmp_path, *sources)
    assert history.rows("select title, prompts from threads order by 1") == [("Renamed", 3), ("Tides", 1)]
    assert history.column("select text from items where kind = 'message' order by seq") == [
        "At noon",
        "One",
        "Two",
    ]
    assert history.column("select undone from turns where thread_id = 'chat' order by seq") == [0, 1, 0]


def test_the_archive_keeps_an_export_that_another_replaced(history, tmp_path):
    for chats in (EARLIER, [LATER]):
        history.sync({"claude-ai": export(tmp_path / "downloads/data.zip", *chats)})
    checks.assert_archive_gives_the_same_rows(history, lambda: shutil.rmtree(tmp_path / "downloads"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_odd_values_and_a_cut_off_end(history, tmp_path, encoding):
    odd = message("h1", 0, "nowhere", "café \ud83d 😀 \\ud83d", {"type": "novel"}) | {
        "files": 3,
        "size": 10**40,
    }
    path = tmp_path / "conversations.json"
    path.write_text(json.dumps([chat(odd), None, chat(ASK, uuid="torn")])[:-40], encoding)
    history.sync({"claude-ai": path})
    assert history.column("select text from items") == ["café \ufffd 😀 \\ud83d"]
    assert history.rows("select bad_lines, unknown_types from coverage") == [(2, '{"novel":1}')]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (json.dumps({"data_files": [{"export_url": MARKER}]}), "manifest"),
        ('[{"mapping": {}}]', "ChatGPT"),
        ("", "it is empty"),
        ("PK torn", "zip is damaged"),
        ("<html>", "neither JSON nor a zip"),
    ],
)
def test_what_is_no_export_is_named(history, tmp_path, content, said):
    (path := tmp_path / "download.json").write_text(content)
    output = history.run("sync", "--claude-ai", path).output
    assert said in output
    assert MARKER not in output


def test_a_zip_past_the_limit_is_refused(history, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DECOMPRESSED_BYTES", 100)
    assert "past the limit" in history.run("sync", "--claude-ai", export(tmp_path / "a.zip", LATER)).output


def test_a_block_that_gives_no_row_is_accounted_for(history, tmp_path):
    stray = {"type": "tool_result", "name": "web_search", "content": "noon"}
    history.sync({"claude-ai": export(tmp_path / "data.zip", chat(ASK, message("a1", 0, "h1", stray)))})
    assert [(row["record_type"], row["records"]) for row in history.ask("unaccounted_records")] == [
        ("tool_result", 1)
    ]
    assert "injected_prompt_block: " in history.value("select ignored_records from coverage")


def test_a_prompt_that_is_only_an_image_says_so_and_replaces_no_words(history, tmp_path):
    image = {"files": [{"file_name": "chart.png"}]}
    history.sync({"claude-ai": export(tmp_path / "a.zip", chat(message("h1", 0, ROOT, "Why?") | image))})
    later = chat(message("h1", 0, ROOT) | image, message("h2", 1, "h1") | image, day=2)
    history.sync({"claude-ai": export(tmp_path / "b.zip", later)})
    texts = history.column("select text from items order by seq")
    assert "Why?" in texts
    assert texts[-1] == "[Image]"
    checks.assert_checks_pass(history)
