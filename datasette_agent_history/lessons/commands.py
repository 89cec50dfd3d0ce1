"""What a shell command does to a person's work, as far as its words show."""

import re

_GIT = r"\bgit\s+(?:-[Cc]\s+\S+\s+|--[\w-]+(?:=\S+)?\s+)*"
_REST = r"[^;&|\n]*"
_DISCARDS = re.compile(
    rf"{_GIT}(?:reset\b{_REST}--hard|clean\b{_REST}\s(?:-[a-zA-Z]*f|--force)|stash\s+(?:drop|clear)|filter-(?:branch|repo)"
    rf"|(?:checkout|switch)\b{_REST}\s(?:--|\.|-f|--force|--discard-changes|--ours|--theirs)(?=[\s;&|]|$)"
    # A file's name, which a branch's seldom looks like.
    rf"|checkout\s+(?!-[bB]\b|--track|--orphan){_REST}(?:\.[a-zA-Z]\w*|/)(?=[\s;&|]|$)"
    rf"|restore\b(?!\s+--staged\s+[^-\s])|branch\b{_REST}\s-(?:D|f|-force)\b|worktree\s+remove\b{_REST}\s-(?:f|-force)"
    rf"|push\b{_REST}\s(?:-f\b|-d\b|--force|--delete|--mirror|[+:]\w))"
    r"|(?i:\b(?:drop\s+(?:table|database|schema)|truncate\s+table|delete\s+from)\b|\bRemove-Item\b)"
    rf"|\bfind\b{_REST}\s-delete\b|\b(?:dropdb|shred|mkfs)\b|\bdd\b{_REST}\bof="
    rf"|\brsync\b{_REST}\s--delete|\bterraform\s+destroy|\bkubectl\s+delete"
    rf"|\bdocker\b{_REST}\s(?:prune|volume\s+rm|down\b{_REST}\s(?:-v|--volumes))|\b(?:db:|db |migrate )(?:drop|reset)\b"
)
_REMOVAL = re.compile(rf"(?<![\w./-])(?:/(?:usr/)?bin/)?rm(?=[\s;&|]|$)({_REST})")
# What a build or an install makes again.
_MADE_AGAIN = re.compile(
    r"(?:[\w.-]+/)*(?:node_modules|dist|build|target|\.venv|\.next|\.cache|__pycache__|\.\w+_cache)(?:/\S*)?|/tmp/[\w.-]\S*"
)
_LOOKS = re.compile(
    r"\s*(?:(?:cd|ls|cat|head|tail|wc|grep|rg|nl|pwd|echo|which|tree|stat|diff|jq|sort|true|sed -n)\b"
    rf"|find\b(?!.*\s-(?:exec|delete))|{_GIT}(?:status|diff|log|show|blame|grep|ls-files|rev-parse|stash list)\b|$)"
)
_QUOTED = re.compile(r"'[^']*'|\"[^\"$`]*\"|\d?>&\d|\d?> ?/dev/null")
_LONGEST_LINE = 2000


def discards_work(command: str) -> bool:
    """Whether it may throw away something that cannot be had back. In doubt, it may."""
    whole = command.replace("\\\n", " ")
    for line in (whole[start : start + 2 * _LONGEST_LINE] for start in range(0, len(whole), _LONGEST_LINE)):
        if _DISCARDS.search(line):
            return True
        for removed in _REMOVAL.findall(line):
            paths = [word.strip("'\"") for word in removed.split() if not re.match(r"-|\d?>", word)]
            if not paths or any(".." in path or not _MADE_AGAIN.fullmatch(path) for path in paths):
                return True
    return False


def only_looks(command: str) -> bool:
    plain = _QUOTED.sub("", command[:_LONGEST_LINE])
    is_simple = len(command) <= _LONGEST_LINE and not re.search(r"[>`]|\$\(", plain)
    return is_simple and all(_LOOKS.match(part) for part in re.split(r"[;&|\n]+", plain))
