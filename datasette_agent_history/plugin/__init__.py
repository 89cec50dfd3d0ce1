"""The Datasette hooks. Each only hands over to the module that does the work."""

import sqlite3
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import click
from datasette import hookimpl

from agent_history_ingest.model.errors import HistoryError

from ..base.history import prepare
from ..base.shipped import TEMPLATES
from . import cells, compat, front_page, graphql, host_guard, hosting, questions, routes, served, table_csv
from .host_guard import App
from .web import View, links_to


@hookimpl
def register_commands(cli: click.Group) -> None:
    from ..cli import cli as commands

    cli.add_command(commands)


@hookimpl
def startup(datasette: Any) -> Callable[[], Awaitable[None]]:
    hosting.refresh(datasette, is_starting=True)
    return partial(compat.configure, datasette)


@hookimpl(tryfirst=True)  # Another plugin's authorizer may forbid attaching the notes.
def prepare_connection(conn: sqlite3.Connection, database: str, datasette: Any) -> None:
    if history := served.histories(datasette).get(database):
        prepare(conn, history.path, partial(served.config_of, datasette))


@hookimpl
def register_routes(datasette: Any) -> list[tuple[str, View]]:
    # This is the first hook to run, and so the place to stop for a mistake in the config file.
    try:
        served.refuse_an_old_sqlite(datasette)
        return routes.all_routes(datasette)
    except HistoryError as error:
        raise click.ClickException(str(error)) from None


@hookimpl(trylast=True)  # The last wrapper is the outermost.
def asgi_wrapper(datasette: Any) -> Callable[[App], App]:
    def wrap(app: App) -> App:
        app = table_csv.without_formulas(datasette, app)
        app = graphql.forwarding(datasette, hosting.screening(partial(questions.refusal, datasette), app))
        app = hosting.screening(partial(hosting.loss, datasette), app)
        return hosting.refreshing(datasette, host_guard.guarded(datasette, app))

    return wrap


async def _visible(datasette: Any, actor: Any) -> list[dict[str, Any]]:
    return [
        {"name": name, "links": links_to(datasette, history)}
        for name, history in served.histories(datasette).items()
        if await compat.may(datasette, actor, "view-database", name)
    ]


@hookimpl
def menu_links(datasette: Any, actor: Any) -> Callable[[], Awaitable[list[dict[str, str]]]]:
    async def links() -> list[dict[str, str]]:
        visible = await _visible(datasette, actor)
        return [{"href": each["links"].page(), "label": f"Agent history: {each['name']}"} for each in visible]

    return links


@hookimpl
def prepare_jinja2_environment(env: Any) -> None:
    # Only the overrides, since our own base.html would hide Datasette's.
    compat.add_templates(env, TEMPLATES / "datasette")


@hookimpl
async def extra_template_vars(datasette: Any, request: Any, view_name: str, database: str) -> dict[str, Any]:
    variables: dict[str, Any] = {"agent_histories": partial(_visible, datasette, request and request.actor)}
    variables["agent_history_headlines"] = partial(front_page.headlines, datasette, request)
    variables["is_agent_history"] = database in served.histories(datasette)
    if view_name == "database" and database in [each.name for each in served.every_history(datasette)]:
        return variables | await hosting.without_notes(datasette, database)
    return variables


@hookimpl
def extra_css_urls(datasette: Any, database: str | None, view_name: str) -> list[str]:
    """Other databases' pages keep their look, and so does a front page that lists any."""
    histories = served.histories(datasette)
    shown = [name for name in datasette.databases if name[0] != "_"] if view_name == "index" else [database]
    if not shown or not histories.keys() >= {*shown}:
        return []
    return [links_to(datasette, histories[str(shown[0])]).static("datasette-dark.css")]


@hookimpl
def render_cell(
    row: Any, value: object, column: str, table: str | None, database: str, datasette: Any
) -> Any:
    history = served.histories(datasette).get(database)
    return history and cells.rendered(datasette, history, row, value, column, table)


@hookimpl(optionalhook=True)
def skip_csrf(datasette: Any, scope: Any) -> bool:
    """Our routes check the origin themselves, with or without cookies."""
    path = scope.get("path", "").removeprefix(datasette.setting("base_url").rstrip("/"))
    return bool(path.startswith("/-/history/"))


@hookimpl(optionalhook=True)
def get_metadata(datasette: Any, key: str | None, database: str | None) -> dict[str, Any]:
    return compat.metadata(datasette, key, database)


@hookimpl(optionalhook=True)
def canned_queries(datasette: Any, database: str) -> dict[str, dict[str, Any]]:
    return compat.canned_queries(datasette, database)


@hookimpl(optionalhook=True, trylast=True)
def register_mcp_tools(datasette: Any, mcp: Any) -> None:
    from .mcp import add_tools

    add_tools(datasette, mcp)


@hookimpl(optionalhook=True)
def graphql_extra_fields(datasette: Any, database: str) -> Awaitable[list[tuple[str, Any]]]:
    return graphql.extra_fields(datasette, database)


compat.register_again(__name__)
