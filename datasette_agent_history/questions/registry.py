"""Every question there is: ours, and those in the folders that the config file names."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from agent_history_ingest.model.errors import BadInputError

from ..base.capabilities import offered_on
from ..base.history import History
from .question import Question, read_question

CHECK_PREFIX = "check_"
GROUPS = ("Spend", "Cache and context", "Tools", "Time and flow", "The data itself")
_HERE = Path(__file__).parent
# The names that our own GraphQL fields and MCP tools take.
_RESERVED = ("tags", "thread_tags", *(name.rpartition(" ")[2] for name in offered_on("mcp")))

Registry = Mapping[str, Question]


@cache
def built_in() -> Registry:
    questions = [read_question(path) for path in sorted(_HERE.glob("sql/*.sql"))]
    invariants = [read_question(path, CHECK_PREFIX) for path in sorted(_HERE.glob("invariants/*.sql"))]
    questions.sort(key=lambda question: GROUPS.index(question.group))
    invariants.sort(key=lambda invariant: invariant.kind != "zero")
    return {question.name: question for question in questions + invariants}


def registry(folders: Iterable[Path] = ()) -> Registry:
    found = dict(built_in())
    for folder in folders:
        if not folder.is_dir():
            raise BadInputError(f"The config file's `questions` names {folder}, which is not a folder.")
        from ..base.table_metadata import tables

        for path in sorted(folder.glob("[!.]*.sql")):
            question = read_question(path)
            if question.name in found or question.name in tables() or question.name in _RESERVED:
                raise BadInputError(
                    f"{path} would hide the table or question {question.name}. Rename the file."
                )
            found[question.name] = question
    return found


def registry_for(history: History) -> Registry:
    if "questions" not in history.kept:
        history.kept["questions"] = registry(history.config.questions)
    found: Registry = history.kept["questions"]
    return found


def questions_in(found: Registry) -> list[Question]:
    return [question for question in found.values() if question.kind == "question"]


def invariants_in(found: Registry) -> list[Question]:
    return [question for question in found.values() if question.kind != "question"]


def look_up(found: Registry, name: str) -> Question:
    if question := found.get(name) or found.get(CHECK_PREFIX + name):
        return question
    from difflib import get_close_matches

    close = get_close_matches(name, found, 3) or [each for each in found if name in each][:3]
    hint = f"Did you mean {' or '.join(close)}?" if close else "`agent-history ask` lists them."
    raise BadInputError(f"There is no question or check named {name!r}. {hint}")
