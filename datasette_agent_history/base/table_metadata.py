"""The descriptions, labels, facets and sorts in `metadata.yaml`."""

from functools import cache
from typing import Any

from .shipped import METADATA


@cache
def tables() -> dict[str, dict[str, Any]]:
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    found: dict[str, Any] = yaml.load(METADATA.read_bytes(), loader)["databases"]["history"]["tables"]
    return found
