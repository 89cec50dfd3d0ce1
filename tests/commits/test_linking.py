"""When repositories are read, what may be wrong with them, and what becomes of links."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from support import History, run


@pytest.fixture
def cart(shop):
    """A session, and its commit."""
    return shop.written("cart.py", shop.code("cart")), shop.commit("Add the cart")


def test_an_idle_sync_runs_no_git_and_a_late_transcript_is_linked(shop, cart, history, monkeypatch):
    shop.wait(2)
    shop.put("tax.py", shop.code("tax"))
    sha = shop.commit()
    shop.sync()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert shop.sync()["warnings"] == []
    assert shop.links(sha) == []
    shop.wait(-2)
    late = shop.written("tax.py", shop.code("tax"))

    shop.sync()

    assert shop.links(sha) == [(late.id, "lines", 4)]


def test_a_setting_turns_it_off(shop, cart, history, monkeypatch, tmp_path):
    (tmp_path / "config.yaml").write_text("link: false")
    monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(tmp_path / "config.yaml"))

    shop.sync()

    assert shop.links(cart[1]) == []
    assert history.json("link")["repositories"][0]["commits_linked"] == 1


def test_without_git_a_sync_warns_and_link_fails(shop, cart, history, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        (warning,) = shop.sync()["warnings"]
        assert "Cannot run git" in warning and "run `agent-history link`" in warning
        assert shop.sync()["warnings"] == []
        refused = history.run("link", shop.folder)
    assert refused.exit_code == 1 and "Cannot run git" in refused.output

    history.run("link")

    assert len(shop.links(cart[1])) == 1


def test_folders_that_cannot_be_linked_say_why(shop, history, tmp_path):
    shop.written("cart.py", shop.code("cart"))
    shop.sync()
    assert "no commits yet" in history.run("link", shop.folder).output
    assert "There is no folder" in history.run("link", tmp_path / "nowhere").output
    assert "not in a git repository" in history.run("link", tmp_path / "claude").output
    older, cut = shop.commit(), shop.commit()
    shop.git("clone", "-q", "--depth=1", shop.folder.as_uri(), tmp_path / "shallow")

    said = history.run("link", tmp_path / "shallow", "--any-project").output

    assert "shallow clone" in said and f"Skipped {cut[:9]}" in said
    assert shop.links(older) == shop.links(cut) == []


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_folder_whose_name_is_not_text_does_not_fail_a_sync(shop, cart, history, tmp_path):
    shop.folder.symlink_to(shop.folder.rename(tmp_path / "caf\udce9"))

    (warning,) = shop.sync()["warnings"]

    assert "caf\\udce9" in warning and "not valid UTF-8" in warning


def test_a_clone_is_followed_from_when_it_was_empty_and_after_a_forget(shop, history):
    shop.write(writer := shop.session("Write the cart", cwd="/gone/shop"), "cart.py", shop.code("cart"))
    other = shop.session("Something private", cwd="/gone/shop")
    shop.sync()
    assert "no commits yet" in history.run("link", shop.folder).output
    first = shop.commit()
    shop.sync()
    assert history.run("forget", other.id, "--yes").exit_code == 0
    shop.write(writer, "tax.py", shop.code("tax"))
    second = shop.commit()

    shop.sync()

    assert shop.links(first) == shop.links(second) == [(writer.id, "lines", 4)]


def test_binary_and_huge_files_are_skipped_by_name_and_odd_paths_are_read(shop, history):
    odd = 'a b/é "q" [*].py'
    session = shop.written(odd, shop.code("cart"))
    shop.put("logo\x1b.png", "\0\1")
    shop.put("huge.txt", "line\n" * 250_000)
    sha = shop.commit()
    shop.sync()

    said = history.run("link", shop.folder).output

    assert "Skipped huge.txt" in said and "Skipped logo\\x1b.png" in said
    assert shop.links(sha) == [(session.id, "lines", 4)]
    assert history.json("blame", shop.folder / odd)["results"][0]["sha"] == sha


def test_a_partial_clone_loses_one_file_and_downloads_nothing(shop, history, tmp_path):
    shop.put("tax.py", shop.code("tax"))
    session, sha = shop.written("cart.py", shop.code("cart")), shop.commit()
    shop.git("config", "uploadpack.allowFilter", "true")
    clone = tmp_path / "partial"
    shop.git("clone", "-q", "--filter=blob:none", "--no-checkout", shop.folder.as_uri(), clone)
    shop.git("-C", clone, "hash-object", "-w", shop.folder / "cart.py")
    before = {path: path.stat().st_mtime_ns for path in clone.rglob("*")}
    history.sync()

    (done,) = history.json("link", clone, "--any-project")["repositories"]

    assert done["skipped"] == {"tax.py": "missing from the repository"}
    assert shop.links(sha) == [(session.id, "lines", 4)]
    assert {path: path.stat().st_mtime_ns for path in clone.rglob("*")} == before


def test_a_repositorys_config_runs_nothing(shop, cart, history, tmp_path, monkeypatch):
    mark = tmp_path / "ran"
    shop.put(".gitattributes", "* diff=own filter=own\n")
    shop.put("cart.py", shop.code("cart", 5))
    for key in (
        "diff.external",
        "diff.own.textconv",
        "diff.own.command",
        "filter.own.clean",
        "core.fsmonitor",
    ):
        shop.git("config", key, f"touch '{mark}'; true")
    monkeypatch.chdir(shop.folder)

    shop.sync()

    assert [each["by_agent"] for each in history.json("blame", "cart.py")["results"]] == [True, False]
    assert len(history.json("commit", "HEAD")["sessions"]) == 1
    assert not mark.exists()
    subprocess.run(["git", "blame", "cart.py"], capture_output=True)
    assert mark.exists()


def test_a_repositorys_encoding_does_not_mix_commits_up(shop, cart):
    session, sha = shop.written("tax.py", shop.code("tax")), shop.commit()
    shop.git("config", "i18n.logOutputEncoding", "UTF-16")

    shop.sync()

    assert shop.links(cart[1]) == [(cart[0].id, "lines", 4)]
    assert shop.links(sha) == [(session.id, "lines", 4)]


def test_links_outlast_the_checkout_travel_and_are_forgotten(shop, cart, history, tmp_path):
    session, sha = cart
    shop.sync()
    shutil.rmtree(shop.folder)
    shop.sync()
    other = History(tmp_path / "other")

    assert run("merge", history.db, "--db", other.db).exit_code == 0
    assert other.json("commit", sha[:7])["sessions"][0]["lineage_id"] == session.id
    for level, subject in (("facts", None), ("dialogue", "Add the cart")):
        assert history.run("publish", tmp_path / level, "--level", level).exit_code == 0
        with closing(sqlite3.connect(tmp_path / level / "history.db")) as copy:
            sql = "select subject, git_folder, rank from commits join commit_links using (sha)"
            assert copy.execute(sql).fetchall() == [(subject, None, 1)]
        said = run("commit", sha, "--db", tmp_path / level / "history.db").output
        assert "from 1 session" in said and "no session is known" not in said
    assert history.run("forget", session.id, "--yes").exit_code == 0
    assert history.rows("select sha from commits union all select sha from commit_links") == []
    assert history.rows("select folder from checkouts") == []
