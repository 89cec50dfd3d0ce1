"""Each invariant finds nothing in a sound history, and then the fault planted in it."""

from datetime import UTC, datetime, timedelta

import pytest

from agent_history_ingest.machine.database import SCHEMA_VERSION
from datasette_agent_history.questions.registry import CHECK_PREFIX, built_in, invariants_in

MAIN, FORK, OTHER = (f"{digit * 8}-0000-4000-8000-000000000000" for digit in "123")
OF_MAIN = f"where thread_id = '{MAIN}'"
A_PROMPT = f"{OF_MAIN} and kind = 'prompt'"
A_CALL = f"{OF_MAIN} and kind = 'tool_call'"
A_RESPONSE = f"{OF_MAIN} and turn_position = 1"


def listing(name, thread, origin="database", tokens="null", turns="null"):
    """A unit of the Codex source that mentions one thread."""
    source = "from provenance where runtime = 'codex'"
    return [
        "insert or ignore into coverage (source_id, path, format, modelled) "
        f"select source_id, '{name}', '{name}', 1 {source}",
        "insert into sightings (thread_id, source_id, path, holds, origin, listed_tokens, listed_turns) "
        f"select '{thread}', source_id, '{name}', 0, '{origin}', {tokens}, {turns} {source}",
    ]


IN_MAIN = [
    (
        "understated_output",
        [f"update {table} set missing_output_tokens = 9 {OF_MAIN}" for table in ("responses", "threads")],
    ),
    ("rows_without_source", [f"update items set source_id = null {A_CALL}"]),
    ("sources_without_provenance", [f"update turns set source_id = 'lost' {OF_MAIN}"]),
    (
        "duplicate_responses",
        ["update responses set origin = 'file' where origin = 'copied-context' and turn_position = 1"],
    ),
    ("orphan_rows", [f"update items set turn_id = 'lost' {A_CALL}"]),
    ("orphan_rows", [f"update items set enclosing_item_id = 'lost' {A_CALL}"]),
    ("threads_without_lineage", [f"update threads set lineage_id = 'lost' {OF_MAIN}"]),
    ("rollups_match_facts", [f"update turns set output_tokens = 1 {OF_MAIN}"]),
    ("rollups_match_facts", [f"update usage_totals set usd = 9 {OF_MAIN}"]),
    ("rollups_match_facts", [f"update items set status = 'failed' {A_CALL}"]),
    ("rollups_match_facts", [f"delete from session_totals where lineage_id = '{MAIN}'"]),
    (
        "token_parts_exceed_total",
        [f"update responses set cached_input_tokens = input_tokens + 1 {A_RESPONSE}"],
    ),
    ("search_index_in_step", [f"update items set origin = 'copied-context' {A_CALL}"]),
    ("search_index_in_step", [f"delete from items_fts_docsize where id = (select id from items {A_CALL})"]),
    (
        "search_index_in_step",
        [f"delete from prose_fts_docsize where id = (select id from items {A_PROMPT})"],
    ),
    ("search_index_in_step", [f"delete from titles_fts {OF_MAIN}"]),
    ("usage_without_context", [f"update responses set model = null {A_RESPONSE}"]),
    (
        "counter_decreases",
        [
            f"insert into events (event_id, thread_id, kind, origin) values ('e', '{MAIN}', 'counter_decrease', 'file')"
        ],
    ),
    ("counter_basis_share", [f"update usage_totals set basis = 'counter' {OF_MAIN}"]),
    ("cost_state_disagreement", [f"update events set usd = usd * 1.03 {OF_MAIN}"]),
    ("open_tool_calls", [f"update items set status = 'running' {A_CALL}"]),
    ("empty_threads", [f"update threads set turn_count = 0, prompts = 0, response_count = 0 {OF_MAIN}"]),
    ("unpriced_models", [f"update usage_totals set unpriced_responses = 1 {OF_MAIN}"]),
    ("sources_gone", [f"update threads set source_gone = 1 {OF_MAIN}"]),
]
IN_FORK = [
    ("child_before_parent", [f"update threads set started_at = '2020' where thread_id = '{FORK}'"]),
    ("ambiguous_edges", ["update fork_edges set ambiguous = 1"]),
    ("edges_missing_endpoint", ["update fork_edges set parent_thread_id = 'unseen'"]),
]
IN_OTHER = [
    ("records_vs_counter", [f"update turns set input_tokens = 1 where thread_id = '{OTHER}'"]),
    ("projection_vs_events", listing("projection", OTHER, turns=2)),
    ("catalogue_vs_rollouts", listing("catalogue", OTHER, tokens=1)),
    ("catalogue_vs_rollouts", [*listing("catalogue", "x"), "delete from sightings where thread_id = 'x'"]),
    (
        "server_vs_catalogue",
        [
            *listing("catalogue", "both"),
            *listing("app-server", "both", "server"),
            *listing("app-server", OTHER, "server"),
        ],
    ),
]
A_UNIT = f"where path like '%{MAIN}.jsonl'"
IN_NO_THREAD = [
    (
        "schema_version",
        [f"update provenance set schema_version = {SCHEMA_VERSION + 1} where runtime = 'codex'"],
    ),
    ("unknown_lines", [f"""update coverage set unknown_types = '{{"hologram": 2}}' {A_UNIT}"""]),
    ("unaccounted_records", [f"""update coverage set unaccounted_records = '{{"user": 2}}' {A_UNIT}"""]),
    ("files_unaccounted", [f"delete from coverage {A_UNIT}"]),
    ("bad_lines", [f"update coverage set bad_lines = 2 {A_UNIT}"]),
    ("store_migrations", [f"update coverage set store_version = 65, known_store_version = 64 {A_UNIT}"]),
    ("orphan_rows", ["insert into item_blobs (item_id) values ('lost')"]),
    ("search_index_in_step", ["insert into items_fts (rowid, dialogue) values (999, 'stray')"]),
    ("catalogue_vs_rollouts", [*listing("catalogue", OTHER), *listing("catalogue", "deleted")]),
]
FAULTS = [
    pytest.param(name, statements, thread, id=name)
    for thread, faults in ((MAIN, IN_MAIN), (FORK, IN_FORK), (OTHER, IN_OTHER), (None, IN_NO_THREAD))
    for name, statements in faults
]


@pytest.fixture
def sound(history):
    """A Claude session with its fork, and a Codex session, all of yesterday."""
    yesterday = datetime.now(UTC) - timedelta(days=1)
    main = history.claude.session(MAIN, at=yesterday)
    for session in (main, history.codex.session(OTHER, at=yesterday)):
        session.prompt("Does the cart test pass?")
        session.run("pytest", "1 passed")
        session.reply("It does.")
    main.cost_state()
    fork = main.fork(id=FORK)
    fork.prompt("And the others?")
    fork.reply("They do too.")
    history.sync()
    return history


@pytest.mark.parametrize(("name", "statements", "thread"), FAULTS)
def test_a_planted_fault_is_found(sound, name, statements, thread):
    assert sound.ask(name) == []

    for statement in statements:
        sound.rows(statement)

    assert len(sound.ask(name)) == 1
    if thread:
        assert sound.ask(name, threads=[thread]) == 1
        assert sound.ask(name, threads=[MAIN if thread == OTHER else OTHER]) == 0


def test_every_invariant_has_a_fault_and_says_what_to_do():
    invariants = invariants_in(built_in())

    planted = {fault.id for fault in FAULTS} | {"copied_context"}
    assert {invariant.name.removeprefix(CHECK_PREFIX) for invariant in invariants} == planted
    assert all(invariant.about and invariant.fix for invariant in invariants)


def test_copied_context_appears_with_a_fork(history):
    main = history.claude.session()
    main.prompt("Hello")
    main.reply("Hello.")
    history.sync()
    assert history.ask("copied_context") == []

    fork = main.fork()
    fork.prompt("Again")
    fork.reply("Hello again.")
    history.sync()

    assert history.ask("copied_context") == [{"thread_id": fork.id, "copied_turns": 1, "copied_responses": 1}]
    assert [history.ask("copied_context", threads=[each.id]) for each in (main, fork)] == [0, 1]


def test_a_running_bill_covers_subagents_and_ancestors_up_to_the_fork(sound):
    first = sound.claude.session(cwd="/work/audit")
    first.prompt("Audit it")
    child = first.subagent("Audit the cart")
    child.reply("Fine.")
    child.finish()
    second = first.fork()
    second.prompt("Once more")
    second.reply("Still fine.")
    first.clock.advance(600)
    first.prompt("Meanwhile")
    first.reply("Not on the fork's bill.", output=5000)
    sound.sync()
    inherited = sound.value(
        "select sum(usd) from usage_events join (select thread_id from threads where lineage_id = ?) "
        "using (thread_id) where output_tokens < 5000",
        first.id,
    )
    sound.rows(
        "insert into events (event_id, thread_id, kind, usd, origin) values ('e', ?, 'cost_snapshot', ?, 'file')",
        second.id,
        inherited,
    )
    assert sound.ask("cost_state_disagreement") == []

    sound.rows("update events set usd = usd * 2 where event_id = 'e'")

    (row,) = sound.ask("cost_state_disagreement")
    assert (row["thread_id"], row["difference_share"]) == (second.id, pytest.approx(-0.5))


def test_a_copy_without_bookkeeping_or_text_passes(sound):
    for table in ("coverage", "ingest_ledger", "sightings", "item_blobs"):
        sound.rows(f"delete from {table}")
    sound.rows("update items set text = null, command = null")
    sound.rows(
        "insert into logs (log_id, thread_id, source_id, origin) "
        "select source_id, 'unseen', source_id, 'database' from provenance"
    )

    assert sound.json("check")["ok"]
