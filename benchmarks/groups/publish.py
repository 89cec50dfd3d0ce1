"""A verified copy of the whole history, at the two levels that hold text, without a site and with one."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from ..bench import Bench
from ..file_server import serving_files
from ..measurements import MB, Measurement, Share, Size, Timing
from ..processes import BenchmarkError, Run

_QUERY = "how did we fix the socket timeout"
_ON_LOOPBACK = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def measure(bench: Bench) -> Iterator[Measurement]:
    for level, bound in (("dialogue", 3), ("full", 6)):
        runs = [_publish(bench, level) for _ in range(bench.runs)]
        yield Timing(f"Publish at `{level}`", median(run.seconds for run in runs), bound)
        yield Size(f"Publish at `{level}`: peak memory", max(run.peak_bytes for run in runs) / MB, 500)
        yield from _site(bench, level, median(run.seconds for run in runs))


def _site(bench: Bench, level: str, seconds_without: float) -> Iterator[Measurement]:
    name, runs = (
        f"Publish at `{level}` with `--site`",
        [_publish(bench, level, "--site") for _ in range(bench.runs)],
    )
    seconds = median(run.seconds for run in runs)
    yield Timing(name, seconds)
    yield Share(f"{name}: of the time without", 100 * seconds / seconds_without, 200)
    yield Size(f"{name}: peak memory", max(run.peak_bytes for run in runs) / MB, 600)
    yield Size(f"{name}: the site", json.loads(runs[0].stdout)["site"]["bytes"] / MB)
    yield Size(
        f"{name}: the first search downloads", first_search(bench.folder / "published" / "site") / MB, 1
    )
    shutil.rmtree(bench.folder / "published")


def first_search(site: Path, query: str = _QUERY) -> int:
    """In bytes, with an empty cache and no compression by the server, until the results are shown."""
    from playwright.sync_api import sync_playwright

    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not chromium:
        raise BenchmarkError("Measuring a site's search needs Chromium on the PATH.")
    with serving_files(site) as (address, sizes), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=_ON_LOOPBACK).new_page()
        page.goto(f"{address}/search.html?{urlencode({'q': query})}")
        page.wait_for_selector(".excerpt mark")
        return sum(sizes)


def _publish(bench: Bench, level: str, *flags: str) -> Run:
    out = bench.folder / "published"
    shutil.rmtree(out, ignore_errors=True)
    run = bench.cli("publish", out, "--level", level, *flags, "--json", watch_memory=True)
    [(expected,)] = bench.rows("select sum(output_tokens) from usage_events")
    if (found := json.loads(run.stdout)["totals"]["output_tokens"]) != expected:
        raise BenchmarkError(f"The copy at {level} has {found} output tokens, but the original {expected}.")
    return run
