"""What a reply does to a file, in each of Aider's edit formats. `name` is the file as Aider printed it."""

import re

from ...reader_api import diffs

_BLOCK = re.compile(
    r"^(?:(?P<file>[^`\n]+)\n)?(?:`{3,}.*\n)?(?:(?P<inner>[^`\n<]+)\n)?"
    r"<{5,9} SEARCH *\n(?P<old>(?:.*\n)*?)={5,9} *\n(?P<new>(?:.*\n)*?)>{5,9} REPLACE",
    re.M,
)
_UNIFIED = re.compile(r"^--- .*\n\+\+\+ (.+)\n((?:(?!--- .*\n\+\+\+ )(?:[-+ @].*)?\n)+)", re.M)
_WHOLE = re.compile(r"^(.+)\n(`{3,})[^`\n]*\n((?:.*\n)*?)\2 *$", re.M)


def _is(written: str, name: str) -> bool:
    return written.strip("*`#: ").replace("\\", "/") == name.replace("\\", "/")


def changed(reply: str, name: str, path: str) -> diffs.Change | None:
    hunks, file = [], ""
    for block in _BLOCK.finditer(reply):
        if _is(file := block["inner"] or block["file"] or file, name):
            hunks.append(diffs.replaced(path, block["old"], block["new"]).hunks)
    hunks += [body.strip("\n") for file, body in _UNIFIED.findall(reply) if _is(file, name)]
    return diffs.Change(path, "\n".join(hunks)) if hunks else None


def rewritten(reply: str, name: str, path: str) -> diffs.Change | None:
    texts = [text for file, _, text in _WHOLE.findall(reply) if _is(file, name)]
    return diffs.replaced(path, "", texts[-1]) if texts else None
