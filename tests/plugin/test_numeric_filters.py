import sqlite3
from contextlib import closing

from agent_history_ingest.store.connection import writing
from datasette_agent_history.commits.of_demo import link_demo
from datasette_agent_history.plugin.compat import IS_1_0

ROOMY = {"plugins": {"datasette-graphql": {"time_limit_ms": 60_000, "num_queries_limit": 1000}}}


def cases(history):
    """For each numeric column of each view: fractions around its greatest value, and the values between."""
    for view in history.column("select name from sqlite_master where type = 'view'"):
        for column, kind in history.rows("select name, lower(type) from pragma_table_info(?)", view):
            values = history.column(f"select {column} from {view} where {column} is not null order by 1")
            assert kind or values, f"Nothing shows whether {view}.{column} is a number."
            if kind.startswith(("int", "real")) or (values and isinstance(values[0], int | float)):
                low, high = (round(max(values, default=0) + step, 6) for step in (-0.0015, 0.0015))
                yield view, column, low, high, [value for value in values if low < value < high]


async def ask(datasette, query, **variables):
    response = await datasette.client.post("/graphql/history", json={"query": query, "variables": variables})
    return response.json()


async def test_every_numeric_column_of_every_view_is_compared_as_a_number(demo, history):
    with closing(sqlite3.connect(demo.db)) as source, writing(history.db, "test") as copy:
        source.backup(copy)
        link_demo(copy)
    datasette = await history.serve(**{"config" if IS_1_0 else "metadata": ROOMY})
    wanted = list(cases(history))
    assert {("session_metrics", "failure_rate"), ("turn_commits", "share")} < {case[:2] for case in wanted}

    fields = (
        f"n{n}: {view}(first: 1000, filter: {{{column}: {{gt: {low}, lt: {high}}}}}) {{ nodes {{ {column} }} }}"
        for n, (view, column, low, high, _) in enumerate(wanted)
    )
    found = await ask(datasette, f"{{ {' '.join(fields)} }}")

    assert "errors" not in found
    for n, (view, column, low, high, between) in enumerate(wanted):
        path = f"/history/{view}.json?{column}__gt={low}&{column}__lt={high}&_shape=array&_size=1000"
        rows = (await datasette.client.get(f"{path}&_nofacet=1&_nocount=1")).json()
        assert sorted(row[column] for row in rows) == between, path
        assert sorted(row[column] for row in found["data"][f"n{n}"]["nodes"]) == between, path


async def test_graphql_takes_a_number_however_it_is_given_and_nothing_else(spread):
    datasette = await spread.serve()
    query = "query ($n: %s) { session_metrics(filter: {%s}) { nodes { title } } }"

    for kind, test, value, title in [
        ("Int", "usd: {gt: $n}", 50, "Rebuild the cart"),
        ("Float!", "usd: {gt: $n}", 52.25, "Rebuild the cart"),
        ("[Float]", "usd: {in: $n}", [52.5, 1e-7], "Rebuild the cart"),
        ("Number", "usd: {gt: 50, lt: $n}", 3_000_000_000, "Rebuild the cart"),
        ("IntegerOperations", "usd: $n", {"gt": 50.5}, "Rebuild the cart"),
        ("String", "failure_rate: {gt: $n}", "0.1", "Tidy part 0"),
    ]:
        found = await ask(datasette, query % (kind, test), n=value)
        assert found == {"data": {"session_metrics": {"nodes": [{"title": title}]}}}, kind
    for kind, test, value, said in [
        ("Number", "usd: {gt: $n}", "lots", "'lots' is not a number"),
        ("Boolean", "usd: {gt: $n}", True, "expecting type 'Number'"),
        ("Int", "title: {eq: $n}", 1, "expecting type 'String'"),
        ("Int", "usd: {", 1, "Syntax Error"),
    ]:
        assert said in (await ask(datasette, query % (kind, test), n=value))["errors"][0]["message"]
