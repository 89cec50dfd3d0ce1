"""`link` and `blame` beside git's own commands, on a repository made from the busiest project's edits."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from ..bench import COMMAND, Bench
from ..measurements import Measurement, Share, Timing
from ..processes import BenchmarkError, Run, run
from ..synthetic.repository import write_repository

_BUSIEST = "select project from file_touches join threads using (thread_id) group by 1 order by count(*) desc"
_EDITS = """
    select turn_id, max(items.ts) over (partition by turn_id), substr(file_touches.path, length(cwd) + 2), diff
    from threads join items using (thread_id) join file_touches using (item_id) join item_blobs using (item_id)
    where project = ? and access = 'write' and status = 'ok' and diff is not null order by 2, 1, items.seq
"""


def measure(bench: Bench) -> Iterator[Measurement]:
    """In a copy of the database."""
    project = bench.rows(_BUSIEST)[0][0]
    folder, edits = bench.folder / project.rpartition("/")[2], bench.rows(_EDITS, project)
    write_repository(folder, edits, bench.environment)
    db = bench.folder / "linked" / bench.db.name
    shutil.copytree(bench.db.parent, db.parent)
    (off := db.with_name("off.yaml")).write_text("link: false")

    def ours(*words: str | Path) -> Run:
        return run([*COMMAND, *words, "--db", db], bench.environment)

    def git(*words: str) -> float:
        return run(["git", "-C", folder, *words], bench.environment).seconds

    links, logs = [], []
    for _ in range(bench.runs):
        with closing(sqlite3.connect(db)) as connection:
            connection.executescript("delete from commit_links; delete from commits; delete from checkouts")
        links.append(ours("link", folder, "--json"))
        logs.append(git("log", "-p"))
    (done,) = json.loads(links[0].stdout)["repositories"]
    if done["commits_linked"] < 0.9 * len({edit[0] for edit in edits}):
        raise BenchmarkError(f"Only {done['commits_linked']} of {done['commits_read']} commits were linked.")
    first = median(each.seconds for each in links)
    yield Timing(f"First `link` of {done['commits_read']:,} commits", first)
    yield Share("The same, of the time of `git log -p`", 100 * first / median(logs), 300)

    ours("sync", *bench.sources)
    extra = [
        ours("sync", *bench.sources).seconds - ours("sync", *bench.sources, "--config", off).seconds
        for _ in range(5 * bench.runs)
    ]
    yield Timing("What linking adds to a sync with nothing changed", max(median(extra), 0), 0.002)

    paths = [edit[2] for edit in edits]
    path = max(sorted(set(paths)), key=paths.count)
    if not any(
        each["by_agent"] for each in json.loads(ours("blame", folder / path, "--json").stdout)["results"]
    ):
        raise BenchmarkError(f"`blame` found no agent's line in {path}.")
    beyond = [ours("blame", folder / path).seconds - git("blame", path) for _ in range(bench.runs)]
    yield Timing("`blame` of the most edited file, beyond `git blame`", median(beyond), 0.1)
    shutil.rmtree(db.parent)
