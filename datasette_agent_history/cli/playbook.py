"""`playbook`."""

from pathlib import Path
from typing import Any

import click

from agent_history_ingest.machine.host import user_name

from ..base.formatting import counted, local_time
from ..base.history import History
from ..base.records import Record
from ..lessons import diary, rules
from . import options, terminal
from .derived import add_commands


@options.group(
    "playbook", example='agent-history playbook add "Run migrations before the tests" --category testing'
)
@click.option("--db", type=options.PATH, hidden=True)
@click.pass_context
def playbook_command(ctx: click.Context, db: Path | None) -> None:
    """Keep the rules that you have learnt, for yourself and your agents."""
    ctx.default_map = {ctx.invoked_subcommand or "": {"db": db}} if db else None


@playbook_command.command(
    "add", example='agent-history playbook add "Force-pushing to main" --negative --tag git'
)
@click.argument("text", type=options.TEXT)
@options.texts("--tag", "tags", help="A word to find it by. May be repeated.")
@options.text("--category", help="Its heading in an export.")
@click.option("--negative", is_flag=True, help="It names something to avoid.")
@options.text("--session", metavar="ID", help="The session that taught it.")
@options.database_and_json
def add_command(db: Path, as_json: bool, **rule: Any) -> None:
    """Add a rule. A near-duplicate is pointed out."""
    with History(db) as history:
        added = rules.add_rule(history, **rule, author=user_name())
    click.echo(terminal.as_json(added) if as_json else f"Added rule {added['rule']['id']}.")
    terminal.warn(*added["warnings"])


def _print_rules(document: Record, history: History) -> None:
    for rule in document["results"]:
        about = " ".join(filter(None, [rule["category"], *(f"#{tag}" for tag in rule["tags"])]))
        text = "Avoid: " * rule["negative"] + terminal.one_line(rule["text"])
        click.echo(f"{terminal.identifier(rule['id'])}  {text}  {terminal.dim(terminal.one_line(about))}")
    if not document["results"]:
        click.echo("No rule matches. `agent-history playbook add` adds one.", err=True)


@playbook_command.command("remove", example="agent-history playbook remove 3fa2")
@options.thread_id
@options.database_and_json
def remove_command(prefix: str, db: Path, as_json: bool) -> None:
    """Remove a rule."""
    with History(db) as history:
        rule = rules.remove_rule(history, prefix)
    click.echo(terminal.as_json({"rule": rule, "warnings": []}) if as_json else f"Removed rule {rule['id']}.")


def _print_counts(found: Record, history: History) -> None:
    click.echo(
        f"{counted(found['rules'], 'rule')}, {found['negative']} of them negative. "
        f"Last change: {local_time(found['changed_at'])}."
    )
    for category, count in found["categories"].items():
        click.echo(f"{count:5}  {terminal.one_line(category)}")


def _print_markdown(found: Record, history: History) -> None:
    click.echo(terminal.safe(found.get("markdown") or diary.as_markdown(found)).rstrip("\n"))


add_commands(
    playbook_command,
    recall=_print_rules,
    list=_print_rules,
    status=_print_counts,
    export=_print_markdown,
    reflect=_print_markdown,
)
