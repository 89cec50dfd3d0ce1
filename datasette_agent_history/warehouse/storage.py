"""A folder or an S3 prefix, as a set of files that each appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agent_history_ingest.machine.locations import make_private_file, make_private_folder
from agent_history_ingest.machine.scratch import scratch_folder
from agent_history_ingest.model.errors import BadInputError


class Storage:
    def __init__(self, name: str) -> None:
        from pyarrow import fs

        self._selector, self.is_local = fs.FileSelector, not name.startswith("s3://")
        if self.is_local:
            self._root = Path(name).absolute().as_posix()
            if Path(name).is_file():
                raise BadInputError(
                    f"{name} is a file. A target is NAME.duckdb, md:NAME, a folder or s3://BUCKET/PREFIX."
                )
            self._files = fs.LocalFileSystem()
        else:
            self._root = name.removeprefix("s3://").strip("/")
            self._files = fs.S3FileSystem(
                endpoint_override=os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL"),
                region=os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"),
                connect_timeout=10,
                request_timeout=60,
            )

    def url(self, path: str) -> str:
        return f"{'' if self.is_local else 's3://'}{self._root}/{path}"

    def listing(self, folder: str) -> set[str]:
        return set(self.sizes(folder))

    def sizes(self, folder: str) -> dict[str, int]:
        selector = self._selector(f"{self._root}/{folder}", allow_not_found=True, recursive=True)
        entries = self._files.get_file_info(selector)
        return {entry.path[len(self._root) + 1 :]: entry.size for entry in entries if entry.is_file}

    def read(self, path: str) -> bytes:
        with self._files.open_input_stream(f"{self._root}/{path}", compression=None) as file:
            return bytes(file.read())

    def fetch(self, path: str, folder: Path) -> str:
        """A local path at which DuckDB can read the file, with no extension of its own for S3."""
        if self.is_local:
            return self.url(path)
        copy = folder / path.replace("/", "_")
        copy.write_bytes(self.read(path))
        return copy.as_posix()

    @contextmanager
    def writing(self, path: str) -> Iterator[Path]:
        """Yields a local file to fill. It takes its place only if the block succeeds."""
        with scratch_folder(Path(self._root) if self.is_local else None) as scratch:
            make_private_file(partial := scratch / "file")
            yield partial
            if self.is_local:
                make_private_folder((final := Path(self.url(path))).parent)
                partial.replace(final)
            else:
                with (
                    partial.open("rb") as source,
                    self._files.open_output_stream(f"{self._root}/{path}", compression=None) as sink,
                ):
                    shutil.copyfileobj(source, sink)

    def write(self, path: str, content: bytes) -> None:
        with self.writing(path) as file:
            file.write_bytes(content)

    def delete(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self._files.delete_file(f"{self._root}/{path}")
