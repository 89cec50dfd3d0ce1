"""`profile`, and `profile list`, `show` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from agent_history_ingest.machine.config import CHUNK_TOKENS, load_config
from agent_history_ingest.model.errors import HistoryError

from ..base.formatting import compact, counted, money
from ..base.history import History
from ..base.records import Record
from . import options, terminal
from .derived import add_commands, handed_down

if TYPE_CHECKING:
    from ..profile.passes import Outcome
    from ..profile.planning import Plan


@options.group(
    "profile", invoke_without_command=True, example="agent-history profile --model llama3.2 --dry-run"
)
@options.text("-m", "--model", help="A model of llm. Default: the config file's, or the one set in llm.")
@click.option(
    "--chunk-tokens",
    type=click.IntRange(*CHUNK_TOKENS),
    help="The most material in one run. Default: the config file's, the last pass's, or 24000.",
)
@click.option("--force", is_flag=True, help="Start over, and replace a pass that is out.")
@click.option("--dry-run", is_flag=True, help="Show what would be sent, and stop.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@options.database_and_json
def profile_command(
    model: str | None,
    chunk_tokens: int | None,
    force: bool,
    dry_run: bool,
    yes: bool,
    db: Path,
    as_json: bool,
) -> None:
    """Have a model write a profile of your work and your projects.

    It is sent your prompts, the titles and the agents' prose, redacted; never a tool's input or output.
    """
    if handed_down(db, as_json):
        return
    from agent_history_ingest.pricing.book import PriceBook

    from ..profile.models import HOW_TO_SET_UP, chosen_model, ready
    from ..profile.passes import Pass
    from ..profile.planning import plan_pass
    from ..profile.state import Folder
    from ..reports.prices import rates_in_force

    config = load_config()
    chosen = chosen_model(model or config.profile.model)
    if not dry_run:
        ready(chosen)
        if not force:
            Folder(db).require_idle()
    name = chosen.name if chosen else None
    plan = plan_pass(db, config, name, force, chunk_tokens)
    with History(db, config) as history:
        estimate = plan.estimate(name, PriceBook(rates_in_force(history)))
    shown: Record = {"profiling": plan.has_work and not dry_run, "model": name} | plan.counts() | estimate
    will_ask = shown["profiling"] and not yes
    if not as_json or will_ask:
        click.echo(_as_text(plan, shown), err=as_json)
    if not (chosen and shown["profiling"]):
        warnings = _left_out(db) if chosen else [HOW_TO_SET_UP]
        if as_json:
            terminal.print_json(shown | {"runs": 0, "coverage": None, "warnings": warnings})
        terminal.warn(*warnings)
        return
    if will_ask and not click.confirm(f"Send it to {terminal.one_line(chosen.name)}?", err=True):
        raise HistoryError("Nothing was sent.")
    outcome = Pass(plan, chosen, lambda step: click.echo(f"{step}…", err=True)).run()
    _report(outcome, shown, as_json)
    if plan.chunks and not outcome.coverage:
        raise HistoryError("The model's answers made no profile. Earlier documents, if any, are kept.")


def _as_text(plan: "Plan", shown: Record) -> str:
    if not plan.has_work:
        return "Nothing has changed since the last pass." if plan.chunks else "The history holds no dialogue."
    usd = shown["estimated_usd"]
    return (
        f"Model:           {terminal.one_line(shown['model'] or 'none chosen')}\n"
        f"Chunks:          {shown['to_reason']:,} to read, of {shown['chunks']:,}; "
        f"then about {counted(shown['merges'], 'merge')}\n"
        f"Projects:        {shown['projects']:,}\n"
        f"Tokens:          about {compact(shown['tokens'])}\n"
        f"Estimated cost:  {'unknown' if usd is None else money(usd)}"
    )


def _left_out(db: Path) -> list[str]:
    from ..profile.state import progress

    try:
        last = progress(History(db))
    except HistoryError as error:
        return [str(error)]
    warnings = []
    if given_up := sum(chunk["state"] == "given_up" for chunk in last["chunks"]):
        warnings.append(f"{counted(given_up, 'chunk')} failed too often. Try another model, or --force.")
    if last["merge_error"]:
        warnings.append(f"The last merge failed: {last['merge_error']}.")
    return warnings


def _report(outcome: "Outcome", shown: Record, as_json: bool) -> None:
    from msgspec import to_builtins

    from ..profile.documents import how_much

    if as_json:
        terminal.print_json(shown | to_builtins(outcome))
    elif outcome.coverage:
        click.echo(
            f"After {counted(outcome.runs, 'run')}, the profile has seen {how_much(outcome.coverage)}. "
            "Read it with: agent-history profile show profile"
        )
    terminal.warn(*outcome.warnings)


def _print_documents(found: Record, history: History) -> None:
    if rows := [(each["name"], each["model"], each["description"]) for each in found["results"]]:
        terminal.print_table(("name", "model-written by", "description"), rows)
    else:
        click.echo("There are no documents yet. `agent-history profile` writes them.")


def _print_document(found: Record, history: History) -> None:
    click.echo(terminal.safe(found["_markdown"]), nl=False)


add_commands(profile_command, list=_print_documents, show=_print_document)


@profile_command.command("export", example="agent-history profile export notes/ profile")
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.argument("names", metavar="[NAME]...", nargs=-1, type=options.TEXT)
@options.database_and_json
def export_command(folder: Path, names: tuple[str, ...], db: Path, as_json: bool) -> None:
    """Write the documents, or the named ones, as Markdown files."""
    from ..profile import documents

    files = documents.export(db, folder, names)
    if as_json:
        terminal.print_json({"files": files, "warnings": []})
    else:
        click.echo(f"Wrote {counted(len(files), 'model-written document')} to {terminal.safe(str(folder))}.")
