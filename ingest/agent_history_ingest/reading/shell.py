"""What a shell command line runs. Nothing here executes anything."""

import re
import shlex
from collections.abc import Iterator

_TOKEN = re.compile(
    r"""\#[^\n]*|\d?>&\d|&>|&&|\|\||\|&|<<|[|;\n&()]|(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\\.|[^\s|;&()])++""", re.S
)
# shlex.split takes half a minute over a word of a megabyte, such as a script that writes a file.
_WORD = r"""((?:'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|[^ \t\r\n'"\\])++)"""
_THREE_WORDS = re.compile(rf"{_WORD}[ \t\r\n]+{_WORD}[ \t\r\n]+{_WORD}[ \t\r\n]*", re.S)
_QUOTED = re.compile(r"""'([^']*+)'|"((?:[^"\\]|\\.)*+)"|\\(.)""", re.S)
_ESCAPE = re.compile(r'\\(["\\])')
_SEPARATORS = frozenset(["&&", "||", ";", "\n", "&", "(", ")"])
_SHELLS = frozenset(["bash", "zsh", "sh", "dash", "fish", "pwsh", "powershell"])
_WRAPPERS = frozenset(["sudo", "time", "timeout", "env", "nohup", "nice", "exec", "command", "!", "{"])
_PREAMBLE = frozenset(["cd", "pushd", "export", "source", ".", "set", "unset"])
_WITH_SUBCOMMANDS = frozenset(
    ["git", "gh", "npm", "pnpm", "yarn", "uv", "pip", "cargo", "go", "docker", "kubectl", "terraform", "aws"]
)
_SKIPPED_WORD = re.compile(r"\w+=|-|\d+[smh]?$")
_NAME = re.compile(r"[\w.+\[-]{1,40}")
_SUBCOMMAND = re.compile(r"[a-z][a-z-]{1,20}")
_LOOKED_AT = 2000


def unwrapped(command: str | list[str]) -> str:
    """The command itself, without the login shell that a runtime put around it."""
    words = command
    if isinstance(words, str):
        if _program(words.partition(" ")[0]) not in _SHELLS:
            return words
        if not (match := _THREE_WORDS.fullmatch(words)):
            return words
        words = [_QUOTED.sub(_unquoted, word) for word in match.groups()]
    if len(words) == 3 and _program(words[0]) in _SHELLS and words[1].lower() in ("-lc", "-c", "-command"):
        return words[2]
    return command if isinstance(command, str) else shlex.join(command)


def _unquoted(match: re.Match[str]) -> str:
    return _ESCAPE.sub(r"\1", match[2]) if match[2] else match[1] or match[3] or ""


def program_and_pipe(command: str) -> tuple[str | None, str | None]:
    """The main program, and the first pipeline by its programs alone: `git log | grep | head`."""
    program = None
    for stages in _pipelines(command):
        first = _program(stages[0][0])
        if program is None or program in _PREAMBLE:
            program = first
        if len(stages) > 1 and first:
            filters = [name for stage in stages[1:] if (name := _program(stage[0]))]
            if first in _WITH_SUBCOMMANDS and stages[0][1:] and _SUBCOMMAND.fullmatch(stages[0][1]):
                first = f"{first} {stages[0][1]}"
            return program, " | ".join([first, *filters]) if filters else None
    return program, None


def _program(word: str) -> str | None:
    name = word.strip("\"'").replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
    return name if _NAME.fullmatch(name) else None


def _pipelines(command: str) -> Iterator[list[list[str]]]:
    stages: list[list[str]] = []
    words: list[str] = []
    for token in _TOKEN.findall(command, 0, _LOOKED_AT):
        if token.startswith("<<"):
            break  # What follows is a document, not commands.
        if token in ("|", "|&") or token in _SEPARATORS:
            if words:
                stages.append(words)
                words = []
            if stages and token in _SEPARATORS:
                yield stages
                stages = []
        elif words or not (token[0] == "#" or token in _WRAPPERS or _SKIPPED_WORD.match(token)):
            words.append(token)
    if words:
        stages.append(words)
    if stages:
        yield stages
