"""The status line, the limits, advice and the plans' value, each with its start-up."""

import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator

from agent_history_ingest.machine import limit_spool

from ..bench import BEFORE_ALL, COMMAND, Bench
from ..measurements import Timing

_QUICK_RUNS = 15


def measure(bench: Bench) -> Iterator[Timing]:
    (config := bench.folder / "plans.yaml").write_text("plans: {claude: 200, codex: 200}")
    yield Timing("`statusline`, keeping a sample", _status_line(bench), 0.02)
    yield Timing("`limits`", bench.median_seconds("limits"), 0.1)
    month = ["--since", bench.start_of_last_30_days()]
    yield Timing("`advice` on the last 30 days of work", bench.median_seconds("advice", *month), 0.1)
    yield Timing("`advice` on all of the history", bench.median_seconds("advice", "--since", BEFORE_ALL), 0.1)
    yield Timing("`limits` of the whole history", bench.median_seconds("limits", "--since", "10y"), 0.1)
    yield Timing("`ask plan_value`", bench.median_seconds("ask", "plan_value", "--config", config), 0.1)


def _status_line(bench: Bench) -> float:
    ((session_id,),) = bench.rows(
        "select thread_id from threads where runtime = 'claude' order by usd desc limit 1"
    )
    window, runs = {"used_percentage": 40, "resets_at": time.time() + 3600}, []
    for number in range(_QUICK_RUNS):
        cost = {"total_cost_usd": 1, "total_api_duration_ms": number}
        shown = {
            "session_id": session_id,
            "cost": cost,
            "rate_limits": {"five_hour": window, "seven_day": window},
        }
        started = time.perf_counter()
        subprocess.run(
            [*COMMAND, "statusline", "--db", bench.db],
            input=json.dumps(shown).encode(),
            env=bench.environment,
            capture_output=True,
            check=True,
        )
        runs.append(time.perf_counter() - started)
    # The other groups measure a history without it.
    shutil.rmtree(limit_spool.of_database(bench.db))
    return statistics.median(runs)
