"""The verbs that only Codex has, or has in its own way."""

from dataclasses import replace

from .allowance import Allowance
from .context_window import ContextWindow
from .player import Player
from .script import Project
from .transcripts import CodexSession, Response

MODELS_BY_ROLE = {"explorer": "gpt-5.4-mini"}


class CodexPlayer(Player[CodexSession]):
    def __init__(
        self, thread: CodexSession, project: Project, window: ContextWindow, allowance: Allowance
    ) -> None:
        super().__init__(thread, project, window)
        self._allowance = allowance

    @property
    def session(self) -> CodexSession:
        return self.thread

    def search(self, query: str) -> None:
        self.thread.web_search(query, **self._response())

    def fail(self, message: str) -> None:
        self.thread.fail(message)

    def reach_limit(self) -> None:
        self._allowance.exhaust(self.thread)
        self.thread.fail("You've hit your usage limit.", "usage_limit_exceeded")

    def compact(self, summary: str) -> None:
        self.thread.wait(self.dice.uniform(25, 50))
        cached = self.window.cached
        self.thread.compact(
            *self.window.compact(), summary, cached=cached, output=self.dice.randint(1800, 3200)
        )

    def undo(self) -> None:
        if self.thread.legacy:
            self.thread.rollback()
        else:
            self.thread.revert()

    def fork(self, title: str) -> None:
        fork = self.thread.fork()
        fork.title(title)
        CodexPlayer(fork, self.project, replace(self.window), self._allowance).play(self.step.steps)

    def launch(self, role: str, description: str, brief: str, background: bool = True) -> None:
        child = self.thread.subagent(
            brief, agent_type=role, model=MODELS_BY_ROLE.get(role), **self._response()
        )
        window = ContextWindow(self.dice, "implicit", self.dice.randint(11_000, 15_000), 4_000, 120_000)
        player = CodexPlayer(child, self.project, window, self._allowance)
        self._agents[description] = player
        player.play(self.step.steps)

    def collect(self, description: str) -> None:
        self._agents[description].thread.finish(**self._response())

    def _response(self) -> Response:
        response = super()._response()
        self._allowance.spend(self.thread, response)
        return response
