import subprocess
import sys

import pytest

from datasette_agent_history.plugin.compat import IS_1_0

SCRIPT = """
import asyncio, sys, {first}
from datasette.app import Datasette

async def main():
    datasette = Datasette([sys.argv[1]])
    await datasette.invoke_startup()
    page = await datasette.client.get("/-/history/history/")
    answer = await datasette.client.post("/graphql/history", json={{"query": "{{ cost_by_month {{ usd }} }}"}})
    print(page.status_code, answer.status_code)

asyncio.run(main())
"""


@pytest.mark.parametrize("first", ["datasette.app", "datasette_agent_history.plugin.compat"])
def test_the_plugin_works_whatever_is_imported_first(demo, first):
    command = [sys.executable, "-c", SCRIPT.format(first=first), demo.db]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "200 200\n"


@pytest.mark.skipif(not IS_1_0, reason="datasette-graphql 2 works with Datasette 0.65")
def test_an_old_datasette_graphql_is_left_out_with_a_message(demo, tmp_path):
    (tmp_path / "datasette_graphql-2.2.dist-info").mkdir()
    (tmp_path / "datasette_graphql-2.2.dist-info/METADATA").write_text(
        "Name: datasette-graphql\nVersion: 2.2\n"
    )
    entry_point = "[datasette]\ngraphql = datasette_graphql\n"
    (tmp_path / "datasette_graphql-2.2.dist-info/entry_points.txt").write_text(entry_point)

    command = [sys.executable, "-c", SCRIPT.format(first="datasette.app"), demo.db]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    assert done.stdout == "200 501\n"
    assert "Datasette 1.0 needs datasette-graphql 3" in done.stderr
