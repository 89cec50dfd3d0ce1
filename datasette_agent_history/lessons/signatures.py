"""The telling line of a failed call's output, with what varies between occurrences masked."""

import re

VERSION = 2
"""Raise it when the same output gets another signature: the cache is then made again."""
HEAD_CHARACTERS, TAIL_CHARACTERS = 4000, 12_000
_LONGEST_LINE, _MOST_WORDS = 400, 28
_NOISE = re.compile(
    r"</?tool_use_error>|^(?:Error: )?Exit code -?\d+$|^E {2,}|^\[[^\]\n]{1,40}\] +\|"
    # A task runner's label, and a call that was only cancelled because the one beside it failed.
    r"|^\[[a-z][\w:-]{1,30}\] (?=\S+:\d+:\d+: |--- FAIL)|Sibling tool call errored",
    re.M,
)
_SUMMARY = re.compile(
    r"(?i)(?:found )?\d+ (?:errors?|failed|problems?)|make(?:\[\d+\])?: \*\*\*"
    r"|error: (?:could not compile|aborting due)"
    r"|npm (?:ERR!|error) (?:A complete log|code|errno|path|command)"
    r"|FAIL(?:$|\t)|(?:\[[\w:-]+\] )?ERROR task failed|error: script .* exited with|(?:--- PASS|=== RUN)\b"
    r"|.*: too many errors$|(?!--- FAIL)[=_ -]{4}|(?:except|raise|class|def|return) |#|FAILED "
)
# In order of how much they tell. Of the lines with the best kind of sign, the last is taken.
_SIGNS = [
    re.compile(
        r"(?:[a-z_][\w.]*\.)?[A-Z]\w*(?:Error|Exception|Violation|Timeout)(?: \[\w+\])?: \S|assert .* (?:==|in|is|>|<) "
        r"|(?:\w+: )?(?:fatal|panic|error|ERROR|FATAL|Error)(?:\[[\w-]+\]| TS\d+)?: +\S|thread '.*' panicked"
        r"|\S+[:(]\d+[:,]\d+\)?(?::| -) (?:error\b|[A-Z]+\d+ )|\S+:\d+: error\b|npm (?:ERR!|error) \S"
        r"|\S+\.go:\d+:\d+: \S|--- FAIL: |\(fail\) "
    ).match,
    re.compile(
        r"(?i)no such file|not found|permission denied|not permitted|timed out|connection refused"
        r"|cannot |can't |unable to |could not |couldn't |failed to |(?-i:\bE[A-Z]{4,}:)"
        r"|segmentation fault|out of memory|\bkilled\b|unknown (?:option|flag|command)"
        r"|unrecognized|invalid |does not exist|already exists|\brejected\b|undefined|data race|\bconflict\b"
    ).search,
    re.compile(r"(?i)\b(?:error|fail(?:ed|ure)?|exception|denied)\b|[✗✖✘×]").search,
]
_MASKS = [
    (re.compile(r"\b[a-z][a-z0-9+.-]{1,12}://[^\s'\")]+"), "<URL>"),
    (re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", re.I), "<ID>"),
    (
        re.compile(
            r"(?<![\w.@~/\\-])(?:[A-Za-z]:)?[\w.@~-]*(?:[/\\][\w.@~\[\]-]+)+/?|\b[\w-]+\.(?:py|[jt]sx?|rs|go|json|ya?ml|toml|md|txt|sql|lock)\b"
        ),
        "<PATH>",
    ),
    (re.compile(r"""(?<!\w)(['"`])(?=[^'"`\n]* )[^'"`\n]{1,300}\1(?!\w)"""), r"\1<TEXT>\1"),
    (re.compile(r"\b(?:0x[0-9a-f]+|(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{6,})\b", re.I), "<HASH>"),
    (re.compile(r"\b(?=[A-Za-z_-]*\d)(?=\d*[A-Za-z])[\w-]{12,}\b"), "<ID>"),
    (re.compile(r"(?<![\w<])\d+(?:[.:,-]\d+)*"), "<N>"),
]


def ends_of(output: str) -> str:
    if len(output) <= HEAD_CHARACTERS + TAIL_CHARACTERS:
        return output
    return f"{output[:HEAD_CHARACTERS]}\n{output[-TAIL_CHARACTERS:]}"


def telling_line(output: str, is_command: bool) -> str | None:
    """None for a command whose output shows no sign of an error, such as a grep that found nothing."""
    lines = [line[:_LONGEST_LINE] for raw in _NOISE.sub("", output).splitlines() if (line := raw.strip())]
    if not is_command:
        # The runtime's own tools put their complaint first, and what follows quotes the input.
        return next(iter(lines), None)
    plain = [line for line in reversed(lines) if not _SUMMARY.match(line)]
    found = (line for sign in _SIGNS for line in plain if sign(line))
    return next(found, None) or next(filter(_SIGNS[-1], reversed(lines)), None)


def signature(line: str) -> str:
    for pattern, mask in _MASKS:
        line = pattern.sub(mask, line)
    return " ".join(line.split()[:_MOST_WORDS])
