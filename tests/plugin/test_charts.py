import html
import re
import shlex

from datasette_agent_history.questions.registry import built_in, questions_in
from support import run, serve


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


async def test_every_question_with_rows_opens_with_a_chart_in_plain_words(demo):
    client, drawn = (await demo.serve()).client, 0
    for question in questions_in(built_in()):
        page = (await client.get(f"/history/{question.name}")).text
        if chart := re.search(r'<section class="panel chart">.*?</section>', page, re.S):
            drawn += 1
            raw = {column for column in question.columns if "_" in column} | {"null", "None", "usd", "nan"}
            assert not raw.intersection(re.findall(r"\w+", words(chart[0]))), question.name
            assert re.search("<rect|<circle", chart[0]), question.name
        else:
            assert not demo.ask(question.name), question.name
    assert drawn > 30


async def test_a_chart_says_where_a_limit_cut_it_short(spread):
    client = (await spread.serve()).client
    assert "of the first 2 rows only. Show more" in words(
        (await client.get("/history/lineages?limit=2")).text
    )
    whole = (await client.get("/history/lineages?limit=20&_page=last")).text
    assert "Show more" not in whole and "This is the first page." in whole and "Sweep the attic" in whole


async def test_a_chart_has_every_row_whatever_datasettes_limit(spread):
    client = (await spread.serve(settings={"max_returned_rows": 2})).client
    assert len((await client.get("/history/cost_by_day.rows.json")).json()) == 6
    assert (await client.get("/history/cost_by_month")).text.count('<a class="mark"') == 4


async def test_a_published_copy_without_titles_tells_its_sessions_apart(spread, tmp_path):
    spread.json("publish", tmp_path / "copy", "--level", "facts")
    page = (await (await serve(tmp_path / "copy" / "history.db")).client.get("/history/lineages")).text
    assert len(set(re.findall(r">(Untitled [\w-]+)</a>", page))) == 4


async def test_the_command_under_a_question_gives_the_same_answer(spread):
    query = "since=2026-03-01&project=shop&branch=checkout&tag=outcome%3Dgood&tz=Asia/Tokyo&models=together"
    client = (await spread.serve()).client
    page = (await client.get(f"/history/cost_by_project?{query}")).text

    command = shlex.split(html.unescape(re.search(r"<code>(agent-history ask .*?)</code>", page)[1]))

    same = (await client.get(f"/history/cost_by_project.csv?{query}")).text.split()
    assert run(*command[1:], "--csv").stdout.split() == same and len(same) == 3


async def test_the_numbers_of_ones_own_sql_are_shown_as_they_are(spread):
    sql = "select 5 as rate, 5 as share, 1234567 as tokens, 0.125 as usd, 90000 as wait_ms"
    page = await (await spread.serve()).client.get("/history", params={"sql": sql}, follow_redirects=True)

    cells = re.findall(r'<td class="col-\w+">(.*?)</td>', page.text)
    assert cells == spread.run("sql", sql).stdout.split()[5:] == ["5", "5", "1234567", "0.125", "90000"]


async def test_a_parent_that_was_never_read_is_named_and_not_linked(history):
    parent = history.claude.session()
    parent.prompt("Look around")
    for brief in ("List the files", "Count the tests"):
        parent.subagent(brief).finish()
    history.save()
    parent.path.unlink()
    history.sync(save=False)
    client = (await history.serve()).client

    for path in ("/threads", "/fork_edges", "?sql=select+parent_thread_id+from+threads"):
        page = (await client.get(f"/history{path}", follow_redirects=True)).text
        assert "(not in this history)" in page and f'session/{parent.id}"' not in page, path
    page = await client.get(f"/-/history/history/session/{parent.id}")
    assert page.status_code == 404 and "These came from it" in page.text and "Count the tests" in page.text


async def test_a_line_does_not_join_two_plans_of_one_day(history):
    for plan, at in (("plus", "01T10"), ("pro", "01T12"), ("pro", "02T12")):
        session = history.codex.session(at=f"2026-12-{at}:00:00Z")
        session.rate_limits(50, 20)
        session.prompt("Go on")
        session.reply("Done")
        for line in session.lines:
            (line["payload"].get("rate_limits") or {})["plan_type"] = plan
    history.sync()
    page = (await (await history.serve()).client.get("/history/rate_limits?tz=UTC")).text
    assert sorted(len(line.split()) for line in re.findall(r'points="(.*?)"', page)) == [1, 2]


async def test_an_answer_leads_with_its_cost_and_says_what_is_missing(spread):
    client = (await spread.serve()).client
    by_month = words((await client.get("/history/cost_by_month")).text)
    assert "Counted from Cost Responses" in by_month and "leaves out models without a price" in by_month
    assert "without a price" not in words(
        (await client.get("/history/cost_by_month?project=shop")).text.split("<footer")[0]
    )
    unpriced = words((await client.get("/history/cost_by_day?model=house-model")).text)
    assert "There is no chart, since no row has a figure for “Cost”." in unpriced
