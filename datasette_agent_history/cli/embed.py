"""`embed`."""

import sys
from pathlib import Path

import click

from ..base.formatting import counted
from ..base.history import History
from ..search.vectors import embed
from . import options, terminal


@options.command("embed", example="agent-history embed")
@options.text(
    "--model",
    default="",
    metavar="NAME|FOLDER",
    help="A sentence model in ONNX form, on Hugging Face or in a folder. Default: the last one, or all-MiniLM-L6-v2.",
)
@options.database_and_json
def embed_command(model: str, db: Path, as_json: bool) -> None:
    """Let search match by meaning too.

    It downloads a small model once, and embeds what is new. From then on each sync does. It needs the semantic extra.
    """

    def progress(done: int, total: int) -> None:
        click.echo(f"\rEmbedding: {done:,} of {total:,} threads", err=True, nl=done == total)

    with History(db) as history:
        done = embed(history, model, progress if sys.stderr.isatty() else None)
    if as_json:
        terminal.print_json(done)
    else:
        click.echo(
            terminal.one_line(f"Embedded {counted(done['embedded'], 'new passage')} with {done['model']}.")
        )
        click.echo(
            terminal.one_line(f"{done['file']} holds {done['passages']:,}. Search uses them from now on.")
        )
