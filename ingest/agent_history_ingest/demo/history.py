"""Playing every story into a Claude Code home and a Codex home."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import itemgetter
from pathlib import Path
from random import Random

from . import schedule
from .allowance import Allowance
from .claude_player import ClaudePlayer
from .codex_player import CodexPlayer
from .context_window import Cache, ContextWindow
from .script import Project, Story, load_projects, load_stories
from .transcripts import Bill, ClaudeHome, ClaudeSession, CodexHome, CodexSession
from .transcripts.identifiers import Identifiers

CODE_FOLDER = "/home/dev/code"
# The developer moved to the one-hour cache this long ago.
ONE_HOUR_CACHE_AGE = timedelta(days=24)


@dataclass(frozen=True, slots=True)
class DemoHistory:
    """The two homes to sync, and the true bills that a sync of them must arrive at."""

    claude: Path
    codex: Path
    claude_billed: Bill
    codex_billed: Bill
    flagship_id: str
    """The session that shows the most. Its id is the same whatever `now` is."""

    @property
    def sources(self) -> dict[str, Path]:
        return {"claude": self.claude, "codex": self.codex}

    @property
    def billed(self) -> Bill:
        return self.claude_billed + self.codex_billed


def write_demo_history(folder: Path, now: datetime | None = None) -> DemoHistory:
    """Write six weeks that end at `now`, with working hours in its time zone (by default the local one).

    Give an empty folder: files that an earlier call wrote for another `now` are not removed.
    """
    if now is None or now.tzinfo is None:
        now = (now or datetime.now()).astimezone()
    stage, stories = Stage(folder, load_projects(), now), load_stories()
    # In order of time, because Codex's limits fill up across sessions.
    for start, story in sorted(((stage.start_of(story), story) for story in stories), key=itemgetter(0)):
        stage.play(story, start)
    flagship_id = _session_id(next(story for story in stories if story.flagship))
    claude, codex = stage.claude, stage.codex
    return DemoHistory(claude.save(), codex.save(), claude.billed, codex.billed, flagship_id)


class Stage:
    def __init__(self, folder: Path, projects: dict[str, Project], now: datetime) -> None:
        self.claude = ClaudeHome(folder / "claude")
        self.codex = CodexHome(folder / "codex")
        self._folder = folder
        self._projects = projects
        self._now = now
        self._allowance = Allowance()

    def start_of(self, story: Story) -> datetime:
        if not story.when.startswith("ended"):
            seconds = Random(story.title).uniform(0, 60)
            return schedule.start_of(story.when, self._now) + timedelta(seconds=seconds)
        # A story's length is known only by playing it, so it is rehearsed on a stage that is never saved.
        rehearsal = Stage(self._folder, self._projects, self._now).play(story, self._now)
        return self._now - (rehearsal.clock.now - self._now) - timedelta(minutes=int(story.when.split()[1]))

    def play(self, story: Story, start: datetime) -> ClaudeSession | CodexSession:
        project, age = self._projects[story.project], self._now - start
        setting = (f"{CODE_FOLDER}/{project.name}", start, story.model, story.branch, story.effort)
        player: ClaudePlayer | CodexPlayer
        if story.model.startswith("claude"):
            version = schedule.version_at(age, schedule.CLAUDE_VERSIONS)
            window = _window(story, "one_hour" if age < ONE_HOUR_CACHE_AGE else "five_minutes")
            player = ClaudePlayer(self.claude.session(_session_id(story), *setting, version), project, window)
        else:
            version = schedule.version_at(age, schedule.CODEX_VERSIONS)
            is_legacy, origin = version == schedule.LEGACY_CODEX, f"git@github.com:{project.repository}.git"
            thread = self.codex.session(None, *setting, legacy=is_legacy, origin_url=origin, version=version)
            player = CodexPlayer(thread, project, _window(story, "implicit"), self._allowance)
        player.session.title(story.title)
        player.play(story.steps)
        return player.session


def _session_id(story: Story) -> str:
    return Identifiers(story.title).uuid()


def _window(story: Story, cache: Cache) -> ContextWindow:
    dice = Random(story.title)
    size = dice.randint(19_000, 24_000)
    # The system prompt and tools are often still cached from another session.
    cached = dice.choice((0, 11_800, 11_800))
    return ContextWindow(dice, cache, size, story.pace, story.ceiling, cached)
