"""The questions about the data itself."""


def picked(rows, columns):
    return [tuple(row[column] for column in columns.split()) for row in rows]


def test_term_usage_counts_items_once_and_no_copies(history):
    first = history.claude.session()
    first.prompt("Is the walrus a walrus?")
    first.run("grep -r walrus", "walrus.py", thinking="A walrus, then.")
    first.reply("Yes.")
    fork = first.fork()
    fork.prompt("Another walrus, or an error?")
    fork.reply("No.")
    history.sync()

    assert picked(history.ask("term_usage", term="walrus"), "project place matches threads") == [
        ("shop", "dialogue", 2, 2),
        ("shop", "tool text", 1, 1),
    ]
    assert picked(history.ask("term_usage"), "place matches") == [("dialogue", 1)]
    assert history.ask("term_usage", term="walrus", runtime="codex") == []
    assert history.ask("term_usage", term="walrus", until="2020-01-01") == []


def test_usage_granularity_counts_what_was_never_answered(history):
    answered = history.codex.session()
    answered.prompt("Hello")
    answered.reply("Hello.")
    answered.prompt("Wait")
    answered.interrupt()
    history.codex.session().prompt("Anyone there?")
    history.sync()

    assert history.ask("usage_granularity") == [
        {
            "runtime": "codex",
            "threads": 2,
            "threads_with_usage": 1,
            "threads_without_usage": 1,
            "turns": 3,
            "turns_with_usage": 1,
            "turns_without_usage": 2,
            "with_usage_share": 1 / 3,
        }
    ]
    assert history.ask("usage_granularity", until="2020-01-01") == []


def test_version_drift_compares_releases_in_order_of_use(history):
    old = history.codex.session(version="0.99.0", at="2026-11-01T10:00:00Z")
    old.prompt("Hello")
    old.reply("Hello.", input=100, cached=300)
    new = history.codex.session(version="0.177.0")
    new.prompt("Hello")
    new.reply("Hello.", input=300, cached=100)
    new.prompt("Again")
    new.fail()
    history.sync()

    assert picked(history.ask("version_drift"), "runtime_version client turns failed_share cache_share") == [
        ("0.99.0", "codex_cli_rs", 1, 0, 0.75),
        ("0.177.0", "codex_cli_rs", 2, 0.5, 0.25),
    ]


def test_coverage_report_accounts_for_every_file(history):
    for _ in range(3):
        session = history.claude.session()
        session.prompt("Hello")
        session.reply("Hello.")
    history.sync()
    deleted, damaged, _ = history.claude.folder.rglob("*.jsonl")
    deleted.unlink()
    damaged.write_text(damaged.read_text() + "{not json\n")
    history.sync(save=False)

    rows = history.ask("coverage_report")

    assert picked(rows, "units_found units_read counted_only failed gone damaged threads") == [
        (3, 2, 0, 0, 1, 1, 3)
    ]
    assert "rate limits" in rows[0]["cannot_say"].lower()
    assert history.ask("coverage_report", runtime="codex") == []
