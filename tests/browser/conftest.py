import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from urllib.request import ProxyHandler, build_opener

import pytest

_CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
_FLAGS = [
    "--no-sandbox",
    "--disable-gpu",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_SERVER = """
import socket, sys, uvicorn
from datasette.app import Datasette
config = uvicorn.Config(Datasette([sys.argv[1]]).app(), log_level="error")
uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[2]))])
"""


@contextmanager
def served(db):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address, number = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        process = subprocess.Popen([sys.executable, "-c", _SERVER, db, str(number)], pass_fds=[number])
    try:
        build_opener(ProxyHandler({})).open(f"{address}/-/versions.json", timeout=60).close()
        yield address
    finally:
        process.kill()
        process.wait()


# Playwright's event loop must be gone before another module's asynchronous tests start.
@pytest.fixture(scope="module")
def browser(session_home):
    if not _CHROMIUM:
        pytest.skip("no Chromium is installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=_CHROMIUM, args=_FLAGS)


@pytest.fixture(scope="module")
def window(browser):
    """A module's tests open tabs in it, since a window of their own would cost seconds each."""
    window = browser.new_context(viewport={"width": 1280, "height": 800})
    window.new_page()  # Chromium closes a window with its last tab.
    return window


@pytest.fixture
def page(window):
    """Fails the test on any console error, and on any request to another host."""
    page, faults = window.new_page(), []
    page.set_default_timeout(15_000)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def synced(demo):
    """The history that `site` serves. A module may name another."""
    return demo


@pytest.fixture(scope="module")
def site(browser, synced, tmp_path_factory):
    """The address of a copy of it."""
    folder = tmp_path_factory.mktemp("site")
    for file in synced.folder.glob("*.db"):
        shutil.copy(file, folder)
    with served(folder / synced.db.name) as address:
        yield address


@pytest.fixture
def start(page):
    """Serves a database until the test ends."""
    with ExitStack() as servers:
        yield lambda db: servers.enter_context(served(db))
        page.goto("about:blank")
