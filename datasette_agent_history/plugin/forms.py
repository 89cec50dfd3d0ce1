"""A page stays when one of its values is bad."""

from agent_history_ingest.model.errors import BadValueError

from ..base.capabilities import Capability
from ..base.parameters import NoSuchPageError
from ..base.records import Record
from .web import Visit


async def ask_leniently(visit: Visit, capability: Capability, most_rows: int | None = None) -> Record:
    """The answer without the arguments that cannot be used, which move to `visit.refused`."""
    while True:
        try:
            found = await visit.ask(capability, most_rows)
            break
        except (BadValueError, NoSuchPageError) as error:
            if error.parameter not in visit.args:
                raise
            visit.refuse(error)
    # The page says these itself, with a link to each near match.
    visit.unknown = found["_unknown"]
    said = set(map(str, visit.unknown))
    return found | {"warnings": [each for each in found.get("warnings", ()) if each not in said]}
