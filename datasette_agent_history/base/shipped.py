"""Where `metadata.yaml` and `templates/` are: inside the package in a wheel, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_TOP = _PACKAGE if (_PACKAGE / "metadata.yaml").exists() else _PACKAGE.parent
METADATA, TEMPLATES = _TOP / "metadata.yaml", _TOP / "templates"
