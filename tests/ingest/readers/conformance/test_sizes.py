"""Every reader takes a huge line, and reads a long file in pieces. The limits are scaled down."""

import re
from itertools import accumulate, pairwise

import pytest

from agent_history_ingest.model import limits
from agent_history_ingest.reader_api import Folder, Reading, ToolCall
from agent_history_ingest.readers import reader_for
from ingest.readers.conformance.outcomes import SAID, found, prompt_in, sync
from ingest.readers.conformance.store import replace_everywhere

ROUNDS = 20
# Ids, as each format spells them.
IDS = re.compile(
    rb'("(?:id|uuid|parentId|parentUuid|span_id|parent_id|trace_id|requestId|call_id|turn_id|tool_use_id'
    rb'|toolCallId|promptId)": ?"[^"]*?)[^"]{2}"'
)


class Pass(Reading):
    """Notes how far the reader had come whenever it handed rows over."""

    def __init__(self, store, root, path, saved=None):
        reader = reader_for(store.runtime)
        super().__init__(
            next(each for each in reader.discover(Folder(root)) if root / each.path == path), path
        )
        self.offsets, self.calls = [], {}
        if saved:
            self.resume(saved)
        self.start = self.offset
        reader.read(self)

    def emit(self, rows):
        if rows := list(rows):
            self.offsets.append(self.offset)
        self.calls |= {row.item_id: row.status for row in rows if isinstance(row, ToolCall)}

    def side_file(self, alias):
        return None


def again(lines, number):
    return IDS.sub(lambda match: b'%s%s%d"' % (match[1], match[0][-3:-1], number), b"".join(lines))


def test_a_long_file_is_read_in_pieces_and_then_only_what_was_added(store, root):
    """It opens with a call that never returned, as when the agent is killed."""
    if not store.appended or store.is_read_whole:
        pytest.skip(store.is_read_whole or "the agent appends to no file")
    paths = sorted(root.glob(store.appended), key=lambda each: (-len(Pass(store, root, each).calls), each))
    path = next(each for each in paths if "subagents" not in each.parts)
    lines = path.read_bytes().splitlines(keepends=True)
    for opening in accumulate(lines):
        path.write_bytes(opening)
        if "running" in Pass(store, root, path).calls.values():
            break
    rounds = [again(lines, number) for number in range(ROUNDS + 1)]
    path.write_bytes(opening + b"".join(rounds[:-1]))
    size, whole = path.stat().st_size, Pass(store, root, path)
    path.write_bytes(opening + b"".join(rounds))

    assert max(end - start for start, end in pairwise([0, *whole.offsets])) < size / 4
    assert Pass(store, root, path, whole.saved).start > size * 3 / 4


def test_a_huge_prompt_is_whole_and_its_last_word_is_found(store, first, history, root):
    thread_id, words = prompt_in(first, store, root)
    huge = f"{words} {'pasted log ' * 10_000}kingfisher"
    replace_everywhere(root, words, huge)

    assert sync(history, store, root).bad_lines == 0
    assert any(huge in text for text in history.column("select text from items where kind = 'prompt'"))
    assert found(history, "kingfisher", "--session", thread_id)


def test_what_is_past_the_limit_is_reported_or_kept(store, first, history, root, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 200_000)
    _, words = prompt_in(first, store, root)
    replace_everywhere(root, words, f"{words} {'x' * 200_000}")
    report = history.sync({store.runtime: root}, workers=0)

    assert report.problems or report.bad_lines or len(history.rows(SAID)) == len(first.history.rows(SAID))
