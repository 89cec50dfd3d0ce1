"""Reading the small text files that people edit, however their editor saved them."""

from pathlib import Path
from typing import Any

from ..model.errors import BadInputError


def encoding_of(start: bytes) -> str:
    """The encoding of JSON, YAML or SQL text, from its first bytes."""
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "utf-16"
    if len(start) >= 4 and start[1] == start[3] == 0 and start[0] and start[2]:
        return "utf-16-le"
    if len(start) >= 4 and start[0] == start[2] == 0 and start[1] and start[3]:
        return "utf-16-be"
    return "utf-8-sig"


def read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
        return content.decode(encoding_of(content)).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise BadInputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise BadInputError(f"{path} is not UTF-8 at byte {error.start}. Save it as UTF-8.") from None


def read_yaml(path: Path) -> Any:
    import yaml

    try:
        return yaml.safe_load(read_text(path))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or error
        raise BadInputError(f"{path}{where} is not valid YAML: {problem}.") from None
    except (LookupError, AttributeError, TypeError):
        # PyYAML does not check a value before it converts it to the type that its tag names.
        raise BadInputError(f"{path} is not valid YAML: a value does not fit its !! tag.") from None
