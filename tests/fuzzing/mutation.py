"""Changing the values in an agent's store, whether they lie in JSON lines, documents or database cells."""

import json
import sqlite3
from contextlib import closing, suppress

NUMBERS = [0, -1, 0.5, 2**31, 2**40, 2**50, 2**63 - 1, 2**63, -(2**63), 10**30, 1e308, float("nan")]
NUMBERS += [253402300799999, 253402300799, -62135596800000, -62135596800]
TIMES = ["0001-01-01T00:00:00.000Z", "9999-12-31T23:59:59.999Z", "0001-01-01T00:00:00+14:00", "1969-12-31"]
TIMES += ["1970-01-01T00:00:00Z", "2099-12-31T23:59:59Z"]
TIMES += ["9999-12-31T23:59:59-12:00", "2026-02-30T25:61:00.000Z", "2026-W10-1", "0999-01-01T00:00:00Z"]
TEXTS = [
    "",
    " ",
    "\n",
    "\0",
    "a\0b",
    "\ud800",
    "\u2028",
    "\x1b[31m",
    "/",
    "..",
    "a:b",
    "'\"%",
    "²",
    "x" * 5000,
]
TEXTS += ["9" * 30, "9" * 5000, "null", "[]", "{}", '{"a":', "1e999", "http://[", "file://", "C:\\", "猫"]
SHAPES = [None, True, False, [], {}, [None], [[]], [{}], [1, "a"], {"type": None}, {"type": []}, {"text": 1}]
ANYTHING = NUMBERS + TIMES + TEXTS + SHAPES * 3


class Mutator:
    def __init__(self, random):
        self.random, self.rate = random, random.choice([0.005, 0.02, 0.05, 0.15])
        self.seen = {}

    def strikes(self):
        return self.random.random() < self.rate

    def value(self, value, key=None):
        earlier = self.seen.setdefault("ids" if "id" in str(key).lower() else key, [])
        earlier.append(value)
        if self.strikes():
            # An earlier value of the same field makes duplicate ids, circles and records of the wrong type.
            return self.random.choice(self.random.choice([ANYTHING, ANYTHING, earlier, self.alike(value)]))
        if isinstance(value, dict):
            kept = [name for name in value if not (self.strikes() and self.random.random() < 0.3)]
            return {name: self.value(value[name], name) for name in kept}
        if isinstance(value, list):
            return [self.value(inner, key) for inner in self.sequence(value)]
        if isinstance(value, str) and value.startswith(("{", "[")):
            with suppress(ValueError):
                return json.dumps(self.value(json.loads(value), key))
        return value

    def alike(self, value):
        if not isinstance(value, str):
            return NUMBERS if isinstance(value, int | float) else SHAPES
        if value.startswith("202"):
            return TIMES
        cut = self.random.randint(0, len(value))
        return [value[:cut], *(value[:cut] + text + value[cut:] for text in TEXTS)]

    def sequence(self, entries):
        entries = list(entries)
        for at in reversed(range(len(entries))):
            if self.strikes():
                entries[at : at + 1] = self.random.choice([[], [entries[at], self.random.choice(entries)]])
        return entries

    def folder(self, folder):
        for path in sorted(folder.rglob("*")):
            if path.suffix in (".db", ".sqlite", ".vscdb"):
                self.database(path)
            elif path.suffix in (".md", ".history"):
                lines = self.sequence(path.read_text("utf-8").splitlines(keepends=True))
                path.write_text("".join(lines), "utf-8")
            elif path.suffix in (".json", ".jsonl"):
                text = path.read_text("utf-8")
                records = [text] if path.suffix == ".json" else self.sequence(filter(None, text.split("\n")))
                path.write_text("".join(json.dumps(self.value(json.loads(each))) + "\n" for each in records))

    def database(self, path):
        with closing(sqlite3.connect(path)) as db, db:
            tables = "select name from pragma_table_list where schema = 'main' and type = 'table' and not wr"
            for (table,) in db.execute(f"{tables} and name not glob 'sqlite_*' order by 1").fetchall():
                rows = db.execute(f'select rowid, * from "{table}"')
                columns = [each[0] for each in rows.description[1:]]
                for rowid, *cells in rows.fetchall():
                    for column, cell in zip(columns, cells, strict=True):
                        if (changed := self.cell(cell, column)) != cell:
                            with suppress(sqlite3.Error):
                                sql = f'update "{table}" set "{column}" = ? where rowid = ?'
                                db.execute(sql, [changed, rowid])

    def cell(self, cell, column):
        if isinstance(cell, bytes):
            return str(self.value(cell.decode("latin-1"), "blob")).encode("latin-1", "replace")
        value = self.value(cell, column)
        if isinstance(value, dict | list):
            return json.dumps(value, default=str)
        if isinstance(value, str) and "\ud800" in value:
            return value.encode("utf-8", "surrogatepass")
        return float(value) if isinstance(value, int) and abs(value) >= 2**63 else value
