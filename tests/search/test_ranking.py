"""The order that forgives, beside the one that does not."""

from datetime import UTC, date, datetime, timedelta

import pytest

from datasette_agent_history.search import ranking
from datasette_agent_history.search.dates import hint_in


@pytest.fixture
def ranked(history):
    return lambda *words: history.json("search", *words)["ranked"]


def ids(results):
    return [each["id"] for each in results]


def marked(result):
    return [result["excerpt"][start:end] for start, end in result["highlights"]]


@pytest.fixture
def zoo(history, said):
    said("Paint the fence", "The fence is green.")
    said("Order more hay", "Ordered.")
    return said("The migrations keep locking the table", "I retried the migration with a timeout.")


def test_a_question_finds_other_forms_and_says_what_is_lacking(history, zoo):
    history.sync()

    found = history.json("search", "how did we stop the migration that locked postgres?")

    assert found["results"] == []
    (result,) = found["ranked"]
    assert (result["id"], result["missing"], result["read_as"]) == (zoo.id, ["stop", "postgres"], {})
    assert marked(result) == ["migrations", "locking"]
    assert "without “stop”, “postgres”" in history.run("search", "stop the migration postgres").stdout


def test_irregular_forms_and_adverbs_are_forms_too(history, zoo, said, ranked):
    session = said("Rewrite the status to be strict")
    history.sync()

    (result,) = ranked("rewrote statuses strictly")
    assert (result["id"], result["missing"], marked(result)) == (
        session.id,
        [],
        ["Rewrite", "status", "strict"],
    )


@pytest.mark.parametrize("typed", ["migartion", "migraton", "migrattion", "migrasion"])
def test_a_slip_of_the_hand_is_read_as_the_historys_word(history, zoo, ranked, typed):
    history.sync()

    (result,) = ranked(typed)
    assert (result["id"], result["missing"], result["read_as"]) == (zoo.id, [], {typed: "migration"})


def test_a_word_is_not_read_as_one_that_only_shares_a_stem_with_a_slip(history, said, ranked):
    said("The component calls home")
    history.sync()

    assert ranked("coupon") == ranked("cable") == []


def test_an_error_is_found_with_other_numbers_in_it(history, said, ranked):
    said("Is the keyword type unexpected in cart, or a syntax error? We expected a field name in go")
    ran = said("Build it")
    ran.run("make", "cart.go:407:1: syntax error: unexpected keyword type, expected field name", exit_code=1)
    history.sync()

    assert (
        ranked("till.go:411:9: syntax error: unexpected keyword type, expected field name")[0]["id"] == ran.id
    )


def test_exact_counts_every_session_on_each_page(history, said):
    said("A walrus and a turnip")
    said("A walrus", "A turnip")
    history.sync()

    assert history.json("search", "walrus turnip", "--exact", "-n", 1)["total"] == 2


def test_a_word_that_only_a_tool_printed_is_not_called_missing(history, zoo, ranked, monkeypatch):
    zoo.run("ls", "fence.py")
    history.sync()
    monkeypatch.setattr(ranking, "_MOST_IN_TOOLS", 0)

    assert {each["id"]: each["missing"] for each in ranked("migrations fence zebra")}[zoo.id] == ["zebra"]


def test_results_keep_every_word_and_exact_shows_them(history, zoo, said):
    whole = said("A migration of the fence")
    history.sync()

    found = history.json("search", "migration fence")
    assert ids(found["results"]) == [whole.id]
    assert (ids(found["ranked"])[0], found["total"]) == (whole.id, 3)
    assert found["ranked"][0].keys() == found["results"][0].keys()
    assert ids(history.json("search", "migration fence", "--exact")["ranked"]) == [whole.id]
    assert zoo.id[:8] in history.run("search", "migration fence").stdout
    assert zoo.id[:8] not in history.run("search", "migration fence", "--exact").stdout


def test_what_is_quoted_must_be_there_as_written(history, zoo, said, ranked):
    quoted = said("A lock timeout")
    said("Many lock timeouts in a migration")
    history.sync()

    assert ids(ranked('migration "lock timeout"')) == [quoted.id]
    assert ranked('"migartion"') == []


def test_what_the_person_wrote_outweighs_remarks_along_the_way(history, said, ranked, zoo):
    passing = history.claude.session(at="2026-03-02T09:00:00Z")
    passing.prompt("Go on")
    passing.reply("Feed the walrus")
    passing.run("ls")
    asked = said("Go on then", at="2026-03-01T09:00:00Z")
    asked.prompt("Feed the walrus")
    history.sync()

    assert ids(ranked("walrus feeding")) == [asked.id, passing.id]


@pytest.mark.parametrize(
    "pasted", ["fatal: could not read the lock table", "lock_table", "db/lock/table.py", "lockTable"]
)
def test_a_pasted_text_finds_its_call_before_talk_of_its_words(history, said, ranked, pasted):
    said("Is the table lock fatal? I could not read it", "The table has a lock in the db, in py. " * 5)
    ran = said("Build it")
    ran.run("make", "compiling\n" * 50 + pasted, exit_code=1)
    history.sync()

    first = ranked(pasted)[0]
    assert (first["id"], first["item"]["tool"]) == (ran.id, "Bash")


def test_an_error_that_repeats_a_word_is_found_and_marked_whole(history, said, ranked):
    error = "error: failed to push some refs to origin"
    said("Why did the push fail? Is it an error in the refs of origin?", "The push failed: some refs. " * 5)
    ran = said("Ship it")
    ran.run("make ship", f"push\n{error}", exit_code=1)
    history.sync()

    first = ranked(error)[0]
    assert first["id"] == ran.id
    assert [first["excerpt"][start:end] for start, end in first["highlights"]] == [error]


def test_the_session_that_met_a_path_most_often_is_first(history, said, ranked):
    worked = said("Mend the till")
    said("Leave shop/till.py alone")
    for _ in range(3):
        worked.run("make", "checking\n" * 50 + "shop/till.py:3: too long")
    history.sync()

    assert ids(ranked("shop/till.py"))[0] == worked.id


def test_chinese_is_found_whole_first_and_in_part_after(history, said, ranked):
    part, whole = said("数据库很慢"), said("我们需要修复数据库连接的问题")
    history.sync()

    assert ids(ranked("数据库连接")) == [whole.id, part.id]


def test_a_date_favours_its_sessions_and_hides_none(history, said, ranked):
    march, june = (said("Feed the walrus", at=f"2025-{month}-10T09:00:00Z") for month in ("03", "06"))
    history.sync()

    assert ids(ranked("feed walrus")) == [june.id, march.id]
    found = history.json("search", "feed walrus in March 2025")
    assert [(each["id"], each["missing"]) for each in found["ranked"]] == [(march.id, []), (june.id, [])]
    assert found["date_hint"] == {"text": "in March 2025", "first": "2025-03-01", "last": "2025-03-31"}
    assert ids(ranked("what did we do in June 2025")) == [june.id]


def test_which_words_are_a_date():
    today = datetime.now(UTC).date()
    monday = today - timedelta(today.weekday() + 7)
    for text, days in {
        "the bug last week": (monday, monday + timedelta(6)),
        "since March 2025": (date(2025, 3, 1), today),
        "yesterday?": (today - timedelta(1),) * 2,
        "on 3 May 2025": (date(2025, 5, 3),) * 2,
        "around 2024-02": (date(2024, 2, 1), date(2024, 2, 29)),
    }.items():
        assert hint_in(text, UTC)[1:] == days, text
    for text in ("this may fail", "march on", '"last week"', "30 February", "port 2025"):
        assert hint_in(text, UTC) is None, text


def test_an_id_finds_its_session_before_talk_of_it(history, said, ranked):
    named = said("Hello", id="9f53c1a0-0000-4000-8000-000000000000")
    talking = said("What did 9f53c1a0 do?")
    history.sync()

    assert [(each["id"], each["matched"]) for each in ranked("9f53c1a0")] == [
        (named.id, "id"),
        (talking.id, "item"),
    ]
    item_id = history.value("select item_id from items where thread_id = ? and kind = 'message'", named.id)
    assert ranked(item_id)[0]["item"]["item_id"] == item_id
    assert history.json("search", named.id)["results"] == []


def test_a_linked_commit_finds_its_session_by_hash_or_subject(shop, ranked):
    session, sha = shop.written("cart.py", shop.code("cart")), shop.commit("Give every trolley its own total")
    later = shop.written("tax.py", shop.code("tax"), "Add the tax")
    shop.commit("Give every trolley its own total, with tax")
    shop.sync()

    for query in (sha, sha[:7].upper(), "Give every trolley its own total"):
        first = ranked(query)[0]
        assert (first["id"], first["matched"]) == (session.id, "commit")
        assert first["excerpt"].endswith("its own total")
    assert [each["id"] for each in ranked("every trolley its own")] == [later.id, session.id]


def test_pages_hold_each_session_once_and_fold_only_within_a_project(history, said):
    for number in range(5):
        said(f"Feed walrus {number}")
    for folder in ("zoo", "zoo", "farm"):
        said("Wash the walrus from head to tail, and mind the tusks", cwd=f"/work/{folder}")
    history.sync()

    pages = [history.json("search", "walrus", "-n", 3, "--page", page) for page in (1, 2, 3, 4)]

    assert {(page["total"], page["pages"]) for page in pages} == {(7, 3)}
    results = [each for page in pages for each in page["ranked"]]
    assert len(set(ids(results))) == len(results) == 7
    assert [each["project"] for each in results if each["duplicates"]] == ["zoo"]


def test_common_words_are_read_in_the_sessions_that_rare_ones_chose(history, said, ranked, monkeypatch):
    both = said("Tusks of a walrus", at="2026-01-01T09:00:00Z")
    rare = said("Tusks of a boar", at="2026-01-02T09:00:00Z")
    for number in range(8):
        said(f"Walrus {number}", at="2026-02-01T09:00:00Z")
    history.sync()
    monkeypatch.setattr(ranking, "_MOST_READ", 5)
    monkeypatch.setattr(ranking, "_ROOM", 3)

    assert ids(ranked("walruses tusk"))[:2] == [both.id, rare.id]


def test_show_centres_on_the_passage_that_the_search_gave(history, zoo, ranked):
    for number in range(12):
        zoo.prompt(f"How did the step {number} go?")
        zoo.reply("We did it.")
    history.sync()
    question = "how did we retry migrations"

    messages = history.json("show", zoo.id, "--query", question)["messages"]

    assert ranked(question)[0]["item"]["item_id"] in [each["item_id"] for each in messages if each["matched"]]


def test_show_pages_through_every_character(history, said):
    texts = ["Begin", "long " * 6000 + "end", *(f"Message {number} " * 100 + "." for number in range(20))]
    session = history.claude.session()
    for prompt, reply in zip(texts[::2], texts[1::2], strict=True):
        session.prompt(prompt)
        session.reply(reply)
    session.run("make", "built")
    history.sync()

    count = history.json("show", session.id, "--page", 1)["pages"]
    pages = [history.json("show", session.id, "--page", page + 1)["messages"] for page in range(count)]

    assert "".join(message["text"] for page in pages for message in page) == "".join(texts)
    assert max(sum(len(message["text"]) for message in page) for page in pages) <= 12_000
    assert "built" in history.run("show", session.id, "--page", count, "--include-tools").stdout
    assert f"last page is {count}" in history.run("show", session.id, "--page", count + 1).stderr
