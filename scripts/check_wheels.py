"""Check that an installation needs no compiler, on each system and Python that we support.

pip takes the newest release that fits, and builds it if it has no wheel. So the requirements are resolved twice, as pip
would and from wheels alone, and the two must agree. It asks the package index, and installs nothing.
"""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

PROJECT = Path(__file__).parents[1] / "pyproject.toml"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
SYSTEMS = (
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-pc-windows-msvc",
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
)
OLDEST_MACOS = "13.0"


def resolved(project: Path, *flags: str) -> set[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-header", str(project), *flags]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise LookupError(" ".join(done.stderr.split()))
    return set(re.findall(r"^\S+==\S+", done.stdout, re.M))


def problem(project: Path, system: str, python: str, extras: list[str]) -> str:
    flags = ["--python-platform", system, "--python-version", python, *(f"--extra={each}" for each in extras)]
    try:
        built = resolved(project, *flags) - resolved(project, *flags, "--only-binary", ":all:")
    except LookupError as error:
        return str(error)
    return f"no wheel for {', '.join(sorted(built))}" if built else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extras", nargs="*", metavar="EXTRA", help="check these extras too")
    parser.add_argument("--project", type=Path, default=PROJECT, help="another pyproject.toml")
    given, targets = parser.parse_args(), list(product(SYSTEMS, PYTHONS))
    with ThreadPoolExecutor(4) as pool:
        problems = list(pool.map(lambda target: problem(given.project, *target, given.extras), targets))
    for (system, python), found in zip(targets, problems, strict=True):
        print(f"{system:24} {python}  {found or 'wheels only'}")
    return 1 if any(problems) else 0


if __name__ == "__main__":
    sys.exit(main())
