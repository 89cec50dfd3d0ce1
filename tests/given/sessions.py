"""Short sessions, and the ids that a command lists."""

import pytest


@pytest.fixture
def said(history):
    """Builds a Claude Code session of one prompt and one reply."""

    def build(prompt, reply="Done.", **settings):
        session = history.claude.session(**settings)
        session.prompt(prompt)
        session.reply(reply)
        return session

    return build


@pytest.fixture
def listed(history):
    """Runs a command, and gives the ids of its results."""
    return lambda *arguments: [each["id"] for each in history.json(*arguments)["results"]]
