"""The SQL that gives each cell as its policy allows, for publishing and for pushing."""

import sqlite3
from collections import defaultdict
from functools import lru_cache

from agent_history_ingest.archive.outputs import whole_output
from agent_history_ingest.machine.config import LEVELS
from agent_history_ingest.machine.host import this_host
from agent_history_ingest.model.repositories import folder_name
from agent_history_ingest.model.rules import KEEP, Policy
from agent_history_ingest.model.terms import DIALOGUE_KINDS
from agent_history_ingest.store.tables import SHARED

from ..base.folder_ids import FOLDER_IN_ID, without_folder
from ..redaction.known_values import STAND_IN_KINDS
from ..redaction.redactor import Redactor
from ..redaction.scanning import chunks

_NAMES_IN_ORDER = {
    "project": "select project, started_at from {0}.threads union all select repo, ts from {0}.git_refs",
    "branch": """select git_branch, started_at from {0}.threads union all select branch, ts from {0}.git_refs
        union all select git_branch, min(ts) from {0}.responses group by 1""",
    "server": "select mcp_server, ts from {0}.items where mcp_server is not null",
}
_IDS = ("thread_id", "lineage_id", "turn_id", "item_id", "event_id", "ref_id", "subject_id")


class Cells:
    def __init__(self, db: sqlite3.Connection, redactor: Redactor, level: str, schema: str) -> None:
        self._db, self._redactor, self._level, self._schema = db, redactor, level, schema
        self._numbers: dict[str, dict[str, int]] = defaultdict(dict)
        self._anonymous = False
        db.create_function("redacted", 2, redactor.redacted)
        db.create_function("redacted_name", 1, lru_cache(maxsize=10_000)(redactor.clean))
        db.create_function("stand_in", 2, self.stand_in)
        db.create_function("folderless", 1, self.folderless)
        named = db.execute(f"select thread_id from {schema}.threads where instr(thread_id, '@')")
        self._has_folders_in_ids = any(FOLDER_IN_ID.match(thread_id) for (thread_id,) in named)
        self._salt = this_host(mint=False).host_id if self._has_folders_in_ids else ""

    def folderless(self, id: str | None) -> str | None:
        return id and without_folder(id, self._salt)

    def as_id(self, column: str, sql: str) -> str:
        """The SQL for that column, without a folder if it is an id."""
        return (
            f"folderless({sql})"
            if self._has_folders_in_ids and column.endswith(_IDS) and sql != "null"
            else sql
        )

    def stand_in(self, kind: str, name: str | None) -> str | None:
        """Numbered, not hashed: a hash could be tested against a guess."""
        numbers = self._numbers[kind]
        return None if name is None else f"{kind}-{numbers.setdefault(name, len(numbers) + 1)}"

    def anonymize(self) -> None:
        """Number names by their first use in the whole history, so that a later copy gives the same numbers."""
        self._anonymous = True
        for kind, uses in _NAMES_IN_ORDER.items():
            sql = f"with uses (name, ts) as ({uses.format(self._schema)}) select name from uses where name <> ''"
            for (name,) in self._db.execute(f"{sql} group by 1 order by min(ts), 1").fetchall():
                self._learn(kind, name)
        sql = f"select distinct folder, project from {self._schema}.threads where folder <> '' and project <> ''"
        for folder, project in self._db.execute(sql).fetchall():
            self._redactor.name("project", folder_name(folder), self.stand_in("project", project))

    def _learn(self, kind: str, name: str) -> None:
        stand_in = self.stand_in(kind, name)
        self._redactor.name(kind, name, stand_in)
        if kind == "server":
            self._redactor.name(kind, f"mcp__{name}__", f"mcp__{stand_in}__")
        elif kind == "project" and "/" in name:
            owner, _, repository = name.partition("/")
            self._redactor.name("owner", owner, self.stand_in("owner", owner))
            self._redactor.name(kind, repository, stand_in)

    def expressions(self, table: str, as_they_are: tuple[str, ...] = ()) -> dict[str, str]:
        """By column, over the rows of the original table."""
        tainted = self._tainted(table)
        return {
            name: f'"{name}"'
            if name in as_they_are
            else self._expression(table, name, column.policy, tainted)
            for name, column in SHARED[table].columns.items()
        }

    def _expression(self, table: str, column: str, policy: Policy, tainted: list[str]) -> str:
        is_output = (table, column) == ("item_blobs", "output")
        cell = whole_output(self._schema) if is_output else self.as_id(column, f'"{column}"')
        if policy.action == "drop" or LEVELS.index(self._level) < LEVELS.index(policy.level):
            return policy.otherwise
        if policy.action == "replace" or (self._anonymous and policy.stand_in in STAND_IN_KINDS):
            return f"stand_in('{policy.stand_in}', {cell})"
        if policy.action == "keep" and column not in tainted:
            return cell
        if policy.action == "redact" and policy.level == "facts":
            return f"iif({cell} is null, null, redacted_name({cell}))"
        present = f"{cell} is not null"
        if (table, column) == ("items", "text") and self._level != "full":
            present += f" and kind in {DIALOGUE_KINDS}"
        changed = f"cast(redacted(cast({cell} as blob), {policy.action == 'keep'}) as text)"
        return f"iif({present}, coalesce({changed}, {cell}), null)"

    def _tainted(self, table: str) -> list[str]:
        """The kept text columns, if any of them holds a known value. That is rare, and costly to handle."""
        if not self._redactor.findings:
            return []
        kept = [name for name, each in SHARED[table].columns.items() if each.policy == KEEP and each.is_text]
        cells = chunks(self._db, f"{self._schema}.{table}", kept, are_short=True)
        return kept if any(self._redactor.known.remaining(chunk, only_long=True) for chunk in cells) else []
