"""What is declared of a table, and the SQL that keeps the better of two versions of a row.

The same rules apply within a batch and between a batch and the database, so the outcome does not depend
on where one batch ends and the next begins.
"""

from collections.abc import Sequence

from ..model.columns import Common, Settled, columns_of
from ..model.rules import Merge

_REPLACED = Merge("excluded.{0}")


class Table:
    def __init__(
        self,
        name: str,
        *classes: type,  # Their fields are its columns, and the docstring of the first describes it.
        like: type = Common,  # Where to look for the declaration of a field that has only a type.
        key: str = "",  # Of a table that is written in batches, with spaces between the columns.
        wins: str = "true",  # When the new version, `excluded`, replaces the one that is there.
        merge: Merge = _REPLACED,  # For the columns that name no rule of their own.
        fact: bool = False,  # Its rows are a thread's content, and are replaced and forgotten with it.
        shared: bool = False,  # It is published and pushed, each column as its policy allows.
        **shown: object,  # Datasette's settings for it, such as facets.
    ) -> None:
        self.name, self.classes, self.key, self.wins = name, classes, key.split(), wins
        self.is_fact, self.is_shared, self.shown = fact, shared, shown
        self.description = classes[0].__doc__
        self.columns = columns_of(*classes, like=like)
        settled = columns_of(*(each for each in classes if issubclass(each, Settled)))
        self.staged = {
            name: each.merge or merge for name, each in self.columns.items() if name not in settled
        }
        """The columns that a batch holds."""

    @property
    def replaces_whole_rows(self) -> bool:
        return set(self.staged.values()) == {_REPLACED}

    def upsert(self, schema: str, values: str, columns: Sequence[str] | None = None) -> str:
        changes = [
            f"{name} = {merge.sql.format(name)}"
            for name, merge in self.staged.items()
            if name not in self.key
        ]
        return (
            f"insert into {schema}.{self.name} ({', '.join(columns or self.staged)}) {values} "
            f"on conflict ({', '.join(self.key)}) do update set {', '.join(changes)} where {self.wins}"
        )

    def same(self, columns: Sequence[str], one: str, other: str) -> str:
        return " and ".join(f"{one}.{name} is {other}.{name}" for name in columns)
