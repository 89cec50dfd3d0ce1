"""`tag` and `tags`."""

from pathlib import Path

import click

from agent_history_ingest.machine.host import user_name

from ..base.history import History
from ..base.records import Record
from ..notes.tags import COLUMNS, SUBJECT_KINDS, list_tags, remove_tag, set_tag
from . import options, terminal
from .derived import command


@options.command("tag", example='agent-history tag thread 9f53 title="The double-charge fix"')
@click.argument("kind", metavar="KIND", type=click.Choice(SUBJECT_KINDS))
@options.thread_id
@click.argument("pair", metavar="KEY[=VALUE]", type=options.TEXT)
@click.option("--delete", "--remove", is_flag=True, help="Remove the tag.")
@options.database_and_json
def tag_command(kind: str, prefix: str, pair: str, delete: bool, db: Path, as_json: bool) -> None:
    """Tag a thread, turn, item or source. On a thread, `title` renames it and `pin` pins it."""
    key, _, value = pair.partition("=")
    warnings = []
    with History(db) as history:
        if delete:
            before = list_tags(history, prefix, kind, key)["results"]
            tag = remove_tag(history, kind, prefix, key, user_name())
            if tag["subject_id"] not in (each["subject_id"] for each in before):
                warnings.append(f"That {kind} had no tag {key!r}.")
        else:
            tag = set_tag(history, kind, prefix, key, value, user_name())
    done = f"Removed {key} from" if delete else f"Set {key} on"
    if as_json:
        terminal.print_json(tag | {"warnings": warnings})
    else:
        click.echo(terminal.one_line(f"{done} {kind} {tag['subject_id']}."))
    terminal.warn(*warnings)


@command("tags")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
def tags_command(found: Record, history: History, as_csv: bool) -> None:
    if as_csv:
        terminal.print_csv(COLUMNS, [[tag[name] for name in COLUMNS] for tag in found["results"]])
    elif found["results"]:
        terminal.print_records([name for name in COLUMNS if name != "thread_id"], found["results"])
    else:
        click.echo("No tag matches. `agent-history tag` adds one.", err=True)
