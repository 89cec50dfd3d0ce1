"""The capabilities of asking: the list of questions, each question, and SQL of the person's own."""

from collections.abc import Mapping

from ..base.capabilities import Capability, capability
from ..base.history import History
from ..base.parameters import On, Parameter
from ..base.records import Record
from .answers import ask, run_sql, values_for
from .macros import dialect_of, expand, parameter_names
from .plans import warnings_about
from .question import Question
from .registry import questions_in, registry_for
from .summaries import described, ignored_filters
from .uncounted import uncounted_in
from .unsearched import unsearched, unseen_by

PAIRS = Parameter("pairs", "A parameter.", "pairs", cli=On("-p --param"), web=None, mcp=None)


@capability("questions")
def questions(history: History) -> Record:
    """List the questions that can be asked."""
    return {"results": [described(question) for question in questions_in(registry_for(history))]}


@capability(
    "sql",
    Parameter("sql", "One SELECT.", "pasted", required=True, cli=On("query")),
    PAIRS,
    example='agent-history sql "select title, usd from sessions order by usd desc limit :n" -p n 5',
    for_agents="It is SQLite, over sessions, threads, turns, items, item_blobs, usage_events (sum tokens only here), "
    "file_touches, git_refs and tags. sqlite_master has the columns.",
    more="Call again with next_offset as offset for further rows. Use substr() to read more of a long value.",
    is_paged=True,
    on_targets=True,
    needs="execute-sql",
)
def own_sql(history: History, sql: str, pairs: Mapping[str, str]) -> Record:
    """Run SQL that only reads.

    The command reads it from standard input if it is given as -.
    """
    sql = expand(sql, dialect_of(history.db))
    blank = dict.fromkeys(parameter_names(sql), "")
    warnings = [f"The query has no :{key}, so that was ignored." for key in pairs if key not in blank]
    warnings += unseen_by(history.db, sql)
    return {"warnings": warnings} | run_sql(history.db, sql, {**blank, **pairs}, history.most_rows).document


def capability_of(question: Question) -> Capability:
    def answer(history: History, filters: Mapping[str, object]) -> Record:
        found = ask(history.db, question, filters, history.most_rows)
        doubts = warnings_about(history.config, history.db) if "plan_usd(" in question.body else []
        if "as_search(" in question.body:
            doubts += unsearched(history.db, values_for(history.db, question, filters))
        warnings = ignored_filters(question, filters) + doubts
        uncounted = uncounted_in(history.db, question, filters, found)
        return {"warnings": warnings, "uncounted": uncounted} | found.document

    return Capability(
        question.name,
        f"{question.title}. {question.about}",
        answer,
        filters=question.parameters,
        more="Call again with next_offset as offset for further rows, or with filters for fewer.",
        is_paged="offset" not in question.parameters,
        on_targets=True,
        needs="view-query",
    )
