"""One repository is one project, in whatever order its sessions are read."""

import pytest

PROJECTS = "select cwd, project from threads order by cwd"
DEEP = ("cmd/acme/shop/cart.go", "cmd/acme/shop/price.go")


def work_in(history, cwd, branch="main", edits=(), pull_request=None):
    session = history.claude.session(cwd=cwd, branch=branch)
    session.prompt(f"Work in {cwd}")
    for path in edits:
        session.edit(f"{cwd}/{path}", "a", "b")
    if pull_request:
        session.pull_request(7, repo=pull_request)
    session.reply("Done.")


@pytest.mark.parametrize("remote_first", [True, False])
@pytest.mark.parametrize(
    ("cwd", "edits", "project"),
    [
        ("/home/pat/shop/web/src", (), "acme/shop"),
        ("/Users/kim/code/Shop", (), "acme/shop"),
        ("/home/pat/.codex/worktrees/1a2b/shop", (), "acme/shop"),
        ("/home/pat/.cursor/worktrees/shop/xqz", (), "acme/shop"),
        ("/home/pat/fix-totals", DEEP, "acme/shop"),
        ("/home/pat/fix-totals", DEEP[:1], "fix-totals"),
        ("/home/pat/blog", ("src/ui/parts/button.tsx", "src/ui/parts/card.tsx"), "blog"),
        ("/home/pat/shop-admin", (), "shop-admin"),
    ],
)
def test_a_folder_without_a_remote_joins_its_repository(history, remote_first, cwd, edits, project):
    steps = [
        lambda: work_in(history, "/home/pat/shop", edits=(*DEEP, *edits), pull_request="acme/shop"),
        lambda: work_in(history, cwd, edits=edits),
    ]
    for step in steps if remote_first else reversed(steps):
        step()
        history.sync()

    assert dict(history.rows(PROJECTS)) == {"/home/pat/shop": "acme/shop", cwd: project}
    assert set(history.column("select project from sessions")) == {"acme/shop", project}


def test_a_folder_of_many_checkouts_swallows_none(history):
    work_in(history, "/home/pat")
    work_in(history, "/home/pat/code", branch="")
    work_in(history, "/home/pat/code/blog")
    work_in(history, "/home/pat/code/blog/drafts")
    history.sync()

    assert [project for _, project in history.rows(PROJECTS)] == ["pat", "code", "blog", "blog"]


def test_a_remote_of_dots_names_nothing(history):
    session = history.codex.session(cwd="/work/shop")
    session.lines[0]["payload"]["git"] = {"repository_url": "https://github.com/..git"}
    session.prompt("Hello")
    history.sync()

    assert history.rows("select repo, project from threads") == [(None, "shop")]


def test_the_config_file_renames_and_joins_and_can_take_that_back(history):
    for cwd in ("/work/blog", "/work/old/store/web", "/work/shop"):
        work_in(history, cwd)
    history.sync()
    listed = "select project, count(*) from sessions group by 1"
    before = history.rows(listed)

    (config := history.folder / "config.yaml").write_text("projects: {Shop: [shop, /work/old/*]}")
    history.sync(config=config)
    assert history.rows(listed) == [("Shop", 2), ("blog", 1)]
    history.sync()
    assert history.rows(listed) == before
