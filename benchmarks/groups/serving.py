"""`serve`: how soon a first sync can be browsed, and many clients while it writes."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from typing import Any
from urllib.request import ProxyHandler, build_opener

from agent_history_ingest.demo.transcripts import ClaudeHome

from ..appending import append_turn
from ..bench import COMMAND, Bench
from ..measurements import Measurement, Timing
from ..processes import BenchmarkError

_CLIENTS, _CROWD_SECONDS, _PATIENCE_SECONDS = 20, 60, 60
_OUTPUT_TOKENS = 1009
PAGES = "/-/history/history"
_BY_DAY = "/history/cost_by_day.json?_shape=array"


def measure(bench: Bench) -> Iterator[Measurement]:
    waits = [_until_browsable(bench, bench.folder / f"first-{number}") for number in range(bench.runs)]
    yield Timing("Serve with no database: the newest sessions can be browsed", median(waits), 0.5)
    seconds, appended = _crowd(bench)
    crowd = (
        f"{_CLIENTS} clients, {len(seconds):,} requests, {appended} turns written, no error or wrong total"
    )
    yield Timing(f"{crowd}: median", median(seconds))
    yield Timing(f"{_CLIENTS} clients: 95th percentile", quantiles(seconds, n=20)[-1])


@contextmanager
def serving(bench: Bench, db: Path) -> Iterator[str]:
    """Yields the address once it lists a session."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*COMMAND, "serve", *bench.sources, "--db", db, "--port", str(port)]
    address, deadline = f"http://127.0.0.1:{port}", time.monotonic() + _PATIENCE_SECONDS
    with subprocess.Popen(command, env=bench.environment, stdout=subprocess.DEVNULL) as server:
        try:
            while not _lists_a_session(address):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise BenchmarkError("serve listed no session.")
                time.sleep(0.05)
            yield address
        finally:
            server.terminate()


def get(url: str) -> Any:
    with build_opener(ProxyHandler({})).open(url, timeout=_PATIENCE_SECONDS) as response:
        return json.load(response) if ".json" in url else response.read()


def _lists_a_session(address: str) -> bool:
    with suppress(OSError):
        return bool(get(f"{address}{PAGES}/sessions.json")["results"])
    return False


def _until_browsable(bench: Bench, folder: Path) -> float:
    started = time.perf_counter()
    with serving(bench, folder / "history.db"):
        return time.perf_counter() - started


def _crowd(bench: Bench) -> tuple[list[float], int]:
    """Each turn adds a known number of tokens, so a total is right only if it counts whole turns."""
    live = ClaudeHome(bench.history / "claude").session(cwd="/work/crowd")
    live.prompt("Start")
    live.reply("Started.", output=_OUTPUT_TOKENS)
    live.save()
    bench.sync()
    [(before,)] = bench.rows("select sum(output_tokens) from usage_events")
    [(session,)] = bench.rows("select lineage_id from sessions order by thread_count desc limit 1")
    pages = ["", "sessions", "search?q=parser+error", f"session/{session}", f"lineage/{session}", "health"]
    paths, appended = [*(f"{PAGES}/{page}" for page in pages), _BY_DAY], 0

    def total(rows: list[dict[str, int]]) -> int:
        turns, rest = divmod(sum(row["output_tokens"] for row in rows) - before, _OUTPUT_TOKENS)
        if rest or not 0 <= turns <= appended:
            raise BenchmarkError(f"A total held {turns} of {appended} new turns, and {rest} tokens more.")
        return int(turns)

    def browse(number: int) -> list[float]:
        seconds, first = [], number % len(paths)
        for path in cycle(paths[first:] + paths[:first]):
            if (started := time.monotonic()) > deadline:
                break
            answer = get(address + path)
            seconds.append(time.monotonic() - started)
            if path == _BY_DAY:
                total(answer)
        return seconds

    with serving(bench, bench.db) as address, ThreadPoolExecutor(_CLIENTS) as pool:
        deadline = time.monotonic() + _CROWD_SECONDS
        clients = [pool.submit(browse, number) for number in range(_CLIENTS)]
        while time.monotonic() < deadline:
            appended += 1
            append_turn(live.path, f"Turn {appended} of the crowd.")
            time.sleep(1)
        seconds = [each for client in clients for each in client.result()]
        while total(get(address + _BY_DAY)) != appended:
            if time.monotonic() > deadline + _PATIENCE_SECONDS:
                raise BenchmarkError("The last turns never showed.")
            time.sleep(0.2)
    return seconds, appended
