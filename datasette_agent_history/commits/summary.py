"""What `commit` found, in words: for a terminal, or for the description of a pull request."""

from ..base.formatting import counted, money, percent
from ..base.history import Clean
from ..base.markdown import inert, one_line
from ..base.records import Record


def totals_of(found: Record) -> list[str]:
    added, by_agents = found["lines_added"], found["agent_lines"]
    facts = [f"{counted(len(found['commits']), 'commit')} from {counted(len(found['sessions']), 'session')}"]
    if added:
        facts.append(f"agents wrote {percent(by_agents / added)} of {counted(added, 'added line')}")
    if found["usd"] is not None:
        facts.append(f"{money(found['usd'])} at list prices")
    if found["unpriced_responses"]:
        facts.append(f"{counted(found['unpriced_responses'], 'response')} unpriced")
    return facts


def prompts_of(session: Record) -> list[str]:
    return list(dict.fromkeys(text for turn in session["turns"] for text in turn["asked"]))


def as_markdown(found: Record, clean: Clean) -> str:
    """The prompts must have been cleaned before they were cut short."""
    lines = ["## How this was made", "", "; ".join(totals_of(found)) + "."]
    for session in found["sessions"]:
        facts = [session["runtime"], session["model"], session["usd"] and money(session["usd"])]
        lines += ["", f"### {one_line(clean(session['title'] or 'Untitled'))}", ""]
        lines.append(one_line(clean(" · ".join(filter(None, facts)))))
        for prompt in prompts_of(session):
            lines += ["", f"> {one_line(prompt)}"]
    return inert("\n".join(lines))
