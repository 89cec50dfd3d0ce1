"""Fuzzing. The usual run is short and always the same; `FUZZ_SECONDS=120` gives each test that long, at random."""

import os
import random
import time
import traceback

SECONDS = float(os.environ.get("FUZZ_SECONDS", 0))
IS_THOROUGH = bool(SECONDS) or "FUZZ_SEED" in os.environ
"""A long run makes larger cases from a seed, and so must its repetition."""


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


def for_each_seed(attempt, cases_each=1):
    """Goes on after a failure, and at the end names one seed for each place that failed."""
    faults = {}
    for seed in seeds(cases_each):
        try:
            attempt(random.Random(seed))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1][:2]
            faults.setdefault(place, f"FUZZ_SEED={seed}\n{traceback.format_exc(-3)}")
    assert not faults, "\n".join(faults.values())
