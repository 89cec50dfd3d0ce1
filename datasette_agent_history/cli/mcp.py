"""`mcp`."""

from pathlib import Path

import click

from . import options


@options.command("mcp", example="claude mcp add history -- agent-history mcp")
@click.option(
    "--skill", is_flag=True, help="Print the skill file that teaches an agent to use this, and exit."
)
@options.database
def mcp_command(skill: bool, db: Path) -> None:
    """Answer an agent over MCP, on standard input and output."""
    if skill:
        click.echo((Path(__file__).parent.parent / "mcp/SKILL.md").read_text("utf-8"), nl=False)
        return
    from ..mcp.stdio import serve

    serve(db)
