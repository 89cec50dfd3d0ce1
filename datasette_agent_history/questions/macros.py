"""The few words that a question may use beyond SQL, and what they become in each place it runs.

docs/own-questions.md describes them.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from agent_history_ingest.machine.database import SCHEMA_VERSION
from agent_history_ingest.store.thread_sums import CALLS, COMMANDS, STEPS, Sums

from ..base.parameters import NONE, Parameter

_QUOTED = r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/"""
_PARAMETER = re.compile(rf"{_QUOTED}|(?<!:):([a-zA-Z]\w*)", re.S)
PLACEHOLDER = re.compile(rf"{_PARAMETER.pattern}|\?", re.S)
"""A quotation, a comment, or a parameter with or without a name."""
_CALL = re.compile(rf"{_QUOTED}|\b([a-z_]+)\(([\w.:, ]*)\)", re.S)
_USES_CHOSEN = re.compile(r"\b(?:from|join)\s+chosen\b", re.I)
_WITH = re.compile(r"((?:\s*--[^\n]*\n)*)\s*with\s+(?:recursive\s+)?", re.I)

_TAGGED = """tagged (thread_id) as (
  select threads.thread_id from tags
  join threads on threads.thread_id = tags.thread_id
  where :tag <> '' and :tag in (key, key || '=' || value)
  union
  select threads.thread_id from tags
  join threads on threads.source_id = tags.subject_id
  where :tag <> '' and subject_kind = 'source' and :tag in (key, key || '=' || value)
  union
  select threads.thread_id from tagged join threads on threads.parent_thread_id = tagged.thread_id
)"""
_MODEL = f":model in ('', coalesce({{0}}.model, '{NONE}'))"
_BRANCH = f":branch in ('', coalesce(nullif({{0}}.git_branch, ''), '{NONE}'))"
_IS_CHOSEN = f"({_MODEL} and {_BRANCH})"
_IS_ANY_USAGE = "(:model = '' and :branch = '')"
_IN_PERIOD = (
    "((:since = '' or {0} >= since_time(:since, :tz)) and (:until = '' or {0} < until_time(:until, :tz)))"
)
IS_UNFILTERED = f"(:since = '' and :until = '' and {_IS_ANY_USAGE})"
IN_PROJECT = f"""(:project in ('', coalesce(nullif(project, ''), '{NONE}')) or (
      :project = substr(project, instr(project, '/') + 1)
      and not exists (select 1 from threads as other where other.project = :project)
    ))"""
_CHOSEN = f"""chosen as materialized (
  select threads.*, hostname, os_user, labels
  from threads left join provenance on provenance.source_id = threads.source_id
  where :runtime in ('', threads.runtime)
    and {IN_PROJECT}
    and ({_IS_ANY_USAGE} or (response_count = 0 and {_IS_CHOSEN.format("threads")}) or thread_id in (
      select thread_id from usage_totals as used where {_IS_CHOSEN.format("used")}
    ))
    and (:role in ('', role) or (:role = 'subagent' and role <> 'main'))
    and :host in ('', hostname, host_id)
    and :user in ('', os_user)
    and (:label = '' or exists (select 1 from json_each(labels) where :label in (key, key || '=' || value)))
    and (:session = '' or lineage_id in (
      select lineage_id from threads
      where thread_id = :session or (
        substr(thread_id, 1, length(:session)) = :session and :session not in (select thread_id from threads)
      )
    ))
    and (:tag = '' or thread_id in (select thread_id from tagged))
)"""
# A turn's bill and its commits meet in a window, since SQLite would join them without an index.
# The turns' own totals serve for a thread whose responses all pass the filters and belong to a turn.
_COMMIT_SHARES = """(
    with by_turns as materialized (
      select thread_id from chosen
      where has_spent_only_within(chosen.thread_id)
        and response_count = (select sum(response_count) from turns where turns.thread_id = chosen.thread_id)
    )
    select thread_id, sha, usd, responses, priced from (
      select
        thread_id, sha, share * sum(usd) over turn as usd, sum(responses) over turn as responses,
        sum(priced) over turn as priced, sha is not null or count(sha) over turn = 0 as is_paid
      from (
        select
          thread_id, turn_id, cast(null as text) as sha, 1.0 as share, sum(usd) as usd, count(*) as responses,
          count(usd) as priced
        from usage_events as used
        where in_period(ts) and is_chosen(used) and thread_id in (
          select thread_id from chosen
          where may_have_spent(thread_id) and thread_id not in (select thread_id from by_turns)
        )
        group by 1, 2
        union all
        select thread_id, turn_id, null, 1.0, usd, response_count, response_count - unpriced_responses
        from turns where response_count > 0 and thread_id in (select thread_id from by_turns)
        union all
        select thread_id, turn_id, sha, share, null, null, null from turn_commits where is_counted = 1
      )
      where thread_id in (select thread_id from chosen)
      window turn as (partition by thread_id, turn_id)
    )
    where is_paid and responses > 0
  )"""
_SUMS = {"summed_calls": CALLS, "summed_commands": COMMANDS, "summed_steps": STEPS}
# Times are told apart only as finely as they are shown. base/functions.py does the same, faster.
PERCENTILE = """(
    select min(longest) from (
      select max(value) as longest, sum(count(*)) over (order by max(value)) as so_far, sum(count(*)) over () as timed
      from NUMBERS
      group by value - value % case when value < 1000 then 1 when value < 10000 then 100 else 1000 end
    )
    where so_far * 100 >= timed * {1}
  )"""


def _from_rows(sums: Sums, threads: str = "chosen") -> str:
    if sums is STEPS:
        threads = f"(select thread_id from {threads}) as rest where may_have_spent(thread_id)"
    wanted = f"in_period(ts) and thread_id in (select thread_id from {threads})"
    return sums.select.format(f"{wanted} and is_chosen(used)" if sums is STEPS else wanted)


def _mostly_stored(sums: Sums) -> str:
    """Stored sums stand in for a thread whose rows all lie within the period."""
    has_spent, is_wanted = (
        ("may_have_spent(thread_id)", "is_chosen(used)") if sums is STEPS else ("true", "true")
    )
    return f"""(
    with whole as materialized (
      select thread_id from chosen
      where {has_spent}
      and exists (select 1 from {sums.table} as stored where stored.thread_id = chosen.thread_id) and (
        (:since = '' and :until = '') or not exists (
          select 1 from {sums.table} as stored
          where stored.thread_id = chosen.thread_id
            and case when in_period(first_at) and in_period(last_at) then false else true end
        )
      )
    )
    select * from {sums.table} as used where thread_id in whole and {is_wanted}
    union all {_from_rows(sums, "chosen where thread_id not in whole")})"""


SUMS_FROM_ROWS = {name: f"({_from_rows(sums)})" for name, sums in _SUMS.items()}


@dataclass(frozen=True, eq=False, repr=False)
class Dialect:
    macros: Mapping[str, str]
    chosen: str
    tables: Mapping[str, str]
    """Macros that are written with the other words."""


def _calendar(local_time: str) -> dict[str, str]:
    return {
        "local_day": f"substr({local_time}, 1, 10)",
        "local_month": f"substr({local_time}, 1, 7)",
        "local_week": f"date({local_time}, '-6 days', 'weekday 1')",
        "local_hour": f"cast(substr({local_time}, 12, 2) as integer)",
        "local_weekday": f"((cast(strftime('%w', {local_time}) as integer) + 6) % 7 + 1)",
    }


def _plain_bound(name: str, seconds_before: int) -> str:
    """The start of a time's text, in SQLite's own functions. Of those, only a JSON path's error quotes our words."""
    ago = """case ltrim(t, '0123456789') when 'min' then -t || ' minutes' when 'h' then -t || ' hours'
      when 'd' then -t || ' days' when 'w' then (-7 * t) || ' days' when 'mo' then -t || ' months'
      when 'y' then -t || ' years' end"""
    return f"""(select coalesce(case
      when t = 'today' then date('now') when t = 'yesterday' then date('now', '-1 day')
      when t glob '[0-9][0-9][0-9][0-9]-*' and coalesce(date(upper(t)), date(t || '-01')) is not null
        and t not glob '*[ t]*[+-]*' then replace(upper(rtrim(t, 'z')), ' ', 'T')
      when t glob '[0-9]*' then
        strftime('%Y-%m-%dT%H:%M:%S', strftime('%s', 'now', {ago}) / 900 * 900 - {seconds_before}, 'unixepoch')
    end, json_extract('[]', 'Without the plugin, {name} must be like 30d, 12h, 3mo, today or 2026-03-31, not ' || t))
    from (select lower(trim(:{name})) as t))"""


SQLITE = Dialect(
    {
        **_calendar("local_time(substr({0}, 1, 16), :tz)"),
        "in_period": _IN_PERIOD,
        "may_have_spent": f"""((:since = '' and :until = '') or {{0}} in (
          select thread_id from usage_totals where {_IN_PERIOD.format("ts")}
        ))""",
        "has_spent_only_within": f"""({IS_UNFILTERED} or not exists (
          select 1 from usage_totals as used
          where used.thread_id = {{0}} and ({_IN_PERIOD.format("ts")} and {_IS_CHOSEN.format("used")}) is not true
        ))""",
        "is_chosen": _IS_CHOSEN,
        "is_of_chosen": (
            "((select count(*) from chosen) = (select count(*) from threads) or {0} in (select thread_id from chosen))"
        ),
        "is_any_usage": _IS_ANY_USAGE,
        "ms_between": "cast(round((julianday({1}) - julianday({0})) * 86400000) as integer)",
        "minutes_ago": "strftime('%Y-%m-%dT%H:%M:%fZ', coalesce(nullif(:now, ''), 'now'), -({0}) || ' minutes')",
        "pricing_version": "(select value from settings where key = 'pricing_version')",
        "source_group": (
            "case when :by = 'host' then hostname when :by = 'user' then os_user "
            "when :by <> '' then (select value from json_each(labels) where key = substr(:by, 7)) end"
        ),
        "folded": "lower_case({0})",
        "as_search": "search_expression({0})",
        "percentile_ms": "percentile_of_times({0}, {1})",
        "in_scope": "true",
        "known_schema": str(SCHEMA_VERSION),
    },
    f"{_TAGGED},\n{_CHOSEN}",
    {"commit_shares": _COMMIT_SHARES, **{name: _mostly_stored(sums) for name, sums in _SUMS.items()}},
)
SCOPED = replace(SQLITE, macros={**SQLITE.macros, "in_scope": "{0} in (select value from json_each(:scope))"})
"""For checking only some threads: `:scope` is a JSON array of their ids."""
WITHOUT_PLUGIN = Dialect(
    {
        **SQLITE.macros,
        **_calendar("datetime({0})"),
        # No time has a ~, so one that starts with `until` comes before it.
        "in_period": (
            f"((:since = '' or {{0}} >= {_plain_bound('since', 0)}) "
            f"and (:until = '' or {{0}} < {_plain_bound('until', 1)} || '~'))"
        ),
        # These bounds need not fall on a quarter hour.
        "may_have_spent": "true",
        "has_spent_only_within": IS_UNFILTERED,
        "plan_usd": "null",
        "billing_day": "null",
        "folded": "lower({0})",
        "percentile_ms": PERCENTILE.replace("NUMBERS", "json_each('[' || {0} || ']')"),
        "as_search": """'"' || replace({0}, '"', ' ') || '"*'""",
    },
    f"tagged (thread_id) as (select thread_id from threads where false),\n{_CHOSEN}",
    SQLITE.tables,
)
_OF_SOURCE = "(select {0} from provenance where provenance.source_id = threads.source_id) as {0}"
_EVERY_THREAD = replace(
    SQLITE,
    macros={**SQLITE.macros, "is_of_chosen": "true"},
    chosen=f"""chosen as not materialized (
      select threads.*, {", ".join(map(_OF_SOURCE.format, ("hostname", "os_user", "labels")))} from threads
    )""",
)


def dialect_for(filters: Mapping[str, object]) -> Dialect:
    """Where no filter narrows `chosen`, it is not copied for each statement, which tells on a page of many."""
    return SQLITE if any(filters.get(name) for name in parameter_names(SQLITE.chosen)) else _EVERY_THREAD


def dialect_of(db: object) -> Dialect:
    """A connection to a target has one of its own."""
    return getattr(db, "dialect", SQLITE)


def expand(body: str, dialect: Dialect = SQLITE, declared: Iterable[Parameter] = ()) -> str:
    typed = {parameter.name: _typed(parameter) for parameter in declared}

    def macro(match: re.Match[str]) -> str:
        if not (template := dialect.macros.get(match[1])):
            return match[0]
        return template.format(*(word.strip() for word in match[2].split(",")), "")

    sql = _CALL.sub(lambda match: dialect.tables.get(match[1], match[0]), body)
    sql = _PARAMETER.sub(lambda match: typed.get(match[1], match[0]), _CALL.sub(macro, sql))
    if not _USES_CHOSEN.search(sql):
        return sql
    own = own_filters(body)
    chosen = _PARAMETER.sub(lambda match: "''" if match[1] in own else match[0], dialect.chosen)
    if opening := _WITH.match(sql):
        return f"with recursive {chosen},\n{opening[1]}{sql[opening.end() :]}"
    return f"with recursive {chosen}\n{sql}"


def own_filters(body: str) -> set[str]:
    """SQL that names :model or :branch itself gives it a meaning of its own, such as a pattern."""
    return {"model", "branch"}.intersection(parameter_names(body))


def _typed(parameter: Parameter) -> str:
    """A form sends every value as text, and one that was left out as empty text."""
    value = f":{parameter.name}"
    if parameter.default:
        value = "coalesce(nullif({}, ''), '{}')".format(value, parameter.default.replace("'", "''"))
    elif parameter.kind in ("integer", "number"):
        value = f"nullif({value}, '')"
    cast = {"integer": "bigint", "number": "double"}.get(parameter.kind)
    return f"cast({value} as {cast})" if cast else value


@lru_cache(maxsize=512)
def parameter_names(sql: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, _PARAMETER.findall(sql))))
