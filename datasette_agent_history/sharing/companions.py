"""The files that go with a published database."""

import shlex

import yaml

from ..base import table_metadata
from ..base.omissions import omissions
from ..questions.macros import WITHOUT_PLUGIN
from ..questions.registry import built_in
from ..questions.summaries import canned
from .deployment import WHEEL

_HOLDS = {
    "facts": "numbers, times, models, and the names of tools and projects, but no free text",
    "dialogue": "redacted titles, prompts, replies, commands and paths, but no tool input or output",
    "full": "every text of its sessions, redacted",
}
_MORE_ROWS = "--setting max_returned_rows 20000"


def metadata(name: str, level: str, extent: str) -> str:
    """For a Datasette without the plugin. With it, the plugin's own questions take the place of these."""
    queries = {key: canned(question, WITHOUT_PLUGIN) for key, question in built_in().items()}
    for key, query in queries.items():
        query["description"] = " ".join([query["description"], *omissions(key, level, extent)])
        query["description"] += (
            f" Datasette cuts an answer and its chart at 1,000 rows, unless it runs with {_MORE_ROWS}."
        )
    document = {
        "title": "Agent history",
        "description": f"A copy that holds {_HOLDS[level]}.",
        "databases": {name: {"tables": table_metadata.tables(), "queries": queries}},
    }
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return str(yaml.dump(document, Dumper=dumper, allow_unicode=True, sort_keys=False, width=10_000))


def note(name: str, level: str) -> str:
    database = shlex.quote(name)
    return f"""# A published agent history

This copy holds {_HOLDS[level]}. `report.json` counts what was removed. Redaction finds what it has
rules for, so read the copy before you pass it on.

To browse it, with Python 3.11 or later:

    pip install ./{WHEEL}
    datasette serve -i {database}

In a Datasette without that plugin, with its tables and questions (in UTC, and without tags):

    datasette serve -i {database} -m metadata.yaml {_MORE_ROWS}

Without that setting, such a Datasette shows and charts at most 1,000 rows of an answer.

To run it in a container, here or on any host that builds a Dockerfile:

    docker build -t agent-history .
    docker run --rm -p 127.0.0.1:8001:8001 agent-history

It asks for no password, so whoever can reach it can read all of it.
"""
