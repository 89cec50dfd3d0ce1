"""`publish --review`: what it points at, that its lines remove that, and that it stays on this machine."""

import html
import re
import signal
import subprocess
import sys

import httpx
import pytest

from datasette_agent_history.sharing.reviewing import review
from invented import github_token, survivors

KEY, SLASHED = "Zq8vN2xK7pLw4RtY9mBc3HsD", "kQ7/x2Lp9Vb4Zr8TnW3y/Hc5Jd1Fg6Ms0AeU"
LEFT = {
    "random": [KEY, SLASHED],
    "host": ["billing.acme.internal", "shop-77.herokuapp.com", "10.4.2.19", "acme-widgets.com"],
    "person": ["Zoë Okafor", "Priyanka", "mjelinek"],
}


@pytest.fixture
def leaky(history):
    session = history.claude.session()
    session.prompt(
        f"Ask Priyanka or @mjelinek why <b>billing.acme.internal</b> wants {KEY} and not {SLASHED} or {github_token()}"
    )
    session.run("curl https://shop-77.herokuapp.com http://10.4.2.19:80 https://acme-widgets.com/a", "Fine")
    session.reply("Author: Zoë Okafor. Tell Linter to stop, as the linter is wrong, and the linter is slow.")
    session.reply(
        "See https://github.com/a/b, 127.0.0.1, version 1.2.3.4, self.app and TestCartTotalsWithCoupon2Items "
        "in 3f2a9c1d5e7b8a6f4c0d2e1b9a8f7c6d5e4b3a21, by toolu_01Vb7Rk2Xw9Lq4Zt8Nd3Jy6P."
    )
    history.sync()
    return history


def reviewed(copy):
    return review(copy.db, copy.report, copy.folder / "config.yaml")


def test_the_likeliest_leftovers_come_first_and_their_lines_remove_them(leaky, publish, monkeypatch):
    found = reviewed(publish(leaky))

    values = {kind: [each.value for each in listed] for kind, listed in found["leftovers"].items()}
    assert values == LEFT
    assert [
        (each["kind"], each["place"].value) for each in found["removed"] if each["kind"] == "github-token"
    ] == [("github-token", "[REDACTED:github-token-1]")]

    everything = [value for listed in LEFT.values() for value in listed]
    lines = ["redact:", "  literals:", *(f"    {found['config_line'](value)}" for value in everything)]
    (config := leaky.folder / "config.yaml").write_text("\n".join(lines), "utf-8")
    monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(config))
    again = publish(leaky)
    assert survivors(again.folder, everything) == []
    assert not any(reviewed(again)["leftovers"].values())


@pytest.mark.skipif(sys.platform == "win32", reason="it is stopped with a signal")
def test_the_review_is_served_on_loopback_and_written_nowhere(leaky):
    out = leaky.folder / "out"
    command = [sys.executable, "-m", "datasette_agent_history", "publish", out, "--review", "--db", leaky.db]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stdout if line.startswith("Serving at")).split()[2]
            before = {path: path.read_bytes() for path in out.iterdir()}
            with httpx.Client(trust_env=False, timeout=60, follow_redirects=True) as client:
                page = client.get(url).text
                link = html.unescape(re.search(r'href="([^"]+)">See it', page)[1])
                session = client.get(httpx.URL(url).join(link)).text
                elsewhere = client.get(url, headers={"host": "show.example.com"})
        finally:
            server.send_signal(signal.SIGINT)

    assert url.startswith("http://127.0.0.1:")
    assert "github-token" in page and github_token() not in page
    assert "&lt;b&gt;<mark>billing.acme.internal</mark>" in page
    assert KEY in session and "Back to the review" in session
    assert elsewhere.status_code == 403
    assert {path: path.read_bytes() for path in out.iterdir()} == before


async def test_a_plain_server_has_no_review(leaky, publish):
    client = (await publish(leaky).serve()).client

    assert (await client.get("/-/history/history/review")).status_code == 404
    assert leaky.run("publish", "--review", "--dry-run").exit_code == 2
