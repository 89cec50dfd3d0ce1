"""Forks that copy their parent's lines, as Claude Code's do, and Codex's in its legacy format."""

from pathlib import Path

from agent_history_ingest.demo.transcripts import ClaudeHome, ClaudeSession, CodexHome, CodexSession

from .material import Material

_OUTPUT = (18, 70, 366, 1_124, 2_984, 15_139, 30_031)


class Forks:
    """One session, to be forked. Each fork takes one turn of its own."""

    def __init__(self, runtime: str, folder: Path) -> None:
        self.material = Material(1)
        self.home = ClaudeHome(folder) if runtime == "claude" else CodexHome(folder)
        home = self.home
        self.newest = home.session() if isinstance(home, ClaudeHome) else home.session(legacy=True)
        self.turns = 0

    def chain(self, forks: int) -> None:
        """Each is a fork of the one before."""
        self._turn(self.newest, [40])
        for _ in range(forks):
            self._fork(self.newest)

    def fan(self, forks: int, turns: int) -> None:
        """All are forks of one session of this many turns."""
        parent = self.newest
        for _ in range(turns):
            self._turn(parent, [3 * self.material.draw(_OUTPUT) for _ in range(9)])
        for _ in range(forks):
            self._fork(parent)

    def _fork(self, parent: ClaudeSession | CodexSession) -> None:
        self.newest = parent.fork()
        self.newest.wait(60)
        self._turn(self.newest, [40])

    def _turn(self, session: ClaudeSession | CodexSession, output_sizes: list[int]) -> None:
        material = self.material
        self.turns += 1
        session.prompt(f"Step {self.turns}: {material.cut(material.words, 60)}")
        for size in output_sizes:
            session.run(f"cat {material.rng.choice(material.paths)}", material.code(size))
        session.reply(material.cut(material.words, 60), output=material.size(250, 1.0, 8_000))
