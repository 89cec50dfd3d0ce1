"""Search, recent and show, start-up included: alone, and while a writer holds the lock."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from agent_history_ingest.machine.locking import write_lock

from ..bench import Bench
from ..measurements import Timing

QUESTION = "how did we handle socket timeouts when closing the connection"


def measure(bench: Bench) -> Iterator[Timing]:
    yield from alone(bench)
    with write_lock(bench.db, "benchmark"), closing(sqlite3.connect(bench.db)) as writer:
        writer.execute("begin exclusive")
        for each in alone(bench):
            yield each._replace(name=f"{each.name}, under the write lock")


def alone(bench: Bench) -> Iterator[Timing]:
    ((longest,),) = bench.rows("select thread_id from items group by 1 order by count(*) desc limit 1")
    word = commonest_word(bench)
    commands = [
        ("An ordinary search", ["search", "parser error"], 0.05),
        (f"A search for the commonest word, `{word}`", ["search", word], 0.1),
        ("A ten-word question", ["search", QUESTION], 0.06),
        ("`recent`", ["recent"], 0.05),
        ("`show` of the longest thread", ["show", longest], 0.05),
    ]
    for name, arguments, bound in commands:
        yield Timing(name, bench.median_seconds(*arguments), bound)


def commonest_word(bench: Bench) -> str:
    with closing(sqlite3.connect(bench.db)) as db:
        db.execute("create virtual table temp.words using fts5vocab(main, items_fts, row)")
        return str(db.execute("select term from words order by doc desc limit 1").fetchone()[0])
