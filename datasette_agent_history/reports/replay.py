"""Every response reads its whole context again. This goes through each thread with a lighter one."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from ..base.records import records
from ..questions.answers import ask
from ..questions.macros import expand
from ..questions.registry import built_in

CHARS_PER_TOKEN = 4
ENOUGH_OUTPUT_TOKENS = 5000
BRIEF_TOKENS, REREAD_TOKENS = 2000, 20_000
_LEAST_REPEAT_CHARS, _HUGE_CHARS = 1000, ENOUGH_OUTPUT_TOKENS * CHARS_PER_TOKEN
# A context that shrinks below this share of itself was compacted or trimmed, and may hold nothing of before.
_KEPT_SHARE = 0.9

# Some agents have no tool for reading, and run a program instead.
_OUTPUTS = f"""
    select thread_id, response_id, item_id, coalesce(command_program, tool), output_chars, case
        when action = 'read' then path when command_program in ('cat', 'sed', 'nl', 'head', 'tail') then command
    end as file
    from items
    where output_chars >= {_LEAST_REPEAT_CHARS} and enclosing_item_id is null and origin <> 'copied-context'
        and (file is not null or output_chars > {_HUGE_CHARS}) and in_period(ts)
        and thread_id in (select thread_id from chosen where may_have_spent(thread_id))
"""
_THREADS = """
    select thread_id, role = 'main' from chosen
    where thread_id in (select thread_id from usage_totals where in_period(ts))
"""
_RESPONSES = """
    select response_id, model, input_tokens, previous_input_tokens, shape_id,
        case when :is_main and turn_position = 1 then turn_id end
    from usage_events as used
    where thread_id = :thread and usd > 0 and basis not in ('side_request', 'turn') and input_tokens is not null
        and in_period(ts) and is_chosen(used)
    order by ts, turn_position
"""
_CALLED = "select distinct tool from items where kind = 'tool_call' and in_period(ts)"

# A row of _RESPONSES. Naming the fields of each would double the time.
_Response = tuple[str, str, int, int | None, str | None, str | None]


class Saving(NamedTuple):
    kind: str
    thread_id: str
    usd: float
    subject: str = ""
    """What many of them may have in common: a tool, a file, a model."""
    place_id: str | None = None
    """The item or turn that shows it."""


class _Load(NamedTuple):
    """Tokens that need not have been in the context from some response on."""

    saving: Saving
    """What is saved or spent at once."""
    tokens: float
    read_before: float
    """What one token had cost to carry until then."""


class Replay:
    """Each remedy gets only what those before it left."""

    def __init__(self, db: sqlite3.Connection, filters: Mapping[str, str]) -> None:
        self.db, self.filters = db, filters
        sql = (
            "select model, cache_read / 1e6, cache_write / 1e6 from model_rates where cache_read is not null"
        )
        self.rates = {model: (read, write) for model, read, write in db.execute(sql)}
        given = {**filters, "role": "main", "brief_tokens": BRIEF_TOKENS, "reread_tokens": REREAD_TOKENS}
        limits = ask(db, built_in()["handoff_threshold"], given).records
        self.handoffs = {row["model"]: row for row in limits if row["threshold_tokens"]}
        self.unused = self._unused_tools()
        self.outputs: dict[str, dict[str, list[sqlite3.Row]]] = defaultdict(dict)
        """By thread and response, those that are huge or may be a repeat."""
        found = db.execute(expand(_OUTPUTS), filters).fetchall()
        reads = Counter((row[0], row[4], row[5]) for row in found)
        for row in found:
            if row[4] > _HUGE_CHARS or reads[row[0], row[4], row[5]] > 1:
                self.outputs[row[0]].setdefault(row[1], []).append(row)

    def _unused_tools(self) -> dict[str, dict[str, float]]:
        """For each shape of request, the tokens of the tools that no session of the period called."""
        shapes = records(self.db, "select * from request_shapes where tool_sizes is not null")
        called = {tool for (tool,) in self.db.execute(expand(_CALLED), self.filters)} if shapes else set()
        return {shape["shape_id"]: _idle(json.loads(shape["tool_sizes"]), called) for shape in shapes}

    def savings(self, claimed: Collection[str]) -> Iterator[Saving]:
        cursor, sql = self.db.cursor(), expand(_RESPONSES)
        cursor.row_factory = None
        for thread_id, is_main in self.db.execute(expand(_THREADS), self.filters).fetchall():
            if thread_id in claimed or not (is_main or thread_id in self.outputs or self.unused):
                continue
            values = {**self.filters, "thread": thread_id, "is_main": is_main}
            for stretch in _stretches(cursor.execute(sql, values)):
                yield from self._stretch(thread_id, stretch)

    def _stretch(self, thread_id: str, responses: list[_Response]) -> Iterator[Saving]:
        loads: list[_Load] = []
        outputs, priced, read, write = self.outputs[thread_id], "", 0.0, 0.0
        by_shape, seen, shed, read_so_far, caller = (
            defaultdict[str, float](float),
            set[object](),
            0.0,
            0.0,
            "",
        )
        for response_id, model, tokens, previous, shape_id, turn_id in responses:
            if model != priced:
                priced, (read, write) = model, self.rates.get(model, (0, 0))
            if caller in outputs:
                for saving, needless in _needless(outputs[caller], seen, tokens - (previous or tokens)):
                    loads.append(_Load(saving._replace(usd=needless * (write - read)), needless, read_so_far))
                    shed += needless
            handoff = self.handoffs.get(model) if turn_id and previous else None
            if handoff and tokens - shed > handoff["threshold_tokens"]:
                dropped = tokens - shed - handoff["startup_tokens"] - BRIEF_TOKENS - REREAD_TOKENS
                saving = Saving("long_sessions", thread_id, -handoff["handoff_usd"], place_id=turn_id)
                loads.append(_Load(saving, dropped, read_so_far))
                shed += dropped
            if shape_id:
                by_shape[shape_id] += read
            read_so_far, caller = read_so_far + read, response_id
        for load in loads:
            yield load.saving._replace(usd=load.saving.usd + load.tokens * (read_so_far - load.read_before))
        for shape_id, read in by_shape.items():
            for name, size in self.unused.get(shape_id, {}).items():
                yield Saving("unused_tools", thread_id, size * read, name)


def _idle(sizes: Mapping[str, int], called: Collection[str]) -> dict[str, float]:
    """An MCP server's tools count together."""
    idle = defaultdict[str, float](float)
    for name, chars in sizes.items():
        if name not in called:
            idle["__".join(name.split("__")[:2])] += chars / CHARS_PER_TOKEN
    return idle


def _stretches(responses: Iterable[_Response]) -> Iterator[list[_Response]]:
    """From one compaction to the next."""
    stretch: list[_Response] = []
    for response in responses:
        if response[2] < _KEPT_SHARE * (response[3] or 0):
            yield stretch
            stretch = []
        stretch.append(response)
    yield stretch


def _needless(outputs: list[sqlite3.Row], seen: set[object], growth: float) -> Iterator[tuple[Saving, float]]:
    """The tokens that one response's calls need not have returned. They cannot be more than the context grew by."""
    for thread_id, _, item_id, tool, chars, file in outputs:
        tokens = min(chars / CHARS_PER_TOKEN, growth)
        growth -= tokens
        if file and (file, chars) in seen and tokens > 0:
            yield Saving("repeated_reads", thread_id, 0, file, item_id), tokens
        elif tokens > ENOUGH_OUTPUT_TOKENS:
            yield Saving("large_outputs", thread_id, 0, tool, item_id), tokens - ENOUGH_OUTPUT_TOKENS
        seen.add((file, chars))
