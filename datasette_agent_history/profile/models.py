"""Reaching a model through `llm`, whose library, unlike its command, logs nothing."""

from typing import TYPE_CHECKING

from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.extras import require
from .prompts import Request

if TYPE_CHECKING:
    import llm

HOW_TO_SET_UP = (
    "No model is chosen to read your history. `llm models` lists those you have; `llm install PLUGIN` adds "
    "hosted or local ones, and `llm keys set NAME` stores a key. Then pass --model, put "
    "`profile: {model: NAME}` in the config file, or run `llm models default NAME`."
)


class Model:
    def __init__(self, model: "llm.Model") -> None:
        self.llm, self.name = model, model.model_id

    def reply(self, request: Request) -> str:
        return self.llm.prompt(request.text, system=request.system, stream=self.llm.can_stream).text()


def chosen_model(named: str | None) -> Model | None:
    """Left to itself `llm` falls back on a hosted model, to which the person never chose to send anything."""
    require("profile")
    import llm

    if not (name := named or llm.get_default_model(default=None)):  # type: ignore[no-untyped-call]
        return None
    try:
        return Model(llm.get_model(name))
    except llm.UnknownModelError:
        raise BadInputError(f"llm has no model {name!r}. `llm models` lists those it has.") from None


def ready(model: Model | None) -> Model:
    """Asked first, so that a missing key uses up no chunk's attempts."""
    import llm

    if model is None:
        raise HistoryError(HOW_TO_SET_UP)
    try:
        model.llm.get_key()
    except llm.NeedsKeyException as error:
        raise HistoryError(f"{model.name} needs a key. {error}.") from None
    return model
