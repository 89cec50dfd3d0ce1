"""agentsview and ccusage on the same files, where they are on the PATH."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from ..bench import Bench
from ..measurements import MB, Measurement, Size, Timing
from ..processes import BenchmarkError, Run, run

# Both call out unless told not to, and a namespace without a network makes sure.
_OFFLINE = ["unshare", "--map-root-user", "--net"]
_QUIET = {
    "AGENTSVIEW_TELEMETRY_ENABLED": "0",
    "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
    "AGENTSVIEW_NO_DAEMON": "1",
}


def measure(bench: Bench) -> Iterator[Measurement]:
    for name, measure_peer in (("agentsview", _agentsview), ("ccusage", _ccusage)):
        if shutil.which(name) and shutil.which("unshare"):
            yield from measure_peer(bench)
        else:
            print(f"Left out {name}: it and unshare must be on the PATH.", file=sys.stderr)


class _Peer:
    def __init__(self, bench: Bench, name: str) -> None:
        self._name, self._bench, self.home = name, bench, bench.folder / f"{name}-home"
        self._environment = bench.environment | _QUIET | {"HOME": str(self.home)}
        self.start_afresh()
        self.title = f"{name} {next(word for word in self.run('--version').stdout.split() if '.' in word)}"

    def start_afresh(self) -> None:
        shutil.rmtree(self.home, ignore_errors=True)
        for source in filter(Path.is_dir, self._bench.history.iterdir()):
            # Neither follows every symbolic link, so the files are linked one by one.
            shutil.copytree(
                source, self.home / f".{source.stem}", copy_function=_hard_link, dirs_exist_ok=True
            )

    def run(self, *arguments: str, watch_memory: bool = False) -> Run:
        return run([*_OFFLINE, self._name, *arguments], self._environment, watch_memory)

    def timing(self, work: str, *arguments: str, must_say: str = "") -> Timing:
        runs = [self.run(*arguments) for _ in range(self._bench.runs)]
        if must_say not in runs[-1].stdout:
            raise BenchmarkError(f"{self._name} {' '.join(arguments)} did not print {must_say!r}.")
        return Timing(f"{self.title}: {work}", median(each.seconds for each in runs))


def _hard_link(source: str, target: str) -> None:
    try:
        Path(target).hardlink_to(Path(source).resolve())
    except OSError:
        shutil.copyfile(source, target)


def _agentsview(bench: Bench) -> Iterator[Measurement]:
    """Its search is left out: that needs its daemon."""
    peer, firsts = _Peer(bench, "agentsview"), []
    peak = peer.run("sync", watch_memory=True).peak_bytes  # Apart, as ours is: sampling slows a run.
    for _ in range(bench.runs):
        peer.start_afresh()
        firsts.append(peer.run("sync"))
    stored = sum(path.stat().st_size for path in (peer.home / ".agentsview").rglob("*") if path.is_file())
    yield Timing(f"{peer.title}: first sync", median(each.seconds for each in firsts))
    yield Size(f"{peer.title}: peak memory", peak / MB)
    yield Size(f"{peer.title}: on disk", stored / MB)
    yield peer.timing("sync with nothing changed", "sync")


def _ccusage(bench: Bench) -> Iterator[Measurement]:
    peer, daily = _Peer(bench, "ccusage"), ("daily", "--offline", "--json")
    yield peer.timing("cost by day", *daily, must_say="outputTokens")
    yield Size(f"{peer.title}: peak memory", peer.run(*daily, watch_memory=True).peak_bytes / MB)
    yield Timing("Ours: `ask cost_by_day`, start-up included", bench.median_seconds("ask", "cost_by_day"))
