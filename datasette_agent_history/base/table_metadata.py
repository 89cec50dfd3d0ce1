"""The descriptions, labels, facets and sorts in `metadata.yaml`."""

from functools import cache
from pathlib import Path
from typing import Any


@cache
def tables() -> dict[str, dict[str, Any]]:
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    found: dict[str, dict[str, Any]] = yaml.load(
        Path(__file__).parent.with_name("metadata.yaml").read_bytes(), loader
    )["databases"]["history"]["tables"]
    return found
