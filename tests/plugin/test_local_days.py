import pytest


@pytest.mark.parametrize(
    ("tz", "day"), [("America/Los_Angeles", "2026-03-07"), ("Asia/Kolkata", "2026-03-08")]
)
async def test_a_response_falls_on_the_same_local_day_on_every_surface(history, tz, day):
    session = history.claude.session(at="2026-03-08T04:00:00Z")
    session.prompt("Count the walruses")
    session.reply("Two")
    history.sync()
    client = (await history.serve()).client
    flags, query = ["--tz", tz, "--since", day, "--until", day], f"tz={tz}&since={day}&until={day}"

    async def page(path):
        return (await client.get(f"{path}{query}")).json()

    assert [row["day"] for row in history.json("ask", "cost_by_day", *flags)["results"]] == [day]
    assert [row["day"] for row in await page("/history/cost_by_day.json?_shape=array&")] == [day]
    assert [row["day"] for row in (await page("/-/history/history/.json?"))["by_day"]] == [day]
    assert len((await page("/-/history/history/sessions.json?"))["results"]) == 1
    assert len(history.json("recent", *flags)["results"]) == 1
    assert len(history.json("search", "walruses", *flags)["results"]) == 1


async def test_every_surface_says_that_3m_is_minutes(history, session):
    history.sync()
    client = (await history.serve()).client
    said = "3m was read as minutes"

    for command in (["recent"], ["search", "cart"], ["errors"], ["ask", "cost_by_day"]):
        assert said in history.run(*command, "--since", "3m").stderr, command
        assert said not in history.run(*command, "--since", "3mo").stderr, command
    assert said in history.run("forget", "--before", "3m", "--dry-run").stderr
    assert said in (await client.get("/-/history/history/sessions?since=3m")).text
