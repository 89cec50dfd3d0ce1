"""What it takes to run a copy on a server: a Dockerfile, and a wheel of the very code that is running."""

import base64
import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path

import agent_history_ingest
from agent_history_ingest import __version__
from agent_history_ingest.model.errors import HistoryError

from ..base.shipped import METADATA, TEMPLATES

_NAME = "datasette_agent_history"
WHEEL = f"{_NAME}-{__version__}-py3-none-any.whl"
# A checkout may also hold bytecode and an editor's backups, which name the folders that they were made in.
_SHIPPED = (".py", ".typed", ".sql", ".html", ".css", ".js", ".svg", ".json", ".jsonl", ".yaml", ".md")
_TAGS = "Wheel-Version: 1.0\nGenerator: agent-history\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def files(database: str) -> dict[str, bytes]:
    """By name. None holds anything of the history but its file's name."""
    return {"Dockerfile": _dockerfile(database).encode(), ".dockerignore": b"site\n", WHEEL: _wheel()}


def _dockerfile(database: str) -> str:
    serve = 'exec datasette serve -i "$0" -m metadata.yaml --host 0.0.0.0 --port "$PORT"'
    return f"""FROM python:3.13-slim-bookworm
WORKDIR /app
COPY {WHEEL} ./
RUN pip install --no-cache-dir ./{WHEEL}
RUN useradd --create-home reader
COPY --chown=reader . ./
USER reader
ENV PORT=8001
EXPOSE 8001
CMD {json.dumps(["sh", "-c", serve, f"./{database}"])}
"""


@cache
def _wheel() -> bytes:
    """Made from the installed files, since neither the source tree nor a build tool need be there."""
    info = f"{_NAME}-{__version__}.dist-info"
    contents = dict(_code()) | {f"{info}/{name}": text.encode() for name, text in _description().items()}
    record = [f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in contents.items()]
    contents[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as wheel:
        for name, content in contents.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _code() -> Iterator[tuple[str, bytes]]:
    folders = {
        "agent_history_ingest": Path(agent_history_ingest.__file__).parent,
        _NAME: Path(__file__).parents[1],
        f"{_NAME}/templates": TEMPLATES,
    }
    for name, folder in folders.items():
        for path in sorted(folder.rglob("*")):
            inside = path.relative_to(folder).as_posix()
            if path.suffix in _SHIPPED and "/." not in f"/{inside}" and path.is_file():
                yield f"{name}/{inside}", path.read_bytes()
    yield f"{_NAME}/metadata.yaml", METADATA.read_bytes()


def _description() -> dict[str, str]:
    """The installer's own files are left out: they say where it was installed from."""
    try:
        installed = metadata.distribution(_NAME)
    except metadata.PackageNotFoundError:
        raise HistoryError(
            "datasette-agent-history is not installed, so a copy cannot be given a wheel of it. "
            "Run `pip install .` in the clone."
        ) from None
    fields = (installed.read_text("METADATA") or "").partition("\n\n")[0].splitlines()
    # An editable installation keeps the version that it was made at.
    fields = [f"Version: {__version__}" if line.startswith("Version:") else line for line in fields]
    kept = {name: installed.read_text(name) for name in ("entry_points.txt", "licenses/LICENSE")}
    return {"METADATA": "\n".join([*fields, ""]), "WHEEL": _TAGS} | {k: v for k, v in kept.items() if v}


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
