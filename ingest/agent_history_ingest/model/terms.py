"""Extra index terms, for what SQLite's tokenizer cannot find inside a word.

The search index keeps no text, so removing a row from it takes the very terms that were put in.
Changing what these functions return therefore needs a migration that rebuilds the index.
"""

import re
from functools import cache

# Kana, Han and half-width katakana: scripts written without spaces.
UNSPACED = "\u3005-\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f"
_UNSPACED_LEADS = b"\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xef"  # The first byte of each of them, in UTF-8.
DIALOGUE_KINDS = ("prompt", "brief", "message", "unknown")
PROSE_KINDS = (*DIALOGUE_KINDS, "reasoning")

# The person's words that answer a call or go to the CLI, and ask the agent for no new work.
ASIDES = ("refusal", "approval", "answer", "shell", "command")
_HUMP = re.compile(
    r"([A-Z])(?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))(?=([A-Za-z0-9]{1,48}+)(?![A-Za-z0-9]))"
)


@cache
def _unspaced_run() -> re.Pattern[str]:
    return re.compile(f"([{UNSPACED}]+)([A-Za-z0-9_\u00c0-\u024f]*)")


def _may_be_unspaced(text: str) -> bool:
    """Far quicker than the pattern. One arrow or emoji makes a long output not ASCII."""
    return not text.isascii() and any(map(text.encode(errors="replace").__contains__, _UNSPACED_LEADS))


def parts(worded: str | None, *bulk: str | None) -> str | None:
    """camelCase suffixes of `worded`, and each Chinese or Japanese character of every text as a word.

    Tool input and output go in `bulk`: a pass over every byte of them would cost more than it finds.
    """
    found = [first + rest for first, rest in _HUMP.findall(worded)] if worded else []
    for text in (worded, *bulk):
        if text and _may_be_unspaced(text):
            found += [f"{' '.join(run)} {word}" for run, word in _unspaced_run().findall(text)]
    return " ".join(found) or None
