"""A synthetic history of a chosen size, with the totals that it must yield.

It is for speed and memory only, and no reference for what the formats mean. Its shapes are those measured on
real histories, which docs/performance.md compares it with. Each runtime also has one file of a tenth of its share.
"""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

from .claude import ClaudeThread
from .codex import CodexThread
from .material import Material
from .thread import Thread

_BYTES_PER_MB = {"claude": 600_000, "codex": 400_000}
_DAYS, _SEED = 150, 1
_FILE_BYTES = {
    "claude": (107_823, 308_144, 907_142, 1_958_829, 3_417_441, 4_061_189, 4_183_578),
    "codex": (462_490, 612_616, 1_155_768, 2_220_726, 3_032_298, 4_000_000, 4_124_760),
}


def write_history(folder: Path, megabytes: int) -> None:
    """Make `folder`, with claude/, codex/ and expected.json in it."""
    folder.mkdir(parents=True)
    material = Material(_SEED)
    expected = {
        runtime: _write_runtime(folder / runtime, megabytes * share, material)
        for runtime, share in _BYTES_PER_MB.items()
    }
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


def _write_runtime(root: Path, budget: int, material: Material) -> Counter[str]:
    expected: Counter[str] = Counter()
    thread: Thread
    size = min(budget // 10, 140_000_000)
    while budget > 0:
        started = datetime.now(UTC) - timedelta(days=material.rng.uniform(_DAYS / 10, _DAYS))
        if root.name == "codex":
            thread = CodexThread(material, started, expected)
            name = f"rollout-{started:%Y-%m-%dT%H-%M-%S}-{thread.id}.jsonl"
            path = root / f"sessions/{started:%Y/%m/%d}" / name
        else:
            thread = ClaudeThread(material, started, expected)
            path = root / "projects" / thread.cwd.replace("/", "-") / f"{thread.id}.jsonl"
        budget -= thread.fill(path, min(size, budget))
        size = material.draw(_FILE_BYTES[root.name])
    return expected
