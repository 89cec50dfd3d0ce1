"""The verbs that a story can use in either runtime."""

import json
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from .context_window import Cache, ContextWindow
from .script import Project, Step
from .transcripts import ClaudeSession, ClaudeThread, CodexSession, Response
from .transcripts.billing import Call

ThreadT = TypeVar("ThreadT", bound=ClaudeThread | CodexSession)

CHARACTERS_PER_TOKEN = 3
TOKENS_PER_SECOND = 60


@dataclass
class Player(ABC, Generic[ThreadT]):
    """Plays steps into one thread, inventing the timings and token counts that stories leave out."""

    thread: ThreadT
    project: Project
    window: ContextWindow

    def __post_init__(self) -> None:
        self.dice = self.window.dice
        self.step = Step("idle", [])
        self._seen: set[str] = set()
        self._unexplored: list[Step] = []
        self._agents: dict[str, Player[Any]] = {}

    @property
    @abstractmethod
    def session(self) -> ClaudeSession | CodexSession:
        """The thread, for steps that need a person at the keyboard."""

    def play(self, steps: Iterable[Step]) -> None:
        for self.step in steps:
            getattr(self, self.step.verb)(*self.step.arguments)

    def do(self, *routines: str) -> None:
        for name in routines:
            self.play(self.project.routines[name])

    def explore(self, count: str) -> None:
        """Look around the project, in so many responses."""
        for _ in range(int(count)):
            if not self._unexplored:
                reads = [Step("read", [path]) for path in self.project.files]
                self._unexplored = [*self.project.browsing, *reads]
                self.dice.shuffle(self._unexplored)
            self.play([self._unexplored.pop()])

    def ask(self, text: str) -> None:
        if self.window.last_request:
            self.thread.wait(self.dice.triangular(25, 420, 60))
        self.session.prompt(text)

    def queue(self, text: str) -> None:
        self.session.queued_prompt(text)

    def idle(self, minutes: str) -> None:
        self.thread.wait(float(minutes) * 60)

    def interrupt(self) -> None:
        self.thread.wait(self.dice.uniform(8, 40))
        self.session.interrupt()

    def switch(self, model: str, effort: str) -> None:
        self.thread.model, self.thread.effort = model, effort
        self.window.invalidate()

    def answer(self, text: str) -> None:
        self.thread.reply(text.strip(), **self._response())

    def run(self, command: str, output: str = "", exit_code: str = "0") -> None:
        self.thread.run(command, output.rstrip(), exit_code=int(exit_code), **self._call(0.2))

    def start(self, command: str) -> None:
        """Run a command that never answers."""
        self.thread.run(command, None, **self._response())

    def grep(self, pattern: str, matches: str) -> None:
        self.run(f"rg -n {shlex.quote(pattern)}", matches)

    def read(self, path: str, text: str = "") -> None:
        self._seen.add(path)
        self.thread.read(path, text or self.project.files[path], **self._call(0.06))

    def edit(self, path: str, old: str, new: str) -> None:
        step = self.step
        if path not in self._seen:
            known = self.project.files.get(path, "")
            self.play([Step("read", [path, known if old in known else old])])
            self.step = step
        self.thread.edit(path, old, new, **self._call(0.1))

    def write(self, path: str, text: str) -> None:
        self._seen.add(path)
        self.thread.write(path, text, **self._call(0.1))

    def mcp(self, tool: str, arguments: str, result: str) -> None:
        server, name = tool.split(".")
        failed = result.startswith("Error")
        self.thread.mcp(server, name, json.loads(arguments), result, error=failed, **self._call(1.4))

    def commit(self, message: str) -> None:
        self.thread.commit(message, **self._response())

    def pull_request(self, number: str, title: str) -> None:
        pushed = f"To github.com:{self.project.repository}.git"
        self.play([Step("run", ["git push -u origin HEAD", pushed], took=2)])
        self.thread.pull_request(int(number), self.project.repository, title, **self._response())

    def merge(self, number: str) -> None:
        checks = f"gh pr checks {number} --json state | jq -r '.[].state' | sort | uniq -c"
        merged = f"✓ Squashed and merged pull request {self.project.repository}#{number}"
        merge = [f"gh pr merge {number} --squash --delete-branch", merged]
        self.play([Step("run", [checks, "      4 SUCCESS"], took=1.5), Step("run", merge, took=3)])

    def agent(self, role: str, description: str, brief: str) -> None:
        """Delegate the step's `steps`, and wait for the result."""
        self.launch(role, description, brief, background=False)
        self.collect(description)

    def follow_up(self, description: str, message: str) -> None:
        player = self._agents[description]
        player.thread.follow_up(message, **self._response())
        player.play(self.step.steps)

    def fork(self, title: str) -> None:
        self._play_copy(self.session.fork(), title)

    def _play_copy(self, copy: Any, title: str) -> None:
        copy.title(title, custom=True)
        replace(self, thread=copy, window=replace(self.window)).play(self.step.steps)

    def _delegate(self, child: ThreadT, description: str, cache: Cache) -> None:
        window = ContextWindow(self.dice, cache, self.dice.randint(11_000, 15_000), 4_000, 120_000)
        self._agents[description] = replace(self, thread=child, window=window)
        self._agents[description].play(self.step.steps)

    @abstractmethod
    def launch(self, role: str, description: str, brief: str, background: bool = True) -> None: ...

    @abstractmethod
    def collect(self, description: str) -> None: ...

    def _call(self, usual_seconds: float) -> Call:
        return {
            "seconds": (self.step.took or usual_seconds) * self.dice.uniform(0.85, 1.3),
            **self._response(),
        }

    def _response(self) -> Response:
        step = self.step
        written = step.arguments if step.verb in ("answer", "edit", "write") else step.arguments[:1]
        characters = sum(map(len, written)) + len(step.say or "")
        visible = characters // CHARACTERS_PER_TOKEN + self.dice.randint(90, 420)
        self.thread.wait(self.dice.uniform(1.2, 4) + visible / TOKENS_PER_SECOND)
        response = self.window.respond(self.thread.clock.now, visible, self.thread.effort)
        response["say"], response["thinking"] = step.say, step.think
        return response
