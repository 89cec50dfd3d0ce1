"""The pages about many sessions: the overview, the questions and the lists."""

from itertools import count

from ...base.capabilities import named
from ...base.spreadsheet import as_csv
from ...pages import contexts, question_page
from ...questions.asking import capability_of
from ...questions.question import Question
from ...questions.registry import built_in, questions_in
from .addresses import NOWHERE, ROOT, Listing, list_file, question_file
from .writing import Writer

_UTC = {"tz": "UTC"}
_SESSIONS_ON_A_PAGE = 100


def write_front(writer: Writer) -> None:
    answer = named("overview").answer(writer.history, _UTC | {"period": "all", "advise": "no"}, "web")
    writer.page("index.html", "overview.html", answer, **contexts.overview(answer, writer.links))
    answer = named("questions").answer(writer.history, {}, "web")
    unanswered = [each.name for each in questions_in(built_in()) if not _write_question(writer, each)]
    writer.page(
        "questions.html", "questions.html", answer, unanswered=unanswered, **contexts.questions(answer)
    )


def _write_question(writer: Writer, question: Question) -> int:
    """Returns how many rows answer it."""
    given = _UTC if "tz" in question.parameters else {}
    found = capability_of(question).answer(writer.history, given, "web")
    table = f"questions/{question.name}.csv"
    writer.file(table, as_csv(found["_answer"].columns, found["_answer"].rows))

    def here(ending: str = "", _page: int | None = None, **_: object) -> str:
        return (
            ROOT + question_file(question.name, _page)
            if _page
            else ROOT + table
            if ending == ".csv"
            else NOWHERE
        )

    for page in count(1):
        context = question_page.introduction(question)
        context |= question_page.shown(writer.history.db, question, found, given, writer.links, page)
        writer.page(question_file(question.name, page), "question.html", context, here)
        if page == context["pages"]:
            break
    return len(found["_answer"].rows)


def write_lists(writer: Writer) -> None:
    """Each that a page points to, as a list may to another."""
    while waiting := [
        each for each in writer.links.lists if not (writer.site.folder / list_file(each)).exists()
    ]:
        for listing in waiting:
            _write_list(writer, listing)


def _write_list(writer: Writer, listing: Listing) -> None:
    given = dict(listing)

    def here(**changes: object) -> str:
        if "sort" in changes and given.keys() - {"sort"}:
            return NOWHERE
        # Few filters can be combined, so a change that has no list starts from all sessions.
        address = writer.links.page("sessions", **given | changes)
        return writer.links.page("sessions", **changes) if address == NOWHERE else address

    for page in count(1):
        paging = {"page": page, "limit": _SESSIONS_ON_A_PAGE}
        answer = named("sessions").answer(writer.history, given | _UTC | paging, "web")
        writer.page(list_file(listing, page), "sessions.html", answer, here, args=given)
        if page == answer["pages"]:
            return
