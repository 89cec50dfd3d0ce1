"""Streaming the conversations out of an export, zipped or not."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import ijson
import msgspec
import webencodings

from ...reader_api import Reading, UnreadableError, digest, lenient, limits, zip_members
from .names import CONVERSATIONS, WHAT_TO_GIVE
from .records import Block, Conversation

_PIECE = 1 << 18
_LONGEST_ESCAPE = 12
_ESCAPE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.I)
_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
_ENCODE = msgspec.json.Encoder(decimal_format="number").encode


class _NoExportError(UnreadableError):
    """In a folder, such a file is merely someone else's."""


def conversations(reading: Reading) -> Iterator[tuple[str, str]]:
    try:
        try:
            yield from _documents(reading, _files(reading))
        except _ZIP_DAMAGE as error:
            reading.damaged(f"the zip is damaged ({error}), so download it again")
            with reading.path.open("rb") as file:
                members = (member for name, member in zip_members(file) if CONVERSATIONS.search(name))
                with suppress(_NoExportError):
                    yield from _documents(reading, members)
    except _NoExportError as error:
        if not reading.unit.path or CONVERSATIONS.search(reading.unit.path):
            raise
        reading.only_count(str(error))


def _documents(reading: Reading, files: Iterator[IO[bytes]]) -> Iterator[tuple[str, str]]:
    for file in files:
        for value in _values(reading, file):
            if document := _document(reading, value):
                yield document


def _is_zip(path: Path, start: bytes) -> bool:
    is_json = webencodings.decode(start, "utf-8")[0].lstrip().startswith(("[", "{"))
    return start.startswith(b"PK") or (path.suffix.lower() == ".zip" and not is_json)


def _files(reading: Reading) -> Iterator[IO[bytes]]:
    with reading.path.open("rb") as file:
        if not _is_zip(reading.path, file.peek(4)[:4]):
            yield file
            return
        with zipfile.ZipFile(file) as zipped:
            members = [each for each in zipped.infolist() if CONVERSATIONS.search(each.filename)]
            if not members:
                raise _NoExportError(f"it holds no conversations.json. {WHAT_TO_GIVE}")
            # zipfile never gives more than the size that a member states.
            if sum(each.file_size for each in members) > limits.DECOMPRESSED_BYTES:
                raise UnreadableError(
                    f"it decompresses past the limit of {limits.DECOMPRESSED_BYTES >> 30} GB"
                )
            for member in members:
                if member.flag_bits & 1:
                    raise UnreadableError("the zip has a password. Unpack it, and give the folder")
                if member.header_offset < 0:
                    raise zipfile.BadZipFile("bytes are missing from it")
                # Damage can look like bad JSON, so a member is read to its checksum before it is parsed.
                with zipped.open(member) as inner:
                    while inner.read(_PIECE):
                        pass
                with zipped.open(member) as inner:
                    yield inner


def _pieces(file: IO[bytes]) -> Iterator[str]:
    """Text without the invalid bytes and lone surrogates at which the parser would stop."""
    text, _ = webencodings.iter_decode(iter(lambda: file.read(_PIECE), b""), "utf-8")
    for piece in text:
        while (
            "\\" in piece[-_LONGEST_ESCAPE:] and len(piece) < limits.LINE_BYTES and (more := next(text, ""))
        ):
            piece += more
        has_surrogate = "\\ud" in piece or "\\uD" in piece
        yield _ESCAPE.sub(lambda match: match[1] or "\ufffd", piece) if has_surrogate else piece


def _values(reading: Reading, file: IO[bytes]) -> Iterator[Any]:
    """Those before any damage are kept."""
    parsed, parser, held = ijson.sendable_list(), None, 0
    try:
        for piece in _pieces(file):
            if parser is None:
                if not (opening := piece.lstrip()[:1]):
                    continue
                if opening not in "[{":
                    raise _NoExportError(f"it is neither JSON nor a zip. {WHAT_TO_GIVE}")
                parser = ijson.items_coro(parsed, "item" if opening == "[" else "", multiple_values=True)
            parser.send(content := piece.encode())
            held = 0 if parsed else held + len(content)
            if held > limits.LINE_BYTES:
                reading.bad_line(f"a conversation is longer than the limit of {limits.LINE_BYTES >> 20} MB")
                return
            yield from parsed
            parsed.clear()
        if parser is None:
            raise _NoExportError("it is empty. Download it again")
        parser.close()
    except ijson.JSONError:
        yield from parsed
        reading.bad_line("not valid JSON from this conversation on")


def _document(reading: Reading, value: Any) -> tuple[str, str] | None:
    if isinstance(value, dict) and "chat_messages" not in value and not reading.line:
        if "data_files" in value:
            raise _NoExportError(f"it is the export's manifest. {WHAT_TO_GIVE}")
        whose = "ChatGPT's export" if "mapping" in value else "not an export of claude.ai"
        raise _NoExportError(f"it is {whose}: it has no chat_messages")
    try:
        lenient.check_depth(value)
        chat = lenient.decode(_ENCODE(value).decode(), Conversation) if isinstance(value, dict) else None
        if not (chat and chat.uuid):
            raise ValueError("not a conversation with a uuid")
    except ValueError as error:
        reading.bad_line(str(error))
        return None
    finally:
        reading.line += 1
    for message in chat.chat_messages:
        # The service's own additions to a prompt can hold the person's memories.
        message.content = [
            Block(block.type) if block.type == "injected_prompt_block" else block for block in message.content
        ]
        message.text = None if message.content else message.text
    text = _ENCODE(chat).decode()
    # A later export at the same path may have blanked a message, so every version has a key of its own.
    return f"{chat.uuid} {digest(text)}", text
