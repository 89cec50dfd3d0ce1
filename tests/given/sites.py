"""One static site, for every test that only reads one."""

import pytest

from datasette_agent_history.sharing.site import indexing
from hostile import write_hostile_session
from invented import github_token, password
from support import History


@pytest.fixture(scope="session")
def with_site(session_home, tmp_path_factory):
    """A history whose `site` was published at `full`, with its index in two parts."""
    history = History(tmp_path_factory.mktemp("static"))
    session = history.claude.session(cwd="/work/shop")
    session.prompt(f"Why does the cart test fail? Use {github_token()}")
    session.run("env", f"DB_PASSWORD={password()}")
    session.run("make log", "A line of the log\n" * 3000 + "The last line of the log")
    for number in range(14):
        session.write(f"/work/shop/part_{number}.py", "one\n")
    child = session.subagent("Look through the coupons")
    child.reply(f"The coupon had expired, and {password()} is in the settings.")
    child.finish()
    for number in range(12):
        session.prompt(f"Go on with step {number}")
        session.reply("Many ordinary words. " * 350)
    session.reply("The rounding of the marmalade was wrong.")
    other = history.codex.session(cwd="/work/blog", branch="too long to filter by " * 50)
    other.prompt("Add it up")
    other.reply("Two.")
    write_hostile_session(history)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(indexing, "_BYTES_IN_A_PART", 50_000)
        history.json("publish", history.folder / "out", "--site", "--level", "full")
    history.site = history.folder / "out" / "site"
    return history
