"""The profile endpoint: start a pass, and follow it. The documents are never served."""

import asyncio
import json
import logging
import threading
from collections.abc import Callable
from pathlib import Path

from datasette.utils.asgi import Response

from agent_history_ingest.machine.config import Config, load_config
from agent_history_ingest.model.errors import BadInputError, HistoryError, LockedError, NotFoundError

from ..base.capabilities import named
from ..base.records import Record
from .web import Visit, error_json
from .write_rules import read_body, require_writer

_MOST_BYTES = 1_000
_log = logging.getLogger(__name__)


async def profile(visit: Visit) -> Response:
    if visit.request.method != "POST":
        if visit.history.published_level:
            raise NotFoundError("A published history has no profile.")
        return visit.json(await visit.ask(named("profile progress")))
    require_writer(visit)
    force = _is_forced(await read_body(visit, _MOST_BYTES))
    try:
        # Planning reads the whole history, which Datasette's time limit for SQL is not meant for.
        started = await asyncio.to_thread(_start, visit.history.path, load_config(), force)
    except LockedError as error:
        return error_json(str(error), 409)
    return visit.json(started, 202 if started["profiling"] else 200)


def _is_forced(body: bytes) -> bool:
    try:
        fields = json.loads(body.strip() or b"{}")
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or type(force := fields.pop("force", False)) is not bool or fields:
        raise BadInputError('The body must be empty, or a JSON object such as {"force": true}.')
    return force


def _start(history: Path, config: Config, force: bool) -> Record:
    from ..profile.models import chosen_model, ready
    from ..profile.passes import Pass
    from ..profile.planning import plan_pass
    from ..profile.state import Folder

    if not force:
        Folder(history).require_idle()
    model = ready(chosen_model(config.profile.model))
    plan = plan_pass(history, config, model.name, force)
    if plan.has_work:
        threading.Thread(target=_run, args=[Pass(plan, model).run], name="profile", daemon=True).start()
    return {"profiling": plan.has_work} | plan.counts()


def _run(run: Callable[[], object]) -> None:
    try:
        run()
    except HistoryError as error:
        _log.warning("%s", error)
