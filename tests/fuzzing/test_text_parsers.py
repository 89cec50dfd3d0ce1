"""Whatever is typed or found in a transcript gives a result or a message, and soon."""

import json
import shlex
import time
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_history_ingest.machine.config import Config, Redaction, load_config
from agent_history_ingest.model import periods, repositories, terms
from agent_history_ingest.model.errors import HistoryError
from agent_history_ingest.pricing.litellm import fetch_rates
from agent_history_ingest.pricing.names import ModelNames
from agent_history_ingest.readers.codex_server import addresses
from agent_history_ingest.reading import diffs, git_refs, images, shell, tool_text
from agent_history_ingest.withholding.exclusion import Exclusion
from datasette_agent_history.base.history import History as Opened
from datasette_agent_history.base.history import reading
from datasette_agent_history.lessons.signatures import signature, telling_line
from datasette_agent_history.pages import prose
from datasette_agent_history.plugin import host_guard, traces
from datasette_agent_history.profile import answers
from datasette_agent_history.questions import probes
from datasette_agent_history.questions.question import read_question
from datasette_agent_history.questions.registry import built_in
from datasette_agent_history.redaction.redactor import Redactor
from datasette_agent_history.search.searching import search
from datasette_agent_history.upkeep import hook
from datasette_agent_history.warehouse.translation import translated
from fuzzing import SECONDS, seeds
from fuzzing.mutation import NUMBERS, TEXTS, TIMES, Mutator

SLOWEST_SECONDS = 5
EXAMPLES = 100 if SECONDS else 25


def fuzz(strategy, parse):
    @settings(
        max_examples=EXAMPLES,
        derandomize=not SECONDS,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def attempt(value):
        started = time.process_time()
        with suppress(HistoryError):
            parse(value)
        assert time.process_time() - started < SLOWEST_SECONDS

    for _ in seeds(EXAMPLES):
        attempt()


def made_of(pieces, most=8):
    """`pieces` are parted by `¦`."""
    own = st.sampled_from(pieces.split("¦"))
    return st.lists(st.one_of(own, own, st.sampled_from(TEXTS), st.text(max_size=3)), max_size=most).map(
        "".join
    )


def repeated(texts):
    """Long runs are what make a pattern slow. Transcripts reach these parsers without surrogates."""
    parts = st.tuples(texts, texts, st.sampled_from([1, 50, 20_000]), texts)
    joined = parts.map(lambda each: each[0] + each[1][:40] * each[2] + each[3])
    return joined.map(lambda text: text.encode("utf-8", "replace").decode())


def documents(keys, words):
    leaves = st.none() | st.booleans() | st.sampled_from(NUMBERS) | st.dates() | made_of(words, 2)
    names = st.sampled_from([*keys.split(), 1, None])
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=3),
        max_leaves=5,
    )


MOMENTS = st.sampled_from(TIMES) | made_of("7¦d¦999999¦w¦today¦2026¦0001¦9999¦-01¦-12¦-31¦T00:00¦Z¦+14:00", 4)
ZONES = made_of("UTC¦+¦-¦14¦:30¦Europe¦/Paris¦Pacific/Kiritimati¦tzdata.zi¦../¦__init__.py", 3)
YAML = made_of(
    "db: ¦push:¦\n¦  ¦- ¦&a ¦*a¦<<: ¦[¦]¦{¦}¦? ¦!!int ¦!!bool ¦!!timestamp ¦!!float ¦!!set ¦!!binary ¦x"
)


@pytest.fixture
def db(demo):
    with reading(demo.db) as db:
        yield db


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (path := tmp_path / "mine.txt").write_bytes(text.encode("utf-8", "surrogatepass"))
        return path

    return save


def test_search_queries(db, tmp_path):
    def parse(query):
        assert search(Opened(tmp_path / "history.db", db=db), query, limit=2)["warnings"] == []

    fuzz(made_of('the¦test¦ ¦"¦*¦AND¦NEAR(¦:¦^¦-¦é¦\u0301¦İ¦ß¦ア¦ー¦\u3099¦_', 12), parse)


def test_dates_and_zones():
    cases = st.tuples(MOMENTS, st.just("") | ZONES, st.sampled_from(["since", "until"]))
    fuzz(cases, lambda case: periods.moment(case[0], periods.time_zone(case[1]), case[2]))


def test_the_config_file(saved):
    values = documents("claude target level tags archive patterns literals sql", "~¦~nobody¦md:¦s3://¦full¦'")
    configs = st.dictionaries(st.sampled_from([each.name for each in fields(Config)]), values, max_size=2)
    fuzz(configs.map(yaml.safe_dump) | YAML, lambda text: load_config(saved(text)))


def test_question_headers(saved):
    keys = st.sampled_from(["title", "kind", "chart", "param", "param", "columns"])
    values = made_of("n (integer, default ¦n (number, default ¦n (a|b¦)¦bar x=a¦ y=b¦a text¦,¦zero¦1¦nan", 4)
    headers = st.lists(st.tuples(keys, values).map(lambda each: "-- {}: {}\n".format(*each)), max_size=2)
    bodies = made_of("select ¦:n¦{{¦}}¦{¦}¦(¦)¦,¦'¦--¦/*¦day¦filters¦period¦by¦ts¦;")

    def parse(case):
        question = read_question(saved("".join(case[0]) + case[1]))
        return question.parameters, question.fragment

    fuzz(st.tuples(headers, bodies), parse)


def test_probe_files(saved, db):
    sound = {"name": "cost", "question": "cost_by_day", "measure": "usd", "target": "< 9"}
    keys = st.sampled_from([*sound, "aggregate", "per", "where", "params"])
    values = documents("day by tz since project limit", "usd¦day¦mean¦count¦>= ¦1¦%¦tool_errors")
    files = st.dictionaries(keys, values, max_size=2).map(lambda changes: yaml.safe_dump([sound | changes]))
    periods_given = st.dictionaries(st.sampled_from(["since", "until"]), st.sampled_from(TIMES) | MOMENTS)

    def parse(case):
        probes.run_probes(db, probes.read_probes(saved(case[0]), built_in()), case[1])

    fuzz(st.tuples(files | YAML, periods_given), parse)


def test_shell_commands():
    commands = repeated(made_of("bash -lc ¦git¦ ¦|¦&&¦<<¦\"¦'¦\\¦#¦(¦A=1¦sudo ¦2>&1", 5))
    fuzz(commands, lambda command: shell.program_and_pipe(shell.unwrapped(command)))


def test_a_wrapped_command_is_unquoted_as_shlex_does_it():
    def parse(script):
        command, words = f"bash -lc {script}", []
        with suppress(ValueError):
            words = shlex.split(command)
        assert shell.unwrapped(command) == (words[2] if len(words) == 3 else command)

    fuzz(st.text("a'\"\\ \n$#", max_size=10), parse)


def test_redaction():
    pieces = 'password¦=¦: ¦"¦sk-ant-¦ghp_¦aB3dE5gH7¦://¦u:p¦@¦a.io¦-----BEGIN PRIVATE KEY-----¦/home/¦eyJ¦.¦%41¦\\n'
    fuzz(repeated(made_of(pieces, 5)), lambda text: Redactor(Redaction()).clean(text))


def test_error_signatures():
    def parse(output):
        for is_command in (True, False):
            signature(telling_line(output[:16_000], is_command) or "")

    fuzz(repeated(made_of("Error: ¦assert ¦a¦A¦.¦/¦\\¦-¦1¦:¦'¦ ¦E  ¦thread '¦://¦[", 5)), parse)


def mutated(document):
    return st.randoms(use_true_random=True).map(lambda chance: json.dumps(Mutator(chance).value(document)))


def test_patches_links_paths_and_images():
    exclusion = Exclusion([Path("/work/café-*")])

    def parse(text):
        diffs.replaced(text[:50], text, text[::-1])
        diffs.from_unified("a", text)
        diffs.patch_changes(text, text[:50])
        list(git_refs.pull_requests("thread", None, None, text))
        tool_text.error_class(tool_text.plain(text), 1)
        images.image_tokens(text.encode())
        terms.parts(text, text)
        repositories.repo_of_remote(text)
        exclusion.covers(repositories.main_folder(text))
        exclusion.covers_slug(text)
        addresses.address_in(Path(text.replace("\0", "")))
        host_guard.host_name(text[:64_000])

    pieces = "*** Add File: ¦\n@@¦+¦https://¦a.b¦/¦/pull/¦@¦:¦.worktrees¦\\¦ws:/¦;base64,¦iVBORw0K¦/9j/¦UklGR¦AAAA¦aB¦猫"
    fuzz(repeated(made_of(pieces, 5)), parse)


def test_markdown_and_diffs_as_html():
    def parse(text):
        html = prose.markdown(text) + prose.diff(text)
        assert not any(live in html for live in ("<script", "<img", 'href="javascript'))

    pieces = "<script>¦<img ¦![¦[a](¦javascript:¦)¦```python\n¦`¦|a¦\n|-¦> ¦- ¦*¦--- a\n¦+++ a\n¦&#x3c;¦\n"
    fuzz(repeated(made_of(pieces, 5)), parse)


def test_price_tables_and_model_names(saved):
    figures = {"input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6}
    entry = figures | {"litellm_provider": "anthropic", "mode": "chat", "max_input_tokens": 200_000}
    entry |= {"input_cost_per_token_above_200k_tokens": 2e-6, "output_cost_per_token_priority": 4e-6}
    tiered = {"tiered_pricing": [figures | {"range": [0, 9]}, figures | {"range": [9, 99]}]}
    table = {"claude-x-20260101": entry | {"provider_specific_entry": {"fast": 6}}, "qwen": tiered}
    models = repeated(made_of("claude¦-x¦-20260101¦us.¦anthropic.¦/¦@¦-v1:0¦[1m]¦.¦-latest¦:¦4", 4))

    def parse(case):
        ModelNames(rate.model for rate in fetch_rates(str(saved(case[0])))).find(case[1])

    fuzz(st.tuples(mutated(table), models), parse)


def test_json_from_exporters_hooks_and_models(saved, tmp_path):
    span = {"object": "trace.span", "id": "s", "trace_id": "t", "span_data": {"type": "agent"}}
    hooks = {"Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "true"}]}], "SessionEnd": []}
    document = {"data": [span, {"object": "trace", "id": "t"}], "hooks": hooks}
    document |= {"profile": {"summary": "Cooks.", "tools": ["pan"]}, "projects": [{"name": "A", "body": "b"}]}
    document |= {"transcript_path": "~/.claude/projects/a/b.jsonl"}

    def parse(text):
        hook._home_of(text.encode())
        with suppress(answers.MalformedAnswerError):
            answers.parse(text, "model", {"a": "A"})
        with suppress(HistoryError):
            assert all(json.loads(line)["id"] for line in traces._lines(text.encode()))
        hook.install(path := saved(text), tmp_path / "history.db")
        assert hook.uninstall(path)

    fuzz(mutated(document) | repeated(made_of('<think>¦</think>¦{"profile":¦{"data":¦[¦{¦}¦"¦1', 4)), parse)


def test_sql_for_a_target():
    words = "(¦)¦,¦1¦.5¦/¦?¦:a¦:b¦'x'¦a¦ from ¦ limit ¦ cross join t on ¦ as integer)¦cast(¦json_each(¦total(¦week_of("
    calls = "¦local_time(¦since_time(¦minutes_before(¦()"
    fuzz(made_of(words + calls), lambda sql: translated(f"select {sql}", {"a": "it's"}))
