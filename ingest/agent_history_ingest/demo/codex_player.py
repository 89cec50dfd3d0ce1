"""The verbs that only Codex has, or has in its own way."""

from dataclasses import dataclass

from .allowance import Allowance
from .player import Player
from .transcripts import CodexSession, Response

MODELS_BY_ROLE = {"explorer": "gpt-5.4-mini"}


@dataclass
class CodexPlayer(Player[CodexSession]):
    allowance: Allowance

    @property
    def session(self) -> CodexSession:
        return self.thread

    def search(self, query: str) -> None:
        self.thread.web_search(query, **self._response())

    def fail(self, message: str) -> None:
        self.thread.fail(message)

    def reach_limit(self) -> None:
        self.allowance.exhaust(self.thread)
        self.thread.fail("You've hit your usage limit.", "usage_limit_exceeded")

    def compact(self, summary: str) -> None:
        self.thread.wait(self.dice.uniform(25, 50))
        cached = self.window.cached
        before, after = self.window.compact()
        self.thread.compact(before, after, summary, cached=cached, output=self.dice.randint(1800, 3200))

    def undo(self) -> None:
        if self.thread.legacy:
            self.thread.rollback()
        else:
            self.thread.revert()

    def launch(self, role: str, description: str, brief: str, background: bool = True) -> None:
        model = MODELS_BY_ROLE.get(role)
        child = self.thread.subagent(brief, agent_type=role, model=model, **self._response())
        self._delegate(child, description, "implicit")

    def collect(self, description: str) -> None:
        self._agents[description].thread.finish(**self._response())

    def _response(self) -> Response:
        response = super()._response()
        self.allowance.spend(self.thread, response)
        return response
