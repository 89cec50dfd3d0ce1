"""A session with markup in every place that a transcript or a person can put text."""

MARKUP = (
    '"><img src=x onerror="window.ran=1"><script>window.ran=1</script><style>body{display:none}'
    " [link](javascript:window.ran=1) ![image](https://remote.invalid/a.png) zeppelin"
)


def write_hostile_session(history):
    """Sync it, and return the path of every page that shows some of it."""
    session = history.claude.session(cwd="/work/<img src=x onerror=ran=1>", branch=MARKUP, model=MARKUP)
    session.prompt(MARKUP)
    session.title(MARKUP)
    session.context(MARKUP)
    session.run(MARKUP, MARKUP, exit_code=1)
    session.run(MARKUP, f"ValueError: {MARKUP}", exit_code=1)
    session.write(MARKUP, MARKUP)
    session.run(MARKUP, MARKUP)
    session.tool(MARKUP, {MARKUP: MARKUP}, MARKUP * 20)
    child = session.subagent(MARKUP, agent_type=MARKUP)
    child.reply(MARKUP)
    child.finish()
    session.api_error(message=MARKUP, retried=True)
    session.reply(f"{MARKUP}\n\n```{MARKUP}\n{MARKUP}\n```\n\n```html\n{MARKUP}\n```")
    history.sync()
    assert history.run("tag", "thread", session.id, f"<style><b x>={MARKUP}").exit_code == 0
    rule = [MARKUP, "--category", "<style>", "--tag", "<style>", "--session", session.id]
    assert history.run("playbook", "add", *rule).exit_code == 0
    ours = [
        *("limits", "errors", "errors?like=<style>zeppelin", "playbook", "playbook?about=<style>zeppelin"),
        f"reflect/{session.id}",
        *("?period=all", "sessions", "search?q=zeppelin", "search?q=<style>zeppelin", "tags", "health"),
        *(f"session/{session.id}", f"session/{child.id}", f"lineage/{session.id}"),
    ]
    return session, [f"/-/history/history/{page}" for page in ours]
