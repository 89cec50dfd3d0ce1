from agent_history_ingest.machine.config import Redaction
from datasette_agent_history.base.history import reading
from datasette_agent_history.profile.material import read_turns
from datasette_agent_history.redaction.redactor import Redactor


def test_only_what_the_person_wrote_is_given_as_theirs(history):
    session = history.claude.session()
    session.prompt("Implement the following plan:\n\n# Paint it")
    asked = {"questions": [{"question": "Which colour?"}]}
    session.tool("AskUserQuestion", asked, details={"answers": {"Which colour?": "Blue"}})
    history.sync()

    with reading(history.db) as db:
        (turn,) = read_turns(db, session.id, Redactor(Redaction()))
    assert [speaker for speaker, _ in turn] == ["agent", "agent", "person"]
    assert turn[-1].text == "Blue"
