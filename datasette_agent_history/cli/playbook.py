"""`playbook`."""

from pathlib import Path

import click

from agent_history_ingest.machine.host import user_name

from ..base.formatting import counted, local_time
from ..base.history import reading
from ..base.records import Record
from ..lessons import diary, rules
from . import options, terminal
from .options import TEXT

_common = options.together(options.database, options.json_output)
_choosing = options.together(
    click.option("--category", type=TEXT, default="", help="Only this category."),
    click.option("--tag", type=TEXT, default="", help="Only rules with this tag."),
)


@click.group("playbook")
@click.option("--db", type=options.PATH, hidden=True)
@click.pass_context
def playbook_command(ctx: click.Context, db: Path | None) -> None:
    """Keep the rules that you have learnt, for yourself and your agents.

    \b
    Example:
      agent-history playbook add "Run migrations before the tests" --category testing
    """
    ctx.default_map = {ctx.invoked_subcommand or "": {"db": db}} if db else None


@playbook_command.command("add")
@click.argument("text", type=TEXT)
@click.option("--tag", "tags", type=TEXT, multiple=True, help="A word to find it by. May be repeated.")
@click.option("--category", type=TEXT, help="Its heading in an export.")
@click.option("--negative", is_flag=True, help="It names something to avoid.")
@click.option("--session", type=TEXT, metavar="ID", help="The session that taught it.")
@_common
def add_command(
    text: str,
    tags: tuple[str, ...],
    category: str | None,
    negative: bool,
    session: str | None,
    db: Path,
    as_json: bool,
) -> None:
    """Add a rule. A near-duplicate is pointed out.

    \b
    Example:
      agent-history playbook add "Force-pushing to main" --negative --tag git
    """
    with reading(db) as connection:
        added = rules.add_rule(connection, db, text, tags, category, negative, session, user_name())
    click.echo(terminal.as_json(added) if as_json else f"Added rule {added['rule']['id']}.")
    terminal.warn(*added["warnings"])


def _print_rules(document: Record, as_json: bool) -> None:
    if as_json:
        terminal.print_json(document)
        return
    for rule in document["results"]:
        about = terminal.dim(
            terminal.one_line(
                " ".join(filter(None, [rule["category"], *(f"#{tag}" for tag in rule["tags"])]))
            )
        )
        click.echo(
            f"{terminal.identifier(rule['id'])}  {'Avoid: ' * rule['negative']}"
            f"{terminal.one_line(rule['text'])}  {about}"
        )
    if not document["results"]:
        click.echo("No rule matches. `agent-history playbook add` adds one.", err=True)


@playbook_command.command("recall")
@click.argument("words", metavar="QUERY", nargs=-1, required=True, type=TEXT)
@click.option("-n", "--limit", type=click.IntRange(1, 10**6), default=10, help="How many rules. Default: 10.")
@_common
def recall_command(words: tuple[str, ...], limit: int, db: Path, as_json: bool) -> None:
    """Find the rules that bear on a task.

    \b
    Example:
      agent-history playbook recall database migration
    """
    with reading(db) as connection:
        _print_rules(rules.recall(connection, " ".join(words), limit), as_json)


@playbook_command.command("list")
@_choosing
@_common
def list_command(category: str, tag: str, db: Path, as_json: bool) -> None:
    """List the rules.

    \b
    Example:
      agent-history playbook list --tag git
    """
    with reading(db) as connection:
        _print_rules({"results": rules.list_rules(connection, category, tag), "warnings": []}, as_json)


@playbook_command.command("remove")
@options.thread_id
@_common
def remove_command(prefix: str, db: Path, as_json: bool) -> None:
    """Remove a rule.

    \b
    Example:
      agent-history playbook remove 3fa2
    """
    with reading(db) as connection:
        rule = rules.remove_rule(connection, db, prefix)
    click.echo(terminal.as_json({"rule": rule, "warnings": []}) if as_json else f"Removed rule {rule['id']}.")


@playbook_command.command("status")
@_common
def status_command(db: Path, as_json: bool) -> None:
    """Count the rules.

    \b
    Example:
      agent-history playbook status
    """
    with reading(db) as connection:
        found = rules.playbook_status(connection)
    if as_json:
        terminal.print_json(found)
        return
    click.echo(
        f"{counted(found['rules'], 'rule')}, {found['negative']} of them negative. "
        f"Last change: {local_time(found['changed_at'])}."
    )
    for category, count in found["categories"].items():
        click.echo(f"{count:5}  {terminal.one_line(category)}")


@playbook_command.command("export")
@_choosing
@_common
def export_command(category: str, tag: str, db: Path, as_json: bool) -> None:
    """Print the rules as Markdown.

    \b
    Example:
      agent-history playbook export >> AGENTS.md
    """
    with reading(db) as connection:
        markdown = rules.as_markdown(rules.list_rules(connection, category, tag))
    click.echo(terminal.as_json({"markdown": markdown}) if as_json else terminal.safe(markdown).rstrip("\n"))


@playbook_command.command("reflect")
@options.thread_id
@_common
def reflect_command(prefix: str, db: Path, as_json: bool) -> None:
    """Print a session's diary: goal, attempts, failures, your corrections, outcome. Nothing is changed.

    \b
    Example:
      agent-history playbook reflect 9f53
    """
    with reading(db) as connection:
        found = diary.reflect(connection, prefix)
    click.echo(terminal.as_json(found) if as_json else terminal.safe(diary.as_markdown(found)).rstrip("\n"))
