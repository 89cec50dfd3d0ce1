"""Which of the history's projects a repository is."""

import sqlite3
from collections import Counter
from pathlib import Path

from agent_history_ingest.model.repositories import folder_name

from .checkouts import top_of
from .repository import Repository

_PLACES = "select cwd, repo, project, count(*) from threads where project is not null group by 1, 2, 3"


def projects_of(db: sqlite3.Connection, repository: Repository) -> list[str]:
    """Those of the sessions with its remote or in its checkouts, busiest first. Failing that, one of its name."""
    name, checkouts = (repository.name or "").casefold(), {str(Path(each)) for each in repository.checkouts}
    own_name = folder_name(name) or Path(repository.folder).name.removesuffix(".git").casefold()
    found: Counter[str] = Counter()
    namesakes: Counter[str] = Counter()
    for cwd, repo, project, count in db.execute(_PLACES).fetchall():
        if (repo or project).casefold() == name or (cwd and top_of(cwd) in checkouts):
            found[project] += count
        elif not (repo and name) and folder_name(project).casefold() == own_name:
            namesakes[project] += count
    return [project for project, _ in (found or namesakes).most_common()]
