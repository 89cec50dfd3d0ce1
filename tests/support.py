"""What tests share: a small history to build and sync, and ways to look at the result."""

import json
import sqlite3
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

from agent_history_ingest import sync
from agent_history_ingest.demo.transcripts import ClaudeHome, CodexHome
from datasette_agent_history.base.history import reading
from datasette_agent_history.questions.answers import ask
from datasette_agent_history.questions.checks import check
from datasette_agent_history.questions.registry import built_in, look_up

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared recordings are not here")


class History:
    """Two agents' homes and a database, in one folder."""

    def __init__(self, folder):
        self.folder, self.db = folder, folder / "history.db"
        self.claude, self.codex = ClaudeHome(folder / "claude"), CodexHome(folder / "codex")

    def save(self):
        self.claude.save()
        self.codex.save()

    def sync(self, sources=None, save=True, **options):
        """With no sources, write what was built (unless `save` is false) and sync that."""
        if sources is None:
            if save:
                self.save()
            sources = {
                name: self.folder / name for name in ("claude", "codex") if (self.folder / name).exists()
            }
        return sync(self.db, sources, **options)

    def rows(self, sql, *parameters):
        with closing(sqlite3.connect(self.db)) as db, db:
            return db.execute(sql, parameters).fetchall()

    def column(self, sql, *parameters):
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql, *parameters):
        ((value,),) = self.rows(sql, *parameters)
        return value

    def run(self, *arguments, **options):
        return run(*arguments, "--db", self.db, **options)

    def json(self, *arguments):
        result = self.run(*arguments, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    def ask(self, name, threads=None, **parameters):
        """A question's or invariant's rows, as dictionaries. With `threads`, an invariant's count for those."""
        with reading(self.db) as db:
            question = look_up(built_in(), name)
            if threads is not None:
                return check(db, {name: question}, threads)[0]["count"]
            return ask(db, question, parameters).records

    async def serve(self, **options):
        return await serve(self.db, **options)


def run(*arguments, **options):
    from click.testing import CliRunner

    from datasette_agent_history.cli import cli

    return CliRunner().invoke(
        cli, [str(argument) for argument in arguments], catch_exceptions=False, **options
    )


async def serve(*files, **options):
    from datasette.app import Datasette

    # Its default is one second of the wall clock, which a busy machine can spend on another process.
    import_module("datasette_graphql").DEFAULT_TIME_LIMIT_MS = 600_000
    datasette = Datasette([str(file) for file in files], **options)
    await datasette.invoke_startup()
    return datasette
