"""CSV and Markdown, in which a transcript's text must stay text."""

import csv
import io
import random
import re

import pytest
from markdown_it import MarkdownIt

from datasette_agent_history.base.markdown import inert
from datasette_agent_history.base.spreadsheet import as_csv

HOSTILE = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "[a](javascript:alert(1))",
    "[a](<JaVa&#115;cript:alert(1)>)",
    "<javascript:alert(1)>",
    "![a](https://corp.example/a.png)",
    "[b]: data:text/html,x\n\n[b]",
]


def live_parts(text):
    """What a renderer that trusts its input would run or load."""
    found = []
    for rules in ([], ["table"]):
        parser = MarkdownIt("commonmark").enable(rules)
        parser.validateLink = lambda _: True
        found += re.findall(r'(?i)<script|<img|href="(?:javascript|data):', parser.render(text))
    return found


def cells(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_a_carriage_return_starts_no_row():
    assert cells(as_csv(["a", "b"], [["x\r=1+1", -2], [" \uff1d1", None]])) == [
        ["a", "b"],
        ["x\r=1+1", "-2"],
        ["' \uff1d1", ""],
    ]


async def test_no_served_csv_has_a_formula(history, said):
    said('=HYPERLINK("a","b")').run("make\r=1+1", "ok")
    history.sync()
    client = (await history.serve()).client

    for path in ("/items.csv", "/items.csv?_stream=on&_dl=1", ".csv?sql=select+text+from+items"):
        rows = cells((await client.get(f"/history{path}", follow_redirects=True)).text)
        assert any('\'=HYPERLINK("a","b")' in row for row in rows), path
    numbers = await client.get("/history.csv?sql=select+-1.5+as+a,'-1%2B1'+as+b", follow_redirects=True)
    assert cells(numbers.text) == [["a", "b"], ["-1.5", "'-1+1"]]
    rows = cells((await client.get("/history/tool_calls.csv")).text)
    assert {len(row) for row in rows} == {len(rows[0])}


@pytest.mark.parametrize("text", HOSTILE)
def test_no_command_writes_live_markdown(history, said, text):
    assert live_parts(text)
    session = said(text, f"\t{text}")
    session.run(f"echo {text}", f"Error: {text}", exit_code=1)
    session.reply(text)
    history.sync()
    history.json("playbook", "add", text)

    for command in (
        ["export", session.id, "--depth", "full"],
        ["playbook", "reflect", session.id],
        ["playbook", "export"],
    ):
        result = history.run(*command)
        assert result.exit_code == 0, result.output
        assert live_parts(result.stdout) == [], command


def test_nothing_is_live_in_any_mixture():
    chance = random.Random(1)
    pieces = [
        *HOSTILE,
        *"`\\|[]()!<>\t\r \n\n",
        "```",
        "~~~",
        "\n\n",
        "> ",
        "- ",
        "    ",
        "\n|-|-|\n",
        "<div>",
    ]
    for _ in range(1500):
        text = "".join(chance.choices(pieces, k=chance.randint(2, 12)))
        assert live_parts(inert(text)) == [], text


def test_code_and_ordinary_links_stay():
    text = "Use `<div>` if a < b: [docs](https://corp.example), [a](src/a.py)\n\n```html\n<script>a[0](b:c)\n```\n"

    assert inert(text) == text
    assert inert(f"{text}<b>") == f"{text}&lt;b>"


def test_a_prompt_that_looks_like_a_tag_is_exported_as_typed(history):
    session = history.claude.session()
    session.prompt("Name it\r<commit>-<hash>")
    history.sync()
    assert "```\nName it\n<commit>-<hash>\n```" in history.run("export", session.id).stdout
