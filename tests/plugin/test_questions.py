import csv
import io

import pytest

from datasette_agent_history.questions.registry import built_in


@pytest.fixture(scope="module")
def names():
    return list(built_in())


async def test_every_question_answers_with_no_parameters_in_every_format(demo, names):
    client = (await demo.serve()).client
    assert len(names) == 42 + 31
    for name in names:
        page, data, sheet = [
            await client.get(f"/history/{name}{end}") for end in ("", ".json?_shape=array", ".csv")
        ]
        assert (page.status_code, data.status_code, sheet.status_code) == (200, 200, 200), name
        assert (
            len(data.json()) == len(demo.ask(name)) == len(list(csv.reader(io.StringIO(sheet.text)))) - 1
        ), name


def test_every_question_has_something_to_say_of_the_demo_in_the_types_it_declares(demo):
    kinds = {"text": str, "integer": int, "number": (int, float)}
    for name, question in built_in().items():
        rows = demo.ask(name)
        # These need commits, and a plan in the config file.
        assert rows or question.kind != "question" or name in ("agent_share", "plan_value"), name
        for row in rows if question.kind == "question" else []:
            assert list(row) == list(question.columns), name
            assert all(v is None or isinstance(v, kinds[question.columns[k]]) for k, v in row.items()), (
                name,
                row,
            )
        if any("usd" in column for column in question.columns):
            assert {"unpriced_share", "pricing_version"} <= set(question.columns), name


@pytest.mark.parametrize("ending", ["", ".json", ".csv"])
@pytest.mark.parametrize(
    "query", ["since=soon", "tz=Mars/Olympus", "until=2026-02-30", "colour=red", "by=mood"]
)
async def test_a_bad_parameter_is_named_in_a_400(demo, ending, query):
    response = await (await demo.serve()).client.get(f"/history/cost_by_day{ending}?{query}")
    assert response.status_code == 400
    assert query.partition("=")[0] in response.text


async def test_the_page_rounds_what_the_json_gives_raw_and_a_csv_holds_no_formula(history):
    thread = history.claude.session(cwd="/work/=cmd()")
    thread.prompt("Go")
    thread.reply("Done", input=123_456)
    history.sync()
    client = (await history.serve()).client

    assert ">123K<" in (await client.get("/history/cost_by_project")).text
    assert (await client.get("/history/cost_by_project.json?_shape=array")).json()[0][
        "input_tokens"
    ] == 123_456
    assert ",'=cmd()," in (await client.get("/history/cost_by_project.csv")).text
    assert ",'=cmd()," in history.run("ask", "cost_by_project", "--csv").stdout


@pytest.fixture
def own_questions(tmp_path, monkeypatch):
    (tmp_path / "config.yaml").write_text("questions: mine")
    monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(tmp_path / "config.yaml"))
    (tmp_path / "mine").mkdir()
    return tmp_path / "mine"


async def test_a_file_of_one_s_own_is_a_question_everywhere(demo, own_questions):
    text = "-- title: Busy threads\n-- param: least (integer, default 1) Prompts.\n"
    text += "select count(*) as n from chosen where prompts >= :least;\n"
    (own_questions / "busy.sql").write_text(text.replace("\n", "\r\n"), "utf-8-sig")
    expected = [{"n": demo.value("select count(*) from threads where prompts >= 3 and runtime = 'codex'")}]
    client = (await demo.serve()).client

    assert demo.json("ask", "busy", "-p", "least", "3", "--runtime", "codex")["results"] == expected
    assert (await client.get("/history/busy.json?least=3&runtime=codex&_shape=array")).json() == expected
    graph = await client.post(
        "/graphql/history", json={"query": '{ busy(least: 3, runtime: "codex") { n } }'}
    )
    assert graph.json() == {"data": {"busy": expected}}


def test_a_question_may_not_hide_a_table(demo, own_questions):
    (own_questions / "threads.sql").write_text("select 1")
    result = demo.run("ask")
    assert result.exit_code == 2
    assert "would hide the table" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_a_question_in_another_encoding_says_how_to_save_it(demo, own_questions, encoding):
    (own_questions / "wide.sql").write_text("select 1", encoding)

    result = demo.run("ask", "wide")

    assert result.exit_code == 2
    assert "wide.sql" in result.output and "Save it as UTF-8." in result.output
