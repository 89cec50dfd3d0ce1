"""A page with a form stays when one of its values is bad."""

from agent_history_ingest.model.errors import BadValueError

from ..base.capabilities import Capability
from ..base.records import Record
from .web import Visit


class Refused(str):
    """What was typed, with what is wrong with it. `templates/forms.html` says that beside the field."""

    problem: str
    candidates: list[Record]


async def ask_leniently(visit: Visit, capability: Capability, most_rows: int | None = None) -> Record:
    """The answer without the arguments that cannot be used, which move to `visit.refused`."""
    while True:
        try:
            found = await visit.ask(capability, most_rows)
            break
        except BadValueError as error:
            if error.parameter not in visit.args:
                raise
            visit.refused[error.parameter] = typed = Refused(visit.args.pop(error.parameter))
            typed.problem = getattr(error, "summary", str(error))
            typed.candidates = getattr(error, "candidates", [])
    # The page says these itself, with a link to each near match.
    visit.unknown = found["_unknown"]
    said = set(map(str, visit.unknown))
    return found | {"warnings": [each for each in found.get("warnings", ()) if each not in said]}
