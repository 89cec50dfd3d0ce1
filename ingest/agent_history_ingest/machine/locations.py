"""Where our own files and other programs' live, and how ours are kept private."""

import os
import sys
from pathlib import Path

APP_NAME = "agent-history"


def data_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path(APP_NAME, appauthor=False)


def config_file() -> Path:
    if named := os.environ.get("AGENT_HISTORY_CONFIG"):
        return Path(named).expanduser()
    import platformdirs

    return platformdirs.user_config_path(APP_NAME, appauthor=False) / "config.yaml"


def log_folder() -> Path:
    import platformdirs

    return platformdirs.user_log_path(APP_NAME, appauthor=False).absolute()


def from_environment(variable: str, default: Path) -> Path:
    named = os.environ.get(variable)
    return Path(named).expanduser() if named else default


def application_folder(name: str) -> Path:
    """Where a desktop application of this name keeps its state."""
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support" / name
    if sys.platform == "win32":
        return from_environment("APPDATA", Path.home() / "AppData/Roaming") / name
    return from_environment("XDG_CONFIG_HOME", Path.home() / ".config") / name


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        # mkdir(parents=True) would give the parents default permissions.
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def make_private_file(path: Path) -> None:
    make_private_folder(path.parent)
    # Closing any descriptor of a file drops every POSIX lock that this process holds on it.
    if not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


def flush(path: Path) -> None:
    """Wait until a file's content is on the disk. Its name is safe only once its folder is flushed too."""
    try:
        descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        if not path.is_dir():  # Windows and some network file systems cannot flush a folder.
            raise


def write_private_file(path: Path, content: bytes, durable: bool = True) -> None:
    """Replace the file in one step, so that a crash leaves the old content or the new.

    Only a `durable` write also survives a power cut.
    """
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    make_private_folder(path.parent)
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
        if durable:
            flush(partial)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
    if durable:
        flush(path.parent)


def as_text(path: Path | str) -> str:
    """A path as UTF-8 text whatever the locale, with bytes that are not UTF-8 spelled out."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")
