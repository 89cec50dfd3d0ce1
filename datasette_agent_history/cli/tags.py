"""`tag` and `tags`."""

from pathlib import Path

import click

from agent_history_ingest.machine.host import user_name

from ..base.history import reading
from ..notes.tags import COLUMNS, SUBJECT_KINDS, list_tags, remove_tag, set_tag
from . import options, terminal


@click.command("tag")
@click.argument("kind", metavar="KIND", type=click.Choice(SUBJECT_KINDS))
@options.thread_id
@click.argument("pair", metavar="KEY[=VALUE]", type=options.TEXT)
@click.option("--delete", "--remove", is_flag=True, help="Remove the tag.")
@options.database
@options.json_output
def tag_command(kind: str, prefix: str, pair: str, delete: bool, db: Path, as_json: bool) -> None:
    """Tag a thread, turn, item or source. On a thread, `title` renames it and `pin` pins it.

    \b
    Example:
      agent-history tag thread 9f53 title="The double-charge fix"
    """
    key, _, value = pair.partition("=")
    warnings = []
    with reading(db) as connection:
        if delete:
            before = list_tags(connection, kind, prefix, key)
            tag = remove_tag(connection, db, kind, prefix, key, user_name())
            if tag["subject_id"] not in (each["subject_id"] for each in before):
                warnings.append(f"That {kind} had no tag {key!r}.")
        else:
            tag = set_tag(connection, db, kind, prefix, key, value, user_name())
    done = f"Removed {key} from" if delete else f"Set {key} on"
    if as_json:
        terminal.print_json(tag | {"warnings": warnings})
    else:
        click.echo(terminal.one_line(f"{done} {kind} {tag['subject_id']}."))
    terminal.warn(*warnings)


@click.command("tags")
@click.argument("prefix", metavar="[ID]", default="", type=options.TEXT)
@click.option("--kind", type=click.Choice(SUBJECT_KINDS), help="Only on this kind of subject.")
@click.option("--tag", "--key", "key", type=options.TEXT, default="", help="Only KEY, or KEY=VALUE.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@options.database
@options.json_output
def tags_command(prefix: str, kind: str | None, key: str, as_csv: bool, db: Path, as_json: bool) -> None:
    """List or export tags: all, or those on a thread and its turns and items.

    \b
    Example:
      agent-history tags --csv > tags.csv
    """
    with reading(db) as connection:
        tags = list_tags(connection, kind or "", prefix, key)
    if as_json:
        terminal.print_json({"results": tags, "warnings": []})
    elif not tags and not as_csv:
        click.echo("No tag matches. `agent-history tag` adds one.", err=True)
    else:
        columns = [name for name in COLUMNS if as_csv or name != "thread_id"]
        (terminal.print_csv if as_csv else terminal.print_table)(
            columns, [[tag[name] for name in columns] for tag in tags]
        )
