"""A history whose sessions cross days, months, models and branches. A million output tokens of Sonnet cost $15."""

import pytest

from support import History

SONNET, HAIKU = "claude-sonnet-4-5-20250929", "claude-haiku-4-5-20251001"


def spend(thread, output):
    thread.reply("Done.", input=0, cached=0, cache_write=0, output=output)


@pytest.fixture(scope="session")
def spread(session_home, tmp_path_factory):
    """Synced once. Tests must not change it."""
    history = History(tmp_path_factory.mktemp("spread"))
    long = history.claude.session(at="2026-02-28T23:20:00Z")
    long.prompt("Rebuild the cart")
    spend(long, 2_800_000)
    long.wait(3 * 86400)
    long.branch = "checkout"
    long.prompt("Now the checkout")
    long.edit("src/Änderung.py", "a", "b", input=0, cached=0, cache_write=0, output=0)
    helper = long.subagent("Find the totals", model=HAIKU, input=0, cached=0, cache_write=0, output=0)
    spend(helper, 300_000)
    helper.finish()
    spend(long, 400_000)
    long.wait(40 * 86400)
    fork = long.fork()
    fork.prompt("Try it another way")
    spend(fork, 200_000)

    # New York's clocks go forward on this night.
    owned = history.codex.session(
        at="2026-03-08T04:50:00Z", origin_url="https://github.com/acme/shop.git", cwd="/acme"
    )
    for hour in range(4):
        owned.prompt(f"Tidy part {hour}")
        owned.run("pytest", "1 failed", exit_code=hour % 2, output=10_000)
        owned.wait(3600)

    unpriced = history.claude.session(
        at="2026-03-31T18:20:00Z", cwd="/work/blog", model="house-model", branch=""
    )
    unpriced.prompt("Draft a post")
    spend(unpriced, 1000)
    history.claude.session(at="2026-04-02T09:00:00Z", cwd="/work/blog").prompt("Never answered")
    old = history.claude.session(at="2023-05-10T12:00:00Z", cwd="/work/attic")
    old.prompt("Sweep the attic")
    spend(old, 100_000)
    (config := history.folder / "config.yaml").write_text("projects: {shop: [/work/shop]}")
    history.sync(config=config)
    history.json("tag", "thread", long.id, "outcome=good")
    history.json("tag", "thread", owned.id, "outcome=poor")
    return history
