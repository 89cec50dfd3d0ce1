import pytest

from agent_history_ingest.model.headlines import headline


@pytest.mark.parametrize(
    ("requests", "title"),
    [
        (["Implement the following plan:\n\n# Plan: Split the cart\n\nFirst..."], "Split the cart"),
        (["Implement the following plan:\n\n## Context\n\nThe cart is slow."], "The cart is slow."),
        (["/review the login form"], "the login form"),
        (["/review 158"], "/review 158"),
        (["/review", "158", "Push it"], "/review 158"),
        (["2", "Look at the footer"], "Look at the footer"),
        (["/debug - why is it red?"], "why is it red?"),
        (["/review", "Look at the footer"], "Look at the footer"),
        (["hi", "[Image]", "Centre the banner"], "Centre the banner"),
        (["<ide_note>Why is it red?</ide_note>"], "Why is it red?"),
        (["Resume 019f0001-1111-7222-8333-444444444444 now"], "Resume now"),
        (["/usr/bin/env is missing"], "/usr/bin/env is missing"),
        (["hi"], "hi"),
        (["word " * 19 + "unbreakable"], "word " * 18 + "word…"),
    ],
)
def test_a_title_says_what_was_wanted(requests, title):
    assert headline(requests) == title
