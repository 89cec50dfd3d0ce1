"""Several machines' histories, and where they push to."""

import json
import shutil
from contextlib import contextmanager

import duckdb
import pytest

from support import SHARED, History


class Machine(History):
    """A history whose every sync and command runs under its own host id and name."""

    def __init__(self, folder):
        super().__init__(folder)
        self.name = folder.name

    @contextmanager
    def _here(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("AGENT_HISTORY_HOST_ID", f"{self.name}-id")
            patch.setattr("platform.node", lambda: self.name)
            yield

    def sync(self, *arguments, **options):
        with self._here():
            return super().sync(*arguments, **options)

    def run(self, *arguments, **options):
        with self._here():
            return super().run(*arguments, **options)

    def say(self, prompt, output, **settings):
        session = self.claude.session(**settings)
        session.prompt(prompt)
        session.reply("Done.", output=output)
        return session

    def merge(self, *others):
        return self.json("merge", *(other.db for other in others))

    def failed_checks(self, *arguments):
        results = json.loads(self.run("check", "--json", *arguments).stdout)["results"]
        return [result for result in results if not result["ok"]]


@pytest.fixture
def machine(tmp_path):
    def build(name):
        made = Machine(tmp_path / name)
        made.claude, made.codex = (type(home)(home.folder, seed=name) for home in (made.claude, made.codex))
        return made

    return build


@pytest.fixture
def laptop(machine):
    return machine("laptop")


@pytest.fixture
def desktop(machine):
    return machine("desktop")


@pytest.fixture(params=["team.duckdb", "team"])
def target(request, tmp_path):
    return tmp_path / request.param


@pytest.fixture(scope="session")
def plainly():
    """Rows from a target, as someone would read it who has only DuckDB."""

    def rows(target, sql):
        is_file = target.suffix == ".duckdb"
        with duckdb.connect(str(target), read_only=True) if is_file else duckdb.connect() as db:
            if not is_file:
                # The views that follow the one asked for are slow to define.
                views, name = (target / "views.sql").read_text("utf-8"), sql.split("from ")[1].split()[0]
                db.execute(views[: views.index(";\n", views.index(f"view {name} as"))])
            return db.execute(sql).fetchall()

    return rows


@pytest.fixture
def configure(tmp_path, monkeypatch):
    def write(**settings):
        (tmp_path / "config.yaml").write_text(json.dumps(settings, default=str))
        monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(tmp_path / "config.yaml"))

    return write


def _cut_short(path):
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[: len(lines) * 2 // 3]))


def _share_out(folder, homes, parents):
    """Each fork is on one machine and its parent on the other. Other files are on both, some cut short."""
    pair = Machine(folder / "laptop"), Machine(folder / "desktop")

    def generation(thread_id):
        return 1 + generation(parents[thread_id]) if thread_id in parents else 0

    for runtime, home in homes.items():
        for each in pair:
            shutil.copytree(home, each.folder / runtime, copy_function=shutil.copyfile)
        paths = sorted(path.relative_to(home) for path in home.rglob("*.jsonl") if path.parent != home)
        for number, path in enumerate(paths):
            if (thread_id := path.stem[-36:]) in {*parents, *parents.values()}:
                (pair[generation(thread_id) % 2].folder / runtime / path).unlink()
            elif number % 3 < 2:
                _cut_short(pair[number % 3].folder / runtime / path)
    for each in pair:
        each.sync(save=False, labels={"desk": each.name})
    return pair


def _built(folder):
    whole = History(folder / "whole")
    parents = {}
    for start in (whole.claude.session, whole.codex.session, lambda: whole.codex.session(legacy=True)):
        for number in range(4):
            session = start()
            for step in range(3):
                session.prompt(f"Take step {step} of job {number}")
                session.run("make test", "passed", output=3)
                session.edit("cart.py", "old", "new", output=5)
                session.reply("Done.", output=7)
            if number == 1:
                session.subagent("Check it").reply("Checked.", output=11)
        for _ in range(2):
            parent, session = session, session.fork()
            parents[session.id] = parent.id
            session.prompt("Try another way")
            session.reply("Tried.", output=13)
    whole.sync()
    return whole, {name: whole.folder / name for name in ("claude", "codex")}, parents


def _recorded(folder):
    if not SHARED.is_dir():
        pytest.skip("the shared recordings are not here")
    homes = {name: SHARED / "recordings" / name / "home" for name in ("claude", "codex")}
    whole = History(folder / "whole")
    whole.sync(homes)
    whole.expected = [json.loads((home.parent / "expected.json").read_bytes()) for home in homes.values()]
    threads = [thread for expected in whole.expected for thread in expected["threads"]]
    return whole, homes, {each["id"]: each["parent"] for each in threads if each["relation"] == "fork"}


@pytest.fixture(scope="session", params=[_built, _recorded], ids=["built", "recorded"])
def overlapping(request, session_home, tmp_path_factory):
    """A whole history, two machines that hold overlapping parts of it, and their merge. Not to be changed."""
    folder = tmp_path_factory.mktemp("overlapping")
    whole, homes, parents = request.param(folder)
    laptop, desktop = _share_out(folder, homes, parents)
    merged = Machine(folder / "merged")
    merged.merge(laptop, desktop)
    return whole, laptop, desktop, merged
