"""The two promises, held against what each release left in fixtures/."""

import hashlib
import json
import shutil
import tomllib

import pytest
from packaging.version import Version

from agent_history_ingest import __version__
from agent_history_ingest.machine.config import load_config
from promises.freeze import stored
from promises.surface import surface
from support import ROOT, History

RELEASES = sorted(folder.name for folder in (ROOT / "fixtures").iterdir() if folder.is_dir())


@pytest.fixture(params=RELEASES)
def release(request, tmp_path):
    history = History(shutil.copytree(ROOT / "fixtures" / request.param, tmp_path / "kept"))
    history.expected = json.loads((history.folder / "expected.json").read_bytes())
    return history


def lost(release):
    release.json("sync")  # Migrations run when a file is opened to write.
    now = json.loads(json.dumps(stored(release)))
    return [row for name, rows in release.expected["stored"].items() for row in rows if row not in now[name]]


def test_the_version_is_one_and_no_release_is_later():
    assert tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"] == __version__
    assert max(map(Version, RELEASES)) <= Version(__version__)


async def test_nothing_has_left_the_public_surface(release):
    release.json("sync")
    promised = set((release.folder / "surface.txt").read_text("utf-8").splitlines())
    assert sorted(promised - await surface(release.db, release.expected["session"])) == []


def test_the_history_and_its_notes_open_whole(release):
    shutil.rmtree(release.folder / "history.archive")
    assert lost(release) == []
    assert release.run("check").exit_code == 0


def test_the_archive_alone_rebuilds_the_history(release):
    release.db.unlink()
    assert lost(release) == []


def test_the_archive_gives_a_transcript_back_byte_for_byte(release, tmp_path):
    release.json("sync")
    release.json("restore", release.expected["session"], "--to", tmp_path / "back")
    (transcript,) = (tmp_path / "back").rglob(f"{release.expected['session']}.jsonl")
    assert hashlib.sha256(transcript.read_bytes()).hexdigest() == release.expected["transcript"]


def test_the_config_means_what_it_meant(release):
    config = load_config(release.folder / "config.yaml")
    assert config.database() == release.db
    assert (config.window_days, config.mcp.sql, config.redact.literals) == (36500, False, ("Project Heron",))
    assert (config.push[0].level, config.profile.chunk_tokens, config.notify) == ("dialogue", 8000, ["cat"])
    assert config.prices["house-model"]
