"""What commits cost, as questions, as a command and as pages."""

import sqlite3
from contextlib import closing

import pytest

from agent_history_ingest.store.connection import writing
from datasette_agent_history.base.history import History
from datasette_agent_history.commits.file_history import file_history
from datasette_agent_history.commits.of_demo import link_demo
from support import run

SECRET = "ghp_" + "a1B2c3" * 6


@pytest.fixture
def story(shop, history):
    """Four turns: talk, a cart that is squashed as #7, a tax that stays on a branch, and more talk."""
    session = shop.session("How should a cart work?")
    session.reply("As a list.")
    shop.commit("Start")
    shop.git("checkout", "-q", "-b", "cart")
    shop.go_on(session, f"Write it for @robin <img src=x> with the key {SECRET}")
    shop.write(session, "cart.py", shop.code("cart", 6))
    shop.put("NOTES", "one\ntwo\n")
    shop.commit("Draft the cart")
    shop.git("checkout", "-q", "main")
    shop.git("merge", "-q", "--squash", "cart")
    squash = shop.commit("Add the <b>cart</b> (#7)")
    shop.git("checkout", "-q", "-b", "tax")
    shop.go_on(session, "Now write the tax and the fee too")
    session.write("tax.py", shop.code("tax", 8))
    shop.write(session, "fee.py", shop.code("fee", 2))
    fee = shop.commit("Add the fee")
    shop.put("tax.py", shop.code("tax", 8))
    tax = shop.commit("Add the tax")
    shop.go_on(session, "Open a pull request")
    session.pull_request(8, "acme/shop")
    shop.sync()
    return session, squash, tax, fee, history.column("select usd from turns order by seq")


def test_no_dollar_is_counted_twice(story, history, tmp_path):
    _, squash, tax, fee, (talk, cart, both, rest) = story

    by_commit = {row["sha"]: row["usd"] for row in history.ask("cost_by_commit")}
    by_request = {
        (row["pull_request"], row["commits"]): row["usd"] for row in history.ask("cost_by_pull_request")
    }

    assert by_commit == pytest.approx(
        {squash: talk + cart, tax: both * 0.75, fee: both * 0.25, None: rest}, abs=1e-7
    )
    assert by_request == pytest.approx({(7, 1): talk + cart, (8, 2): both, (None, 0): rest}, abs=1e-7)
    assert [list(row.values()) for row in history.ask("agent_share")] == [
        ["2026-03-02", "claude-sonnet-4-5-20250929", 0.75, 6, 8, 2]
    ]
    assert history.run("push", tmp_path / "target", "--level", "dialogue").exit_code == 0
    pushed = history.json("ask", "cost_by_pull_request", "--from", tmp_path / "target")["results"]
    assert pushed == [pytest.approx(row) for row in history.ask("cost_by_pull_request")]


def test_a_squash_is_paid_for_by_every_turn_of_its_branch(shop, history):
    shop.commit("Start")
    shop.git("checkout", "-q", "-b", "cart")
    session = shop.written("cart.py", shop.code("cart"))
    shop.go_on(session, "Commit it")
    session.commit("Draft the cart", sha=shop.commit("Draft the cart", hours=0.01)[:7])
    shop.git("checkout", "-q", "-b", "tax")
    shop.go_on(session, "Try a tax")
    shop.write(session, "tax.py", shop.code("tax"))
    tax = shop.commit()
    shop.git("checkout", "-q", "main")
    shop.git("merge", "-q", "--squash", "cart")
    squash = shop.commit("A cart (#7)")
    shop.sync()
    wrote, committed, tried = history.column("select usd from turns order by seq")

    while_kept = {row["sha"]: row["usd"] for row in history.ask("cost_by_commit")}
    shop.git("branch", "-q", "-D", "cart", "tax")
    history.run("link")
    once_deleted = {row["sha"]: row["usd"] for row in history.ask("cost_by_commit")}

    assert while_kept == pytest.approx({squash: wrote + committed, tax: tried}, abs=1e-7)
    assert once_deleted == pytest.approx({squash: wrote + committed, None: tried}, abs=1e-7)


def test_a_range_gives_its_sessions_and_a_redacted_summary(story, shop, history, monkeypatch):
    session, squash, tax, fee, (talk, cart, both, _) = story
    monkeypatch.chdir(shop.folder)

    found = history.json("commit", "main..tax")
    summary = history.run("commit", squash[:8], "--markdown").output

    assert [each["sha"] for each in found["commits"]] == [tax, fee]
    assert [each["lineage_id"] for each in found["sessions"]] == [session.id]
    assert found["usd"] == pytest.approx(both)
    assert history.json("commit", "cart...main")["usd"] == pytest.approx(talk + cart)
    assert "Asked: Now write the tax" in history.run("commit", "HEAD").output
    assert "agents wrote 75% of 8 added lines" in summary and "> Write it for" in summary
    assert not any(each in summary for each in (SECRET, "<img", "@robin"))
    for rev, reason in {
        "nothing": "No linked commit",
        "tax..tax": "no commit in",
        "--all": "not the name",
    }.items():
        assert reason in run("commit", "--db", history.db, "--", rev).output
    assert "(no session is known) Start" in history.run("commit", "main~").output
    shop.commit("Made since the last sync")
    refused = history.run("commit", "HEAD", "--markdown")
    assert (refused.exit_code, refused.stdout) == (1, "") and "Not linked yet" in refused.stderr
    assert "only local branches" in refused.stderr


async def test_pages_lead_from_a_session_to_a_commit_to_a_file(story, shop, history):
    session, squash, *_ = story
    client, base = (await history.serve()).client, "/-/history/history"

    of_session = await client.get(f"{base}/session/{session.id}")
    of_commit = await client.get(f"{base}/commit/{squash[:7]}")
    of_file = await client.get(f"{base}/file", params={"path": str(shop.folder / "cart.py")})

    assert f"{base}/commit/{squash}" in of_session.text and f"{base}/commit/{squash}" in of_file.text
    assert f"{base}/session/{session.id}" in of_commit.text and f"{base}/file?path=" in of_commit.text
    assert "&lt;b&gt;cart" in of_commit.text and "&lt;img src=x&gt;" in of_file.text
    assert (await client.get(f"{base}/file.json?path=art.py")).json()["results"] == []
    assert (await client.get(f"{base}/commit/HEAD")).status_code == 404


def test_a_files_history_has_every_checkout_and_no_namesake(history):
    for cwd, path in (
        ("/work/shop", "README.md"),
        ("/work/shop/.worktrees/tax", "README.md"),
        ("/work/shop", ".worktrees/fee/README.md"),
        ("/work/shop", "docs/README.md"),
        ("/work/shop/docs", "README.md"),
    ):
        session = history.claude.session(cwd=cwd)
        session.prompt("Describe the shop")
        session.write(path, "A shop\n")
    history.sync()

    def paths(path):
        with History(history.db) as opened:
            found = file_history(opened, path, "", 1)["results"]
        return sorted(each["path"].removeprefix("/work/shop/") for each in found)

    assert paths("/work/shop/README.md") == [
        ".worktrees/fee/README.md",
        ".worktrees/tax/README.md",
        "README.md",
    ]
    assert paths("/work/shop/docs/README.md") == ["docs/README.md", "docs/README.md"]


def test_the_demo_has_a_commit_for_each_that_it_prints(demo, history):
    with closing(sqlite3.connect(demo.db)) as source, writing(history.db, "test") as copy:
        source.backup(copy)
        link_demo(copy)

    printed = demo.column("select distinct sha from git_refs where kind = 'commit' order by 1")
    assert history.column("select substr(sha, 1, 7) from commit_links where rank = 1 order by 1") == printed
    assert sum(row["agent_lines"] for row in history.ask("agent_share")) > 0
    assert sum(row["usd"] or 0 for row in history.ask("cost_by_commit")) == pytest.approx(
        demo.value("select sum(usd) from usage_events")
    )
