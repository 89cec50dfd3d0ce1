"""Optional dependencies."""

import sys
from importlib.util import find_spec
from pathlib import Path

from agent_history_ingest.model.errors import HistoryError

_MODULES = {
    "warehouse": ("duckdb", "pyarrow", "sqlglot"),
    "profile": ("llm",),
    "site": ("pagefind", "pagefind_bin"),
    "semantic": ("onnxruntime", "tokenizers", "numpy", "huggingface_hub"),
}
# By the file that each leaves in the environment that it made, which `pip install` does not reach.
_INSTALLERS = {
    "uv-receipt.toml": "uv tool install --force '.[{}]' --with-executables-from datasette",
    "pipx_metadata.json": "pipx install --force '.[{}]' --include-resources-from datasette",
}


def is_installed(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require(extra: str) -> None:
    if missing := [name for name in _MODULES[extra] if find_spec(name) is None]:
        raise HistoryError(f"This needs {', '.join(missing)}. {_how_to_install(extra)}")


def _how_to_install(extra: str) -> str:
    for mark, command in _INSTALLERS.items():
        if Path(sys.prefix, mark).exists():
            wanted = ",".join(each for each in _MODULES if each == extra or is_installed(each))
            return f"In the clone, run: {command.format(wanted)}"
    return f"Install it with: pip install 'datasette-agent-history[{extra}]' (in a clone: pip install '.[{extra}]')"
