"""The verbs that only Claude Code has, or has in its own way."""

from .player import Player
from .transcripts import ClaudeSession, ClaudeThread

BUILT_IN_TOOLS = ("Agent", "Bash", "Edit", "Grep", "Read", "Skill", "WebSearch", "Write")
MODELS_BY_ROLE = {"Explore": "claude-haiku-4-5-20251001", "test-runner": "claude-sonnet-5-6"}


class ClaudePlayer(Player[ClaudeThread]):
    @property
    def session(self) -> ClaudeSession:
        assert isinstance(self.thread, ClaudeSession), f"A sub-agent cannot {self.step.verb}."
        return self.thread

    def grep(self, pattern: str, matches: str) -> None:
        arguments = {"pattern": pattern, "output_mode": "content"}
        self.thread.tool("Grep", arguments, matches.rstrip(), **self._call(0.15))

    def denied(self, command: str) -> None:
        self.thread.run(command, denied=True, seconds=0.02, **self._response())

    def rejected(self, command: str) -> None:
        self.thread.run(command, denied="user-rejected", **self._call(40))

    def background(self, command: str) -> None:
        arguments = {"command": command, "run_in_background": True}
        self.thread.tool("Bash", arguments, "Command running in background.", **self._response())

    def notify(self, result: str) -> None:
        self.thread.task_notification(result)

    def hook(self, feedback: str) -> None:
        self.session.hook_feedback(feedback)

    def skill(self, name: str, text: str) -> None:
        self.thread.skill(name, text, **self._response())

    def search(self, query: str, result: str) -> None:
        self.thread.web_search(query, result, **self._call(6))

    def tools(self, *extra: str) -> None:
        """Record the request's shape, with these tools beside the built-in ones."""
        self.thread.request_shape("You are a coding agent in a terminal.", (*BUILT_IN_TOOLS, *extra))
        self.window.invalidate()

    def retry(self) -> None:
        self.thread.api_error(retried=True)
        self.thread.wait(self.dice.uniform(2, 9))

    def fail(self, status: str, message: str) -> None:
        self.thread.api_error(int(status), message)

    def compact(self, summary: str) -> None:
        self.thread.wait(self.dice.uniform(35, 70))
        self.thread.compact(*self.window.compact(), summary)

    def undo(self) -> None:
        self.session.rewind()

    def cost_state(self) -> None:
        self.session.cost_state()

    def continue_in(self, title: str) -> None:
        self._play_copy(self.session.continue_in(), title)

    def launch(self, role: str, description: str, brief: str, background: bool = True) -> None:
        child = self.thread.subagent(
            brief,
            agent_type=role,
            description=description,
            model=MODELS_BY_ROLE.get(role),
            background=background,
            **self._response(),
        )
        self._delegate(child, description, "five_minutes")

    def collect(self, description: str) -> None:
        self._agents[description].thread.finish()
