import pytest


def test_ask_lists_the_questions_and_suggests_a_near_name(demo):
    assert len(demo.json("ask")["results"]) == 42
    result = demo.run("ask", "cost_by_mnth")
    assert result.exit_code == 2
    assert "Did you mean cost_by_month" in result.stderr


@pytest.mark.parametrize(
    "sql", ["delete from threads", "attach '{}' as made", "vacuum into '{}'", "pragma user_version=9"]
)
def test_sql_only_reads(demo, tmp_path, sql):
    result = demo.run("sql", sql.format(tmp_path / "made.db"))
    assert result.exit_code == 2
    assert "Only SQL that reads" in result.stderr
    assert not (tmp_path / "made.db").exists()


def test_sql_takes_parameters_and_prints_escape_sequences_as_text(demo):
    assert demo.json("sql", "select :n + 1 as n", "-p", "n", "2")["results"] == [{"n": 3}]
    for flags in ([], ["--csv"], ["--json"]):
        output = demo.run("sql", "select char(27, 91, 50, 74, 155)", *flags, color=True).stdout
        assert "\x1b[2J" not in output
        assert "\x9b" not in output


def test_probes_hold_regress_or_have_no_data(history, tmp_path):
    thread = history.claude.session(at="2026-12-01T10:00:00Z")
    for cached in (900, 100):
        thread.prompt("Go")
        thread.reply("Done", input=1000 - cached, cached=cached)
        thread.wait(86400)
    history.sync()
    probes = tmp_path / "probes.yaml"
    probes.write_text(
        "probes:\n- {name: cache, question: cost_by_day, measure: cached_input_tokens,"
        " per: input_tokens, target: '>= 80%'}"
    )

    results = history.json("ask", "--probes", probes, "--since", "2026-12-01", "--until", "2026-12-03")[
        "results"
    ]

    assert [(row["value"], row["status"]) for row in results] == [
        (0.9, "HOLDING"),
        (0.1, "REGRESSED"),
        (None, "NO-DATA"),
    ]
    probes.write_text("- {name: cache, question: cost_by_day, measure: usd, target: cheap}")
    assert "probe 1: target must be like" in history.run("ask", "--probes", probes).stderr
