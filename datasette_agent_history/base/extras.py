"""Optional dependencies."""

from importlib.util import find_spec

from agent_history_ingest.model.errors import HistoryError

_MODULES = {
    "warehouse": ("duckdb", "pyarrow", "sqlglot"),
    "profile": ("llm",),
    "site": ("pagefind", "pagefind_bin"),
    "semantic": ("onnxruntime", "tokenizers", "numpy", "huggingface_hub"),
}


def is_installed(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require(extra: str) -> None:
    if missing := [name for name in _MODULES[extra] if find_spec(name) is None]:
        raise HistoryError(
            f"This needs {', '.join(missing)}. Install it with: pip install 'datasette-agent-history[{extra}]' "
            f"(in a clone: pip install '.[{extra}]')"
        )
