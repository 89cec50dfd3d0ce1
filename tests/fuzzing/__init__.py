"""Fuzzing. The usual run is short and always the same; `FUZZ_SECONDS=120` gives each test that long, at random."""

import os
import random
import time

SECONDS = float(os.environ.get("FUZZ_SECONDS", 0))


def seeds(cases_each=1):
    """`FUZZ_SEED` repeats the one that a failure names. `pytest -s` shows how much a long run tried."""
    if not SECONDS:
        yield int(os.environ.get("FUZZ_SEED", 0))
        return
    cases, deadline, started = 0, time.monotonic() + SECONDS, time.process_time()
    while time.monotonic() < deadline:
        yield random.randrange(2**32)
        cases += cases_each
    print(f"\n{cases} cases in {time.process_time() - started:.0f} processor-seconds")
