"""Files whose bytes are cut, changed or moved: JSON lines, exports, a server's messages and our own files."""

import io
import json
import shutil
import threading
import zipfile
from contextlib import suppress

import zstandard
from msgspec import Struct

from agent_history_ingest.readers import Unit
from agent_history_ingest.readers.claude_ai import export
from agent_history_ingest.readers.codex_server import client, running
from agent_history_ingest.reading.jsonl import Lines
from agent_history_ingest.reading.reading import Reading, UnreadableError
from fuzzing import for_each_seed
from fuzzing.mutation import Mutator
from ingest.readers.test_claude_ai import ASK, chat

CASES = 100
NOISE = [b"\0" * 9, b"\n", b"{", b'"', b"\\", b"\\ud83d", b"\xff\xfe", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"]


class Numbered(Struct):
    number: int = -1


class Unstored(Reading):
    def emit(self, rows):
        raise NotImplementedError

    def side_file(self, alias):
        return None


def damaged(content, chance):
    for _ in range(chance.choice([1, 1, 2, 8])):
        at, other = (chance.randint(0, len(content)) for _ in range(2))
        new = chance.choice([b"", chance.randbytes(1), chance.choice(NOISE), content[other : other + 40]])
        content = content[:at] + new + content[at + chance.choice([0, 1, len(new), 30, len(content)]) :]
    return content


def reading_of(path, content):
    path.write_bytes(content)
    return Unstored(Unit("", "any", len(content), 0), path)


def numbers_in(reading):
    found = []
    Lines(Numbered, lambda value: "number" in value).read(reading, lambda line: found.append(line.number))
    return found


def try_lines(folder, chance):
    lines = [json.dumps({"number": n, "text": ["é\n{"] * n}).encode() + b"\n" for n in range(12)]
    content = damaged(b"".join(lines), chance)
    whole = {n for n, line in enumerate(lines) if line in content.splitlines(keepends=True)}
    found = numbers_in(reading_of(folder / "plain.jsonl", content))
    # Damage to the first bytes can make them those of another encoding.
    assert whole <= set(found) or content[:4] != lines[0][:4]

    frames = [zstandard.ZstdCompressor(write_checksum=True).compress(line) for line in lines]
    content = damaged(b"".join(frames), chance)
    found = numbers_in(reading := reading_of(folder / "packed.jsonl.zst", content))
    whole = {n for n, frame in enumerate(frames) if frame in content}
    if content.startswith(b'{"'):
        return  # The damage has made it look like a file that is not compressed.
    assert whole <= set(found) or (reading.damage and frames[0] not in content and not found)
    assert reading.damage or set(found) <= set(range(12))


def try_an_export(folder, chance):
    text, zipped = json.dumps([chat(ASK, uuid=name) for name in "abc"]), io.BytesIO()
    with zipfile.ZipFile(zipped, "w", chance.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])) as file:
        file.writestr(zipfile.ZipInfo("conversations.json"), text, file.compression)
    with suppress(UnreadableError):
        list(export.conversations(reading_of(folder / "export.json", damaged(text.encode(), chance))))
    with suppress(UnreadableError):
        reading = reading_of(folder / "export.zip", damaged(zipped.getvalue(), chance))
        assert len(list(export.conversations(reading))) == 3 or reading.damage or reading.coverage.bad_lines


def test_whatever_is_whole_is_kept_and_nothing_crashes(tmp_path):
    def attempt(chance):
        for _ in range(CASES):
            try_lines(tmp_path, chance)
            try_an_export(tmp_path, chance)

    for_each_seed(attempt, CASES)


def spoilt(documents, chance):
    """JSON texts with other values, other bytes, or both."""
    mutator = Mutator(chance)
    mutator.rate = max(mutator.rate, 0.05)
    texts = [json.dumps(mutator.value(each)).encode() for each in documents]
    return [damaged(text, chance) if chance.random() < 0.2 else text for text in texts]


def test_a_server_may_send_any_message():
    status = {"threadId": "a", "status": {"type": "active"}}
    messages = [
        {"id": 1, "result": {"data": [{"id": "a", "status": {"type": "active"}}], "nextCursor": "c"}},
        {"id": 2, "method": "item/commandExecution/requestApproval", "params": {}},
        {"id": 2, "result": {"data": [], "nextCursor": None}},
        {"id": 3, "result": {"data": [{"id": "b"}]}},
        {"id": 3, "error": {"code": -32601, "message": "no"}},
        *[{"method": "thread/status/changed", "params": status}] * 3,
    ]

    def attempt(chance):
        for _ in range(CASES):
            waiting = spoilt(messages, chance)

            def receive(seconds, waiting=waiting):
                if not waiting:
                    raise UnreadableError("closed")
                return waiting.pop(0)

            with suppress(UnreadableError):
                running._listen(client.Client(str.encode, receive), int, threading.Event())

    for_each_seed(attempt, CASES)


def test_our_own_files_may_hold_anything(history, tmp_path_factory):
    kept, unwanted = history.claude.session(), history.codex.session()
    for session in (kept, unwanted):
        session.prompt("Count the jars")
        session.reply("Twelve.")
    history.sync()
    assert history.run("forget", unwanted.id, "--yes").exit_code == 0
    assert history.run("publish", history.folder / "site").exit_code == 0
    (history.folder / "history-digest.json").write_text('{"until": "2026-03-01T00:00:00Z", "gaps": ["a"]}')
    sound = shutil.copytree(history.folder, tmp_path_factory.mktemp("sound") / "all")
    commands = [["status", "--verify"], ["digest"], ["restore", kept.id, "--to", history.folder / "back"]]
    commands += [["publish", history.folder / "site"], ["sync", "--full", "--claude", history.claude.folder]]
    commands += [["forget", kept.id, "--yes"]]

    def attempt(chance):
        shutil.rmtree(history.folder)
        shutil.copytree(sound, history.folder)
        ours = [*history.folder.glob("history*.json*"), *history.folder.glob("site/*.json")]
        path = chance.choice(sorted([*ours, *history.folder.glob("history.archive/sources/*/*.json")]))
        texts = path.read_bytes().splitlines() if path.suffix == ".jsonl" else [path.read_bytes()]
        path.write_bytes(b"\n".join(spoilt(map(json.loads, texts), chance)))
        for command in commands:
            result = history.run(*command)
            assert "Please report" not in result.output, result.output

    for_each_seed(attempt)
