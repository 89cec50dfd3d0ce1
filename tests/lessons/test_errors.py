import pytest

from datasette_agent_history.lessons.signatures import signature, telling_line
from snapshots import snapshot

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 3\n    raise KeyError(name)\n'


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (TRACEBACK + "KeyError: 'user'", "KeyError: 'user'"),
        (
            "Exit code 1\nE   AssertionError: 3 rows in /a/b.csv\n=== 1 failed in 2s ===",
            "AssertionError: <N> rows in <PATH>",
        ),
        ("error[E0308]: mismatched types\nerror: could not compile `x`", "error[E0308]: mismatched types"),
        ("fatal: bad object 5e3d886a", "fatal: bad object <HASH>"),
        ("curl: (7) could not reach https://example.com/a", "curl: (<N>) could not reach <URL>"),
        ("Exit code 1", None),
        ("3 files differ\n+ one line", None),
    ],
)
def test_the_telling_line_is_picked_and_masked(output, expected):
    line = telling_line(output, is_command=True)
    assert (line and signature(line)) == expected


def fail_then_mend(history, module, at):
    thread = history.claude.session(at=at)
    thread.prompt("Run the tests")
    thread.run("pytest", f"{TRACEBACK}ModuleNotFoundError: No module named '{module}'", exit_code=1)
    thread.run(f"pip install {module}", "Installed. No error occurred.")
    thread.run("pytest", "4 passed")
    thread.run("grep -r nothing .", "", exit_code=1)


def test_one_error_in_two_sessions_is_one_template_with_what_worked_next(history):
    fail_then_mend(history, "yaml", "2026-12-01T10:00:00Z")
    fail_then_mend(history, "httpx", "2026-12-03T10:00:00Z")
    history.sync()
    before = snapshot(history.db)

    (error,) = history.json("errors")["results"]

    assert error["template"] == "ModuleNotFoundError: No module named <*>"
    assert (error["tool"], error["count"], error["sessions"], error["projects"]) == ("Bash", 2, 2, ["shop"])
    assert (error["first_seen"][:10], error["last_seen"][:10]) == ("2026-12-01", "2026-12-03")
    assert [[call["summary"] for call in fix["calls"]] for fix in error["what_worked_next"]] == [
        ["pip install httpx"],
        ["pip install yaml"],
    ]
    assert history.json("errors", "--like", "No module named 'rich'")["results"][0]["id"] == error["id"]
    assert history.json("errors", "--like", "disk quota exceeded")["results"] == []
    assert history.json("errors", "--since", "2026-12-02")["results"][0]["count"] == 1
    assert snapshot(history.db) == before


def test_ids_outlast_growth_a_lost_cache_and_a_rebuild(history):
    fail_then_mend(history, "yaml", "2026-12-01T10:00:00Z")
    history.sync()
    (first,) = history.json("errors")["results"]

    fail_then_mend(history, "httpx", "2026-12-03T10:00:00Z")
    history.sync()
    (grown,) = history.json("errors")["results"]
    (history.folder / "history-errors.db").write_text("damaged")
    history.db.unlink()
    history.sync(full=True)
    (rebuilt,) = history.json("errors")["results"]

    assert (first["count"], grown["count"], rebuilt["count"]) == (1, 2, 2)
    assert first["id"] == grown["id"] == rebuilt["id"]


async def test_a_failed_call_links_to_its_past_cases_and_markup_stays_text(history):
    thread = history.claude.session()
    thread.prompt("Go")
    thread.run("make", "error: <img src=x onerror=alert(1)>", exit_code=2)
    history.sync()
    client = (await history.serve()).client
    address = f"/-/history/history/errors/{history.value('select item_id from items where exit_code = 2')}"

    assert f'href="{address}"' in (await client.get(f"/-/history/history/session/{thread.id}")).text
    assert 'href="/-/history/history/errors"' in (await client.get("/-/history/history/")).text
    for path in (address, f"/-/history/history/reflect/{thread.id}"):
        page = await client.get(path)
        assert "&lt;img src=x" in page.text
        assert "<img src=x" not in page.text
    assert (await client.get(f"{address}.json")).json()["results"][0]["count"] == 1
    assert (await client.get("/-/history/history/errors/nothing")).status_code == 404


def test_forget_takes_the_cached_lines_with_it(history):
    fail_then_mend(history, "zeppelin", "2026-12-01T10:00:00Z")
    history.sync()
    history.json("errors")

    assert history.run("forget", "--project", "shop", "--yes").exit_code == 0

    assert not any(
        b"zeppelin" in path.read_bytes() for path in history.folder.glob("history*") if path.is_file()
    )
    assert history.json("errors")["results"] == []
