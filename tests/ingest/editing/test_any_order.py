"""Whatever is done, in whatever order, no session is lost unless it was forgotten, and then it stays away."""

import json
import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from agent_history_ingest.archive.catalogue import Archive
from agent_history_ingest.demo.transcripts import jsonl
from exported_traces import lines, simple_run
from given.machines import Machine

WORD = re.compile(r"zq\d+x")
KINDS = ("claude", "codex", "legacy", "traces")
numbers, sides = st.integers(0, 59), st.sampled_from([0, 1])


@dataclass(eq=False)
class Told:
    """A session, as the test knows it."""

    id: str
    path: Path
    story: object = None
    own: list = field(default_factory=list)
    copied: list = field(default_factory=list)


class Side:
    """A machine, and what its history must hold."""

    def __init__(self, folder):
        self.history, self.archive = Machine(folder), Archive(folder / "history.db")
        self.history.claude._seed = self.history.codex._seed = folder.name
        self.sources = {
            "claude": folder / "claude",
            "codex": folder / "codex",
            "agents-sdk": folder / "traces",
        }
        for root in self.sources.values():
            root.mkdir(parents=True)
        self.sessions, self.known, self.forgotten, self.purged = [], set(), set(), set()
        self.is_intact = True

    def on_disk(self):
        files = [path for root in self.sources.values() for path in root.rglob("*.jsonl")]
        return {word for path in files for word in WORD.findall(path.read_text("utf-8"))}

    def sync(self, **options):
        report = self.history.sync(self.sources, **options)
        assert not (self.is_intact and report.problems)
        self.known |= self.on_disk()

    def forget(self, sessions):
        self.forgotten |= set(sessions)
        self.purged |= {word for each in self.forgotten for word in each.own} & self.known

    def wanted(self):
        return self.known - {word for each in self.forgotten for word in each.own}

    def archived(self):
        sound = [path.stem for path in self.archive.pieces.files() if self.archive.pieces.is_sound(path.stem)]
        return set(WORD.findall(b"".join(self.archive.pieces.contents(sound)).decode()))


class AnyOrder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.sides = [Side(self.folder / name) for name in ("laptop", "desktop")]
        self.words = 0

    def teardown(self):
        shutil.rmtree(self.folder)

    def say(self, told):
        self.words += 1
        told.own.append(word := f"zq{self.words}x")
        if told.story is None:
            with told.path.open("a") as file:
                file.write(lines(simple_run(f"trace_{self.words}", word, told.id)))
            return
        told.story.prompt(word)
        told.story.reply("Done.")
        for file in getattr(told.story, "files", [told.story]):
            jsonl.save(file.path, file.lines)

    def tell(self, side, story, copied=()):
        path = story.files[0].path if hasattr(story, "files") else story.path
        side.sessions.append(told := Told(story.id, path, story, copied=list(copied)))
        self.say(told)

    def pick(self, sessions, number):
        return [sessions[number % len(sessions)]] if sessions else []

    def live(self, side, number):
        return self.pick([each for each in side.sessions if each.path.exists()], number)

    def stored(self, side, number):
        everyone = [each for one in self.sides for each in one.sessions]
        return self.pick([each for each in everyone if set(each.own) & side.wanted()], number)

    @initialize(kinds=st.lists(st.tuples(sides, st.sampled_from(KINDS)), min_size=3, max_size=5))
    def begin(self, kinds):
        for side, kind in kinds:
            self.start(side, kind)
        for side in self.sides:
            side.sync()

    @rule(side=sides, kind=st.sampled_from(KINDS))
    def start(self, side, kind):
        side = self.sides[side]
        if kind == "traces":
            # All in one file, which is named for the first of them.
            name, folder = f"{side.history.name}-support-", side.sources["agents-sdk"]
            count = sum(each.story is None for each in side.sessions)
            side.sessions.append(told := Told(f"{name}{count:02}", folder / f"{name}00.jsonl"))
            self.say(told)
        elif kind == "claude":
            self.tell(side, side.history.claude.session())
        else:
            self.tell(side, side.history.codex.session(legacy=kind == "legacy"))

    @rule(side=sides, number=numbers)
    def append(self, side, number):
        for told in self.live(self.sides[side], number):
            self.say(told)

    @rule(side=sides, number=numbers)
    def fork(self, side, number):
        side = self.sides[side]
        for told in self.live(side, number):
            if told.story and told not in side.forgotten:
                self.tell(side, told.story.fork(), told.own + told.copied)
                side.sync()

    @rule(side=sides, number=numbers)
    def delete(self, side, number):
        for told in self.live(self.sides[side], number):
            told.path.unlink()

    @rule(side=sides, full=st.booleans())
    def sync(self, side, full):
        self.sides[side].sync(full=full)

    @rule(side=sides, number=numbers)
    def forget(self, side, number):
        side = self.sides[side]
        for told in self.stored(side, number):
            result = side.history.run("forget", told.id, "--yes")
            assert result.exit_code == (1 if side.archive.sweep_owed.exists() else 0), result.output
            side.forget([told])

    @rule(side=sides)
    def merge(self, side):
        ours, theirs = self.sides[side], self.sides[1 - side]
        ours.history.merge(theirs.history)
        ours.known |= theirs.known
        ours.is_intact &= theirs.is_intact
        ours.forget(theirs.forgotten)

    @rule(side=sides, number=numbers)
    def restore(self, side, number):
        side, out = self.sides[side], Path(tempfile.mkdtemp(dir=self.folder))
        for told in self.stored(side, number):
            result = side.history.run("restore", told.id, "--to", out, "--json")
            if result.exit_code:
                assert not side.is_intact or "something that was forgotten" in result.output
                assert not side.is_intact or side.forgotten
                continue
            written = [Path(path).read_text("utf-8") for path in json.loads(result.stdout)["written"]]
            assert not side.purged.intersection(WORD.findall("".join(written)))
            if told in side.sessions and told.story and not told.path.exists():
                side.history.json("restore", told.id)

    @rule(
        side=sides, number=numbers, how=st.sampled_from(["delete", "cut", "flip"]), where=st.integers(0, 999)
    )
    def damage(self, side, number, how, where):
        side = self.sides[side]
        files = [*side.archive.pieces.files(), *side.archive.folder.glob("sources/*/*.json")]
        # Not by name, which is a hash of the temporary folder.
        for path in self.pick(sorted(files, key=lambda each: (each.suffix, each.stat().st_size)), number):
            content, side.is_intact = bytearray(path.read_bytes()), False
            if how == "delete" or not content:
                path.unlink()
                continue
            content[where % len(content)] ^= 1
            path.write_bytes(content if how == "flip" else content[: len(content) // 2])

    @precondition(lambda self: any(side.is_intact for side in self.sides))
    @rule(side=sides)
    def lose_the_database(self, side):
        if (side := self.sides[side]).is_intact:
            for path in side.history.folder.glob("history.db*"):
                path.unlink()
            side.sync(full=True)

    @invariant()
    def each_history_holds_what_it_should(self):
        for side in self.sides:
            held = set(side.history.column("select text from items where kind = 'prompt'"))
            threads = set(side.history.column("select thread_id from threads"))
            assert side.wanted() <= held
            assert not (held & side.purged or threads & {each.id for each in side.forgotten})
            if side.is_intact:
                assert side.wanted() <= side.archived()
                assert not side.archive.sweep_owed.exists()
            if not side.archive.sweep_owed.exists():
                assert not side.archived() & side.purged


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(
    max_examples=12,
    stateful_step_count=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
