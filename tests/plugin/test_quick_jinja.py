"""Our shortcuts draw what Jinja itself would."""

import jinja2
import pytest
from markupsafe import Markup

from datasette_agent_history.pages.quick_jinja import QuickEnvironment

TEMPLATE = """
{% macro bold(text, times=1) %}<b title="{{ text }}">{{ text }}{{ caller() if caller }}</b>{{ times }}{% endmacro %}
{% set kept %}{{ value }}{% endset %}{{ kept }} {{ kept ~ value }} {{ row.value }} {{ row.lacking }} {{ value|e }}
{% for each in [value] %}{% set n = 2 %}{{ bold(each, times=n) }} {{ loop.cycle(each) }}{% endfor %}
{% block last %}{% call bold(value) %}{{ value }}{% endcall %}{% endblock %}
"""


@pytest.mark.parametrize("value", ["<a href='x'>&amp;\"", Markup("<i>"), ["<"], 3, 0.5, True, None, ""])
def test_a_value_is_escaped_once_wherever_it_stands(value):
    ours, theirs = (
        kind(autoescape=True).from_string(TEMPLATE).render(value=value, row={"value": value})
        for kind in (QuickEnvironment, jinja2.Environment)
    )

    assert ours == theirs
