"""Half-remembered, model-labelled queries over the public recordings."""

from pathlib import Path

from datasette_agent_history.base.history import History as Opened
from datasette_agent_history.search.searching import search
from support import SHARED, needs_shared

LINES = Path(__file__).with_name("queries.tsv").read_text("utf-8").splitlines()
QUERIES = [line.split("\t") for line in LINES if not line.startswith("#")]


@needs_shared
def test_most_queries_find_their_session_in_the_top_three(history):
    history.sync({"claude": SHARED / "public/claude"})
    with Opened(history.db) as opened:
        found = {query: [each["id"][:8] for each in search(opened, query)["ranked"]] for _, query in QUERIES}

    missed = {query: found[query] for wanted, query in QUERIES if wanted not in found[query][:3]}
    first = sum(found[query][:1] == [wanted] for wanted, query in QUERIES)
    print(
        f"Of {len(QUERIES)}: {len(QUERIES) - len(missed)} in the top three, {first} first. Missed: {missed}"
    )
    assert len(QUERIES) >= 30
    assert len(missed) <= 0.1 * len(QUERIES)
