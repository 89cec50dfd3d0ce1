"""Write transcripts in the agents' own formats, so that a test reads as a story.

    home = ClaudeHome(folder)
    session = home.session(at="2026-12-01T10:00:00Z")
    session.prompt("Why does the cart test fail?")              # 10:00:00
    session.run("pytest", "1 failed", exit_code=1, seconds=2)   # called 10:00:01, answered 10:00:03
    session.reply("It ignores quantities.", output=40)          # 10:00:04
    home.save()

**Time.** A step is stamped with its thread's clock, which then moves on one second. A tool is answered
`seconds` (by default 1) after its call. `wait` adds to the clock. Bookkeeping, such as a title, takes no
time. Sub-agents and forks have clocks of their own, which start from their parent's.

**Usage.** A reply or a tool call is one response, of 100 uncached input tokens and 10 output tokens
unless told otherwise (see `Response`). `billed` is the true sum, for a thread or a whole home.

**Ids** depend only on the story. Give two homes different seeds if they tell the same one.
"""

from .billing import Bill, Response
from .claude import ClaudeHome, ClaudeSession
from .claude_thread import ClaudeThread
from .codex import CodexHome, CodexSession

__all__ = ["Bill", "ClaudeHome", "ClaudeSession", "ClaudeThread", "CodexHome", "CodexSession", "Response"]
