"""A command that fails or is killed spoils no file, and what it leaves does not stay."""

import os
import signal
import subprocess
import sys

import pytest

from agent_history_ingest.machine.scratch import clear_abandoned, scratch_folder

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")
KILLED_AT = """
import importlib, os, signal, sys
from datasette_agent_history.cli import main
module, name = sys.argv.pop(1).split(":")
setattr(importlib.import_module(module), name, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
main()
"""


@pytest.mark.parametrize(
    ("step", "command"),
    [
        ("datasette_agent_history.sharing.publishing:verify", "publish OUT/copy"),
        ("agent_history_ingest.archive.restoring:_place", "restore ID --to OUT"),
        ("agent_history_ingest.machine.locations:flush", "export ID -o OUT/session.md"),
    ],
)
def test_the_next_sync_clears_what_a_killed_command_left(history, session, tmp_path, step, command):
    history.sync()
    out = tmp_path / "out"
    words = [word.replace("ID", session.id).replace("OUT", str(out)) for word in command.split()]
    killed = subprocess.run([sys.executable, "-c", KILLED_AT, step, *words, "--db", history.db])
    assert killed.returncode == -signal.SIGKILL and any(path.is_file() for path in out.rglob("*"))

    history.sync()

    assert [path for path in out.rglob("*") if path.is_file() or path.name.startswith(".")] == []


def test_a_folder_in_use_is_left(tmp_path):
    with scratch_folder(tmp_path) as folder:
        clear_abandoned()
        assert folder.is_dir()
    assert list(tmp_path.iterdir()) == []


def test_an_export_that_fails_leaves_the_earlier_file(history, session, tmp_path):
    import resource

    session.reply("Long. " * 20_000)
    history.sync()
    (out := tmp_path / "session.md").write_text("Earlier")
    result = subprocess.run(
        [
            sys.executable,
            "-m",
            "datasette_agent_history",
            "export",
            session.id,
            "-o",
            out,
            "--db",
            history.db,
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )

    assert (result.stderr, out.read_text()) == (f"Error: Cannot write {out}: File too large.\n", "Earlier")


def test_an_export_follows_a_link_keeps_the_mode_and_spares_our_own_files(
    history, archive, session, tmp_path
):
    history.sync()
    (page := tmp_path / "page.md").write_text("Earlier")
    page.chmod(0o644)
    (link := tmp_path / "link.md").symlink_to(page)

    for out in (link, os.devnull):
        assert history.run("export", session.id, "-o", out).exit_code == 0
    assert (link.is_symlink(), page.stat().st_mode & 0o777, "cart" in page.read_text()) == (True, 0o644, True)
    assert history.run("export", session.id, "-o", archive.folder / "README.md").exit_code == 1


@pytest.mark.parametrize(
    ("step", "command"),
    [
        ("agent_history_ingest.reading.foreign_database:_connect", "sync --codex CODEX --db DB"),
        ("agent_history_ingest.readers.codex_server.launching:_Server", "sync --codex-server CODEX --db DB"),
        ("datasette_agent_history.cli.serve:_serve", "demo --port 0"),
    ],
)
def test_copies_among_the_temporary_files_go_after_a_kill(history, tmp_path, step, command):
    history.codex.session().prompt("A private matter")
    history.save()
    for name in ("state_5.sqlite", "state_5.sqlite-wal") if "foreign" in step else ():
        (history.codex.folder / name).write_bytes(b"A private matter")
    (temporary := tmp_path / "temporary").mkdir()
    (tmp_path / "codex-program").mkdir()
    (tmp_path / "codex-program/codex").touch(0o700)
    words = [{"CODEX": history.codex.folder, "DB": history.db}.get(word, word) for word in command.split()]
    environment = os.environ | {"TMPDIR": str(temporary), "PATH": str(tmp_path / "codex-program")}
    killed = subprocess.run([sys.executable, "-c", KILLED_AT, step, *words], env=environment)
    assert killed.returncode == -signal.SIGKILL and any(path.is_file() for path in temporary.rglob("*"))

    history.sync()

    assert list(temporary.iterdir()) == []
