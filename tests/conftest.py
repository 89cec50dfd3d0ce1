import pytest

from isolation import isolate
from support import History

pytest_plugins = [
    "given.archives",
    "given.copies",
    "given.machines",
    "given.repositories",
    "given.sessions",
    "given.sites",
    "given.spending",
    "given.status_lines",
    "given.syncs",
]


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    """No test, and no fixture of any scope, ever sees the real home or the agents' variables."""
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def home(session_home, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    isolate(monkeypatch, folder)
    return folder


@pytest.fixture
def history(tmp_path):
    return History(tmp_path)


@pytest.fixture(params=["claude", "codex"])
def agent(request, history):
    """Each runtime's home in turn, for a story that both can tell."""
    return getattr(history, request.param)


@pytest.fixture
def session(agent):
    """One turn: a prompt, a command and a reply. Two responses, of 10 output tokens each."""
    session = agent.session()
    session.prompt("Why does the cart test fail?")
    session.run("pytest", "1 failed", exit_code=1)
    session.reply("It ignores quantities.")
    return session


@pytest.fixture
def transcript(history, agent, session):
    """The session's file, saved."""
    history.save()
    (path,) = agent.folder.rglob("*.jsonl")
    return path


@pytest.fixture(scope="session")
def demo(session_home, tmp_path_factory):
    """The demo, synced once. Tests must not change it."""
    from agent_history_ingest.demo import write_demo_history

    history = History(tmp_path_factory.mktemp("demo"))
    history.written = write_demo_history(history.folder / "written")
    history.sync({"claude": history.written.claude, "codex": history.written.codex})
    return history
