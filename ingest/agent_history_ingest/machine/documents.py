"""Reading the small text files that people edit."""

from pathlib import Path
from typing import Any

from ..model.errors import BadInputError


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise BadInputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise BadInputError(f"{path} is not UTF-8 at byte {error.start}. Save it as UTF-8.") from None


def read_yaml(path: Path) -> Any:
    """Given bytes, PyYAML reads UTF-8, and UTF-16 that has a byte-order mark."""
    import yaml

    try:
        return yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise BadInputError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.reader.ReaderError as error:
        raise BadInputError(
            f"{path} is not UTF-8 text at position {error.position}: {error.reason}. Save it as UTF-8."
        ) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or error
        raise BadInputError(f"{path}{where} is not valid YAML: {problem}.") from None
    except (LookupError, AttributeError, TypeError):
        # PyYAML does not check a value before it converts it to the type that its tag names.
        raise BadInputError(f"{path} is not valid YAML: a value does not fit its !! tag.") from None
