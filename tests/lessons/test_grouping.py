from datasette_agent_history.lessons.grouping import Grouping


def placed(*signatures, known=()):
    grouping = Grouping(known)
    templates = [grouping.place("Bash", text, str(number)) for number, text in enumerate(signatures)]
    return [(template.id, " ".join(template.words)) for template in templates]


def test_signatures_that_differ_in_one_word_of_four_share_a_template():
    assert placed("no module named rich", "no module named click") == [("0", "no module named <*>")] * 2


def test_one_word_of_three_another_length_or_another_first_word_is_too_much():
    signatures = ["cannot open door", "cannot open lid", "cannot open the door", "must open the door"]

    assert placed(*signatures) == list(zip("0123", signatures, strict=True))


def test_a_first_word_with_a_digit_may_vary():
    assert placed("E501 line is long", "W505 line is long") == [("0", "<*> line is long")] * 2


def test_only_the_same_tools_earlier_templates_are_taken_up():
    known = [("theirs", "Read", "no module named <*>"), ("ours", "Bash", "no module named <*>")]

    assert placed("no module named rich", known=known) == [("ours", "no module named <*>")]
