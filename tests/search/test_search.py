import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datasette_agent_history.base.history import History as Opened
from datasette_agent_history.base.query import parse
from datasette_agent_history.search import exact as exact_search
from datasette_agent_history.search.searching import search
from datasette_agent_history.sessions.excerpts import excerpt


def highlighted(result):
    return [result["excerpt"][start:end] for start, end in result["highlights"]]


def test_scripts_punctuation_and_identifiers(history, said):
    cases = [
        ("我们需要修复数据库连接的问题", "连接", "连接"),
        ("キャッシュを削除してください", "削除", "削除"),
        ("Meet at the café", "cafe", "café"),
        ("I don't know", "don't", "don't"),
        ("Port it to C++", "C++", "C"),
        ("Push with --force", "--force", "force"),
        ("Open a_b.py", "a_b.py", "a_b.py"),
        ("Set foo:bar", "foo:bar", "foo:bar"),
        ("Salt AND pepper", "AND", "AND"),
        ("A 27 inch screen", 'inch"', "inch"),
        ("Call parseConfigFile", "ConfigFile", "ConfigFile"),
        ("Make it idempotent", "idempo", "idempo"),
    ]
    sessions = [said(text) for text, _, _ in cases]
    history.sync()

    for session, (_, query, marked) in zip(sessions, cases, strict=True):
        (result,) = history.json("search", query)["results"]
        assert (result["id"], highlighted(result)) == (session.id, [marked]), query


def test_tool_text_is_found_and_shown(history, said):
    session = said("Build it")
    session.run("node loadUserProfile.js", "compiling\n" * 20_000 + "fatal: segment overflow", exit_code=1)
    history.sync()

    (result,) = history.json("search", "segment overflow")["results"]
    assert result["excerpt"].endswith("fatal: segment overflow")
    assert result["item"]["tool"] == "Bash"
    assert highlighted(history.json("search", "UserProfile")["results"][0]) == ["UserProfile"]


@pytest.mark.parametrize("query", ["(", "*", '"', '""', "", "^ - :", "\udcff"], ids=ascii)
def test_nothing_to_match_is_no_error(demo, query):
    assert demo.json("search", query)["results"] == []


def test_quotes_make_a_phrase_of_whole_words(history, said, listed):
    exact, _, _ = said("A lock timeout"), said("A timeout on the lock"), said("Many lock timeouts")
    history.sync()

    assert listed("search", '"lock timeout"') == [exact.id]
    assert len(listed("search", "lock timeout")) == 3
    assert listed("search", "lock zebra") == []


def test_dialogue_then_tools_then_terms_in_separate_messages(history, said, listed):
    spoken = said("Hello", "The walrus " + "is slow, " * 60 + "like a turnip.", at="2026-01-01T09:00:00Z")
    spoken.run("echo", "walrus turnip")
    printed = said("Run it", at="2026-02-01T09:00:00Z")
    printed.run("walrus turnip", "walrus turnip " * 5)
    spread = said("A walrus", "A turnip", at="2026-03-01T09:00:00Z")
    history.sync()

    results = history.json("search", "walrus turnip")["results"]
    assert [(each["id"], each["matched"], each["match_count"]) for each in results] == [
        (spoken.id, "item", 2),
        (printed.id, "item", 1),
        (spread.id, "session", 2),
    ]
    assert results[0]["item"]["kind"] == "message"


def test_recency_only_breaks_ties(history, said, listed):
    best = said("One", "walrus walrus", at="2026-01-01T09:00:00Z")
    old = said("Two", "walrus on ice", at="2026-02-01T09:00:00Z")
    new = said("Three", "walrus on ice", at="2026-03-01T09:00:00Z")
    history.sync()

    assert listed("search", "walrus") == [best.id, new.id, old.id]


def test_a_common_word_loses_no_session_and_no_count(history, said, monkeypatch):
    spoken, printed = said("A walrus"), said("Run it")
    spoken.run("ls", "walrus")
    printed.run("ls", "walrus")
    history.sync()
    monkeypatch.setattr(exact_search, "COMMON", 1)

    for limit in (1, 2):
        results = history.json("search", "walrus", "-n", limit)["results"]
        assert [(each["id"], each["match_count"]) for each in results] == [(spoken.id, 2), (printed.id, 1)][
            :limit
        ]


@pytest.mark.parametrize("command", [("search", "walrus"), ("recent",)], ids=lambda each: each[0])
def test_every_filter(history, said, listed, command):
    old = said("Feed the walrus", cwd="/work/zoo", at="2026-01-05T09:00:00Z")
    old.edit("/work/zoo/feed.py", "fish", "walrus")
    new = history.codex.session(cwd="/work/shop", at="2026-03-05T09:00:00Z")
    new.prompt("Sell a walrus")
    new.reply("Sold.")
    history.sync()
    history.json("tag", "thread", new.id, "outcome=good")

    for flags, wanted in [
        ("--since 2026-02", new),
        ("--until 2026-01-05", old),
        ("--source codex", new),
        (f"--source {history.value('select source_id from threads where thread_id = ?', old.id)}", old),
        ("--project zoo", old),
        ("--tool edit", old),
        ("--file feed.py", old),
        ("--tag outcome", new),
        ("--tag outcome=good", new),
    ]:
        assert listed(*command, *flags.split()) == [wanted.id], flags
    assert listed(*command, "--tag", "outcome=bad") == []
    assert len(listed(*command, "-n", "1")) == 1
    assert history.run(*command, "--since", "whenever").exit_code == 2


def test_in_dialogue_or_tools(history, said, listed):
    spoken, printed = said("A walrus"), said("Run it")
    printed.run("ls", "walrus")
    history.sync()

    assert listed("search", "walrus", "--in", "dialogue") == [spoken.id]
    assert listed("search", "walrus", "--in=tools") == [printed.id]


@pytest.mark.parametrize("variable", ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"])
def test_the_asking_session_is_hidden(history, said, listed, monkeypatch, variable):
    past, current = said("A walrus"), said("Find the walrus")
    current.subagent("Look for a walrus").reply("None.")
    history.sync()
    monkeypatch.setenv(variable, current.id)

    for command in (("search", "walrus"), ("recent",)):
        assert listed(*command) == [past.id]
        assert set(listed(*command, "--include-current")) == {past.id, current.id}


def test_parallel_sessions_are_grouped_but_not_a_habit(history, said, listed):
    first = said("Rewrite the walrus importer", at="2026-03-01T09:00:00Z")
    second = said("rewrite  the Walrus importer", at="2026-03-01T09:01:00Z")
    earlier = said("Rewrite the walrus importer", at="2026-01-01T09:00:00Z")
    history.sync()

    for command in (("search", "walrus"), ("recent",)):
        results = history.json(*command)["results"]
        assert [(each["id"], each["duplicates"]) for each in results] == [
            (second.id, [first.id]),
            (earlier.id, []),
        ]
        assert len(listed(*command, "--include-duplicates")) == 3


def test_related_is_one_hop_and_has_no_excerpt(history, said):
    hit, neighbour = said("Fix the walrus"), said("Tidy up")
    hit.edit("/work/shop/zoo.py", "a", "b")
    hit.commit(sha="abc1234")
    hit.pull_request(7)
    neighbour.read("/work/shop/zoo.py")
    history.sync()

    (result,) = history.json("search", "walrus")["results"]
    related = result["related"]
    assert related["files"] == [{"path": "/work/shop/zoo.py", "writes": 1, "reads": 0}]
    assert {ref["number"] or ref["sha"] for ref in related["git_refs"]} == {7, "abc1234"}
    assert [(each["id"], "excerpt" in each) for each in related["sessions"]] == [(neighbour.id, False)]


def test_an_old_sync_and_a_missing_source_are_warned_of(history, said):
    said("A walrus")
    history.sync()
    assert history.json("search", "walrus")["warnings"] == []
    assert "'codex' is unavailable" in history.json("search", "walrus", "--source", "codex")["warnings"][0]

    history.rows("update provenance set synced_at = '2020-01-01T00:00:00.000Z'")
    assert "last sync" in history.json("recent")["warnings"][0]
    assert "last sync" in history.run("search", "walrus").stderr


@pytest.mark.parametrize(
    ("table", "named"), [("items_fts", "messages"), ("titles_fts", "titles"), ("git_refs", "related")]
)
def test_when_one_way_fails_the_others_answer(history, said, table, named):
    session = said("A walrus")
    history.sync()
    history.rows(f"drop table {table}")

    found = history.json("search", "walrus")
    assert [each["id"] for each in found["results"]] == [session.id]
    assert [named in warning for warning in found["warnings"]] == [True]


PIECES = st.sampled_from([*"\"*():^-+{}' \0_é连\u0301ßİ", "AND", "NEAR", "NOT", "the", "test", "dialogue"])
TEXTS = st.lists(PIECES | st.text(max_size=4), max_size=8).map("".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(TEXTS)
def test_no_query_is_an_error(demo, query):
    with Opened(demo.db) as opened:
        found = search(opened, query, limit=2)
    assert found["warnings"] == []
    assert all(len(each["excerpt"]) <= 360 for each in found["results"])


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(TEXTS, TEXTS, st.integers(0, 300), st.integers(0, 300))
def test_an_excerpt_is_short_and_holds_its_match(before, after, times_before, times_after):
    shown = excerpt(f"{before * times_before} walrus {after * times_after}", parse("walrus"))
    assert len(shown.text) <= 360
    assert "walrus" in [shown.text[start:end] for start, end in shown.highlights]


def test_a_word_that_is_everywhere_ranks_recent_sessions_and_says_so(history, monkeypatch):
    for day in range(1, 9):
        session = history.claude.session(at=f"2026-12-0{day}T10:00:00Z")
        session.prompt(f"Ship build {day}")
        session.reply("The deploy began.")
        session.reply("Deployment done.")
    history.sync()
    monkeypatch.setattr(exact_search, "MOST_RANKED", 3)

    found = history.json("search", "deploy", "--include-duplicates")

    counts = {each["title"]: each["match_count"] for each in found["results"]}
    assert counts == {"Ship build 8": 1, "Ship build 7": 1}
    assert "only recent sessions" in found["warnings"][0]


def test_a_full_commit_hash_finds_its_short_form(history):
    session = history.claude.session()
    session.prompt("Commit it")
    session.commit(sha="9f53c1a")
    history.sync()
    whole = "9f53c1a" + "0" * 33

    (result,) = history.json("search", whole)["results"]
    assert highlighted(result) == ["9f53c1a"]
    assert history.json("search", f'"{whole}"')["results"] == []
    assert history.json("search", "9f53c1b" + "0" * 33)["results"] == []
