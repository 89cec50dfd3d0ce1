"""A plain message goes round the Markdown parser, and must come out as if it had not."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from datasette_agent_history.pages import prose

PIECES = [
    *"a1é .:|#->\"'!()]=+\t\n\r\0\xa0`*_~[<&\\",
    "a_b",
    "`a b`",
    "`<&>`",
    "``",
    "word ",
    "http://a.example",
]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
@example(' runs `a <b>` in snake_case, "quoted" > 1  ')
def test_a_line_looks_the_same_with_the_parser_and_without(text):
    assert prose.markdown(f"It{text}") == prose._parser(False).render(f"It{text}")
