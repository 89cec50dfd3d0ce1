"""Print the seconds that one process takes to `json.loads` every line of the .jsonl files in a folder."""

import json
import sys
import time
from pathlib import Path


def decode_every_line(folder: Path) -> None:
    for path in folder.rglob("*.jsonl"):
        with path.open("rb") as file:
            for line in file:
                try:  # noqa: SIM105 - `suppress` would add to the time that is measured
                    json.loads(line)
                except ValueError:  # Real files have a few torn lines.
                    pass


if __name__ == "__main__":
    started = time.perf_counter()
    decode_every_line(Path(sys.argv[1]))
    print(f"{time.perf_counter() - started:.6f}")
