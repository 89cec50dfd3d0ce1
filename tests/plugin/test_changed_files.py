"""A running server answers from the files as they are now."""

import asyncio
import shutil
import sqlite3
from contextlib import closing

import psutil
import pytest

from support import History, serve

TITLES = "select title from sessions"
PAGES = (
    *("/-/history/history/sessions", "/-/history/history/search.json?q=plan", "/history/threads"),
    *("/history/items.csv", f"/history.json?sql={TITLES}", "/graphql/history?query={threads{nodes{title}}}"),
)


def say(history, prompt):
    session = history.claude.session()
    session.prompt(prompt)
    session.reply("Done.")
    history.sync()
    return session


async def visit(datasette):
    """Several times over, so that each of Datasette's threads has read."""
    return await asyncio.gather(*(datasette.client.get(page, follow_redirects=True) for page in PAGES * 2))


async def shown(datasette):
    pages = await visit(datasette)
    assert {page.status_code for page in pages} == {200}
    (words,) = {tuple(word for word in ("zanzibar", "picnic") if word in page.text) for page in pages}
    return words


def delete(history):
    for path in history.folder.glob("history.db*"):
        path.unlink()


@pytest.fixture
def private(history):
    return say(history, "Plan the zanzibar surprise")


@pytest.fixture
async def datasette(history, private, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("create table plants (name)")
    datasette = await serve(history.db, tmp_path / "other.db", crossdb=True)
    assert await shown(datasette) == ("zanzibar",)
    return datasette


@pytest.mark.parametrize("change", ["deleted", "emptied", "damaged"])
async def test_without_its_file_a_history_says_so_and_the_rest_is_served(history, datasette, change):
    delete(history)
    if change != "deleted":
        history.db.write_bytes(b"" if change == "emptied" else b"junk" * 5000)

    for page in await visit(datasette):
        assert page.status_code == 503 and "agent-history sync" in page.text and "zanzibar" not in page.text
    for path in ("/", "/other/plants"):
        assert (await datasette.client.get(path)).status_code == 200


async def test_what_is_forgotten_after_a_rebuild_is_gone(history, private, datasette):
    across = "/_memory.json?sql=select title from history.threads"
    assert "zanzibar" in (await datasette.client.get(across, follow_redirects=True)).text
    delete(history)
    say(history, "Plan the picnic")
    assert await shown(datasette) == ("zanzibar", "picnic")
    history.json("forget", private.id, "--yes")

    assert await shown(datasette) == ("picnic",)
    assert "zanzibar" not in (await datasette.client.get(across, follow_redirects=True)).text


@pytest.mark.parametrize("replace", [shutil.move, shutil.copyfile])
async def test_a_file_that_takes_its_place_is_served(history, datasette, tmp_path, replace):
    say(other := History(tmp_path / "other"), "Plan the picnic")
    replace(other.db, history.db)

    assert await shown(datasette) == ("picnic",)


async def test_a_private_history_in_place_of_a_published_copy_is_guarded(history, private, tmp_path):
    history.json("publish", tmp_path / "site")
    client = (await serve(copy := tmp_path / "site" / "history.db")).client
    assert (await client.get("/history", headers={"host": "example.com"})).status_code == 200
    shutil.move(history.db, copy)

    assert (await client.get("/history", headers={"host": "example.com"})).status_code == 403


async def test_notes_that_are_deleted_or_made_anew_are_followed(history, private, datasette):
    async def tags():
        rows = await datasette.get_database("history").execute("select key from tags")
        return [row[0] for row in rows]

    for key in ("first", "second"):
        history.json("tag", "thread", private.id, key)
        assert await tags() == [key]
        (history.folder / "history-notes.db").unlink()
        assert await tags() == []


async def test_a_server_that_is_left_alone_lets_go_of_the_files(history, datasette):
    """Otherwise their text stays on the disk after `rm`, and a new file would meet the old one's log."""
    async with asyncio.timeout(30):
        while any(file.path.startswith(str(history.db)) for file in psutil.Process().open_files()):
            await asyncio.sleep(0.05)
    history.db.unlink()
    say(history, "Plan the picnic")

    assert await shown(datasette) == ("zanzibar", "picnic")
