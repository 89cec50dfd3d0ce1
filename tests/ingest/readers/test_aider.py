import json
import re
import subprocess
from html import unescape
from urllib.parse import quote

import duckdb
import pytest

import reader_checks as checks
from ingest.readers.test_cline import write_task
from reader_checks import MARKER, said_in
from support import run

# `¶` stands for the two spaces that end Aider's own lines.
CHAT = f"""
# aider chat started at 2026-03-01 09:00:00

> /usr/bin/aider --api-key {MARKER}¶
> Aider v0.86.2¶
> Main model: claude-sonnet-4-5 with architect edit format¶
> Editor model: claude-haiku-4-5 with editor-diff edit format¶

#### Mend the till¶
#### and the door¶

#### A heading of the model's
> and its quotation

> Tokens: 8.3k sent, 2.0k cache write, 6.0k cache hit, 598 received.
Cost: $0.03 message, $0.03 session.¶

till.py
```python
<<<<<<< SEARCH
old
=======
new
newer
>>>>>>> REPLACE
```

> Tokens: 11k sent, 74 received.¶
> Applied edit to till.py¶
> Commit af2f7cf fix: The till¶

#### !make¶

#### /exit¶
""".replace("¶", "  ")


def write_project(folder):
    folder.mkdir(parents=True)
    (folder / ".aider.chat.history.md").write_text(CHAT)
    (folder / ".aider.input.history").write_text("\n# 2026-03-01 09:05:00.5\n+Mend the till\n+and the door\n")
    return folder


@pytest.fixture
def project(history):
    history.sync({"aider": (folder := write_project(history.folder / "moonlighting" / "shop"))})
    return folder


def test_a_run_has_its_words_estimates_files_and_commits_but_not_its_command_line(history, project):
    assert said_in(history)[:2] == [
        ("prompt", None, "Mend the till\nand the door"),
        ("message", None, "#### A heading of the model's\n> and its quotation"),
    ]
    assert said_in(history)[-1] == ("prompt", "shell", "! make")
    assert history.rows("select thread_id, started_at from turns") == [
        (f"{project}@2026-03-01T09:00:00", "2026-03-01T09:05:00.500Z")
    ]
    assert history.rows(
        "select model, basis, input_tokens, cached_input_tokens, output_tokens from usage_events order by turn_position"
    ) == [
        ("claude-sonnet-4-5", "estimate", 8300, 6000, 598),
        ("claude-haiku-4-5", "estimate", 11_000, None, 74),
    ]
    assert history.rows("select path, lines_added from file_touches") == [(str(project / "till.py"), 2)]
    assert history.column("select sha from git_refs") == ["af2f7cf"]
    checks.assert_marker_is_nowhere(history)


def test_what_aider_says_after_a_command_is_not_taken_for_its_output(history, project):
    told = (
        "Add 0.1k tokens of command output to the chat? (Y)es/(N)o [Yes]: y",
        "Added 2 lines of output to the chat.",
    )
    with (project / ".aider.chat.history.md").open("a") as file:
        file.write(f"\n#### /run make  \n> {told[0]}  \n> {told[1]}  \n")
    history.sync({"aider": project})

    assert said_in(history)[-2:] == [("prompt", "shell", "! make"), ("context", None, "\n".join(told))]


def test_deeper_projects_are_looked_for_only_where_aider_has_run(history, home):
    for name in ("top", "code/work/deep", "code/node_modules/other"):
        write_project(home / name)

    def projects():
        history.run("sync")
        return history.column("select project from threads order by 1")

    assert projects() == ["top"]
    (home / ".aider").mkdir()
    assert projects() == ["deep", "top"]


def test_the_folder_in_a_threads_id_is_neither_published_nor_pushed(history, project):
    history.json("tag", "thread", f"{project}@2026", "keep")
    out, target = history.folder / "public", history.folder / "team.duckdb"
    history.json("publish", out, "--level", "facts", "--tag", "keep")
    history.json("push", target)

    assert not [path for path in out.rglob("*.db") if b"moonlighting" in path.read_bytes()]
    (session,) = json.loads(run("recent", "--json", "--db", out / "history.db").stdout)["results"]
    assert re.fullmatch(r"[0-9a-f]{12}@2026-03-01T09:00:00", session["id"])
    assert (session["input_tokens"], list(session["tags"])) == (19_300, ["keep"])
    with duckdb.connect(str(target), read_only=True) as db:
        tables = [name for (name,) in db.execute("select table_name from duckdb_tables()").fetchall()]
        assert "moonlighting" not in repr([db.execute(f"from pushed.{name}").fetchall() for name in tables])
        assert db.execute("select thread_id, input_tokens from threads").fetchall() == [
            (session["id"], 19_300)
        ]


def test_nor_is_it_exported(history, project):
    document = history.json("export", f"{project}@2026")

    assert re.fullmatch(r"[0-9a-f]{12}@2026-03-01T09:00:00", document["record"]["id"])
    assert "shop@" not in json.dumps(document)


async def test_a_brief_hides_the_folder_in_an_id_that_still_names_the_session(history, project):
    brief = history.json("brief", f"{project}@2026")
    client = (await history.serve()).client
    page = await client.get(f"/-/history/history/brief/{quote(brief['id'], safe='')}")
    (back,) = re.findall(r'href="([^"]+)">← The session', page.text)

    assert re.fullmatch(r"[0-9a-f]{12}@2026-03-01T09:00:00", brief["id"])
    assert f"Session `{brief['id']}`" in brief["markdown"]
    assert "shop@" not in json.dumps(brief) + page.text
    assert history.json("show", brief["id"])["record"]["id"] == f"{project}@2026-03-01T09:00:00"
    assert "Mend the till" in (await client.get(back, follow_redirects=True)).text
    assert history.run("show", "0123456789ab@2026-03-01T09:00:00").exit_code == 1


async def test_a_sessions_figures_are_said_to_be_estimates(history, project):
    client = (await history.serve()).client
    pages = [f"session/{quote(f'{project}@2026', safe='')}", "sessions"]

    for command in ("show", "export"):
        assert "estimated by Aider" in " ".join(history.run(command, f"{project}@2026").stdout.split())
    for page in pages:
        assert (
            "estimated by Aider"
            in (await client.get(f"/-/history/history/{page}", follow_redirects=True)).text
        )


def test_the_only_run_is_not_listed_by_the_start_of_its_folder(history, project):
    assert f"{project}@2026-03-01T09:00:00" in history.run("recent").stdout


def test_a_deleted_history_is_marked_gone_and_cannot_be_restored(history, home):
    project = write_project(home / "shop")
    history.json("sync")
    (project / ".aider.chat.history.md").unlink()
    history.json("sync")

    assert history.column("select source_gone from threads") == [1]
    refusal = run("restore", f"{project}@2026", "--db", history.db).output
    assert "of Aider it keeps what was said, not the files" in refusal


@pytest.mark.parametrize(
    ("edit", "lines_added"),
    [
        ("till.py\n```\n<<<<<<< SEARCH\n=======\n{}>>>>>>> REPLACE\n```", 3),
        ("```diff\n--- till.py\n+++ till.py\n@@ ... @@\n+{}```", 3),
        ("**till.py**\n```python\n{}```", None),
    ],
)
def test_blame_traces_lines_to_the_reply_that_wrote_them(history, edit, lines_added):
    lines = [f"drawer_{n} = open_drawer({n})\n" for n in range(3)]
    (project := history.folder / "shop").mkdir()
    subprocess.run(["git", "init", "-q", project], check=True)
    (project / "till.py").write_text("".join(lines))
    reply = edit.format(("+" if "diff" in edit else "").join(lines))
    (project / ".aider.chat.history.md").write_text(
        f"# aider chat started at 2026-03-01 09:00:00\n\n#### Mend it  \n\n{reply}\n\n> Applied edit to till.py  \n"
    )
    history.sync({"aider": project})

    (found,) = history.json("blame", project / "till.py")["results"]
    assert (found["last_line"], found["thread_id"]) == (3, f"{project}@2026-03-01T09:00:00")
    assert history.rows("select lines_added from file_touches") == [(lines_added,)]


async def test_the_reply_that_changed_a_file_is_among_a_sessions_edits(history, project):
    address = f"/-/history/history/session/{quote(f'{project}@2026', safe='')}?only=edits"
    page = (await (await history.serve()).client.get(address, follow_redirects=True)).text

    assert "newer" in page
    assert "its quotation" not in page


async def test_totals_name_the_agents_that_leave_tokens_out(history, project):
    write_task(history.folder / "cline")
    history.claude.session().prompt("Go")
    history.save()
    history.sync({"cline": history.folder / "cline", "claude": history.folder / "claude"})
    client = (await history.serve()).client
    words = "Aider's exact tokens and Cline's full token counts not recorded"

    async def overview(runtime):
        page = await client.get(f"/-/history/history/?period=all&runtime={runtime}", follow_redirects=True)
        return unescape(page.text)

    assert words in history.run("status").stdout
    assert "Cline's full token counts were not recorded" in history.run("report", "--period", "all").stdout
    assert f'{words}">+' in await overview("")
    assert "Cline's full token" in (page := await overview("cline")) and "Aider's exact" not in page
    assert "Too low:" not in await overview("claude")
    assert words in unescape((await client.get("/-/history/history/sessions")).text)
    assert "Cline's full token counts not recorded" in history.run("show", "one").stdout
    assert "not recorded" not in history.run("show", f"{project}@2026").stdout

    note = words.replace("not recorded", "were not recorded.")
    assert words in history.run("digest", "--since", "2026-01-01").stdout
    for command in (["recent"], ["ask", "cost_by_day"], ["ask", "cost_by_project"]):
        assert note in history.run(*command).stdout, command
        assert history.json(*command, "--runtime", "aider")["uncounted"] == ["Aider's exact tokens"]
        assert history.json(*command, "--runtime", "claude")["uncounted"] == []
        assert history.json(*command, "--until", "2026-02-27")["uncounted"] == ["Cline's full token counts"]
    assert note in unescape((await client.get("/history/cost_by_project")).text)
    assert history.json("ask", "tool_calls")["uncounted"] == []


async def test_a_report_hides_the_folder_in_an_id_which_still_leads_to_the_session(history, project):
    report = history.json("report", "--period", "all")
    (shared,) = (each["id"] for each in report["results"])

    assert str(project.parent) not in json.dumps(report)
    assert history.json("brief", f"{project}@2026")["id"] == shared
    client, address = (await history.serve()).client, f"/-/history/history/session/{quote(shared, safe=':')}"
    assert address in (await client.get("/-/history/history/report?period=all")).text
    assert "newer" in (await client.get(address, follow_redirects=True)).text


def test_a_link_that_loops_in_the_home_folder_hides_no_project_and_repeats_none(history, home):
    project = write_project(home / "shop")
    (home / "again").symlink_to(home / "again")
    (home / "work").mkdir()
    (home / "work/up").symlink_to(home)
    history.json("sync")
    assert history.column("select cwd from threads") == [str(project)]

    history.sync({"aider": home})
    assert history.column("select cwd from threads") == [str(project)]


@pytest.mark.parametrize(
    "opening",
    [
        f"> /usr/bin/aider till.py --api-key {MARKER}¶\n> Warning: no such model¶\n> Aider v0.86.2¶",
        f"> Option settings:\n  - api_key: {MARKER}¶\n> aider -v¶\n> Aider v0.86.2¶",
        f"> aider -m Mend\nthe till --api-key {MARKER}¶\n> Warning: no such model¶\n> Aider v0.86.2¶",
        rf"> C:\Users\Pat Lee\Scripts\aider.exe till.py --api-key {MARKER}¶",
    ],
    ids=["a warning follows", "verbose", "two lines", "no version follows"],
)
def test_no_form_of_the_command_line_is_archived(history, opening):
    chat = f"# aider chat started at 2026-03-01 09:00:00\n\n{opening}\n\n#### Mend it¶\n"
    (path := history.folder / ".aider.chat.history.md").write_text(chat.replace("¶", "  "))
    history.sync({"aider": path})

    assert said_in(history) == [("prompt", None, "Mend it")]
    checks.assert_marker_is_nowhere(history)


def test_how_long_a_turn_took_is_not_known(history, project):
    assert history.rows("select duration_ms, active_ms from turns") == [(None, None)]


def test_carriage_returns_alone_end_lines(history):
    (path := history.folder / ".aider.chat.history.md").write_text(CHAT, newline="\r")
    history.sync({"aider": path})

    assert said_in(history)[0] == ("prompt", None, "Mend the till\nand the door")
