"""The process that works ahead in a large publication only saves time: either may die without harm to the other."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only there is a second process used")

_START = """
import multiprocessing, os, pathlib, signal, sys, threading
from datasette_agent_history.redaction import ahead
is_busy = multiprocessing.get_context("fork").Event()
def _seek(*arguments):
    is_busy.set()
    signal.alarm(60)
    signal.pause()
ahead._LARGE_BYTES, ahead._seek = 0, _seek
# More than a pipe holds.
known = ahead.Redactor(ahead.Redaction(literals=tuple(f"value-{number}" for number in range(2000)))).known
with ahead.working_ahead(pathlib.Path(sys.argv[1])) as second:
    second.seek(known)
    is_busy.wait()
    (child,) = multiprocessing.active_children()
    (manager,) = (each for each in threading.enumerate()[1:] if not each.daemon)
"""


@pytest.mark.parametrize(
    ("steps", "exit_code"),
    [
        ("child.kill(); manager.join(); second.seek(known)", 0),
        ("second.stop(); child.kill(); manager.join()", 0),
        ("os.kill(os.getpid(), signal.SIGKILL)", -9),
    ],
)
def test_no_process_fails_or_stays_behind_when_one_is_killed(tmp_path, steps, exit_code):
    (tmp_path / "history.db").touch()
    command = [sys.executable, "-c", f"{_START}    {steps}", tmp_path / "history.db"]

    # This returns only when both have closed their output.
    done = subprocess.run(command, capture_output=True, text=True, timeout=30, check=False)

    assert (done.returncode, done.stderr) == (exit_code, "")
