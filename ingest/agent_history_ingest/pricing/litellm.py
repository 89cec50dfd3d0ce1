"""Fetches LiteLLM's price table from a file or a URL."""

import json
import time
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

import httpx2

from ..model.errors import BadInputError, HistoryError
from .litellm_table import rates_in_table
from .rates import Rate

DEFAULT_URL = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json"
MAX_BYTES = 64 * 1024 * 1024
SILENCE_SECONDS = 20.0
DOWNLOAD_SECONDS = 120.0

_EXPECTED = "Give LiteLLM's model_prices_and_context_window.json, or a file in its format."
_OFFLINE = "Try again, or download the table and run `agent-history prices update FILE`."


def fetch_rates(location: str | None) -> list[Rate]:
    """Rates from a file, an http(s) URL or, given None, LiteLLM's table on GitHub."""
    if location is None:
        location = DEFAULT_URL
    if "://" in location:
        url = _parse_url(location)
        # A token can sit in the user part, the path or the query, so only host and file name are shown.
        where = name = f"{url.hostname}/{url.path.rpartition('/')[2]}"
        data = _download(location, where)
    else:
        where, name = location, Path(location).name
        data = _read(location)
    if len(data) > MAX_BYTES:
        raise HistoryError(f"{where} is larger than {MAX_BYTES // 2**20} MB. {_EXPECTED}")
    try:
        # Given bytes, json detects a BOM and UTF-16, which PowerShell's `>` writes.
        table = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise HistoryError(f"{where} is not JSON ({error}). {_EXPECTED}") from None
    source = "litellm main" if location == DEFAULT_URL else f"litellm {name}"
    rates = rates_in_table(table, source) if isinstance(table, dict) else []
    if not rates:
        raise HistoryError(f"{where} holds no model prices. {_EXPECTED}")
    return rates


def _read(path: str) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except (OSError, ValueError, RuntimeError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise HistoryError(f"Cannot read {path}: {cause}. {_EXPECTED}") from None


def _parse_url(location: str) -> SplitResult:
    try:
        url = urlsplit(location)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url
    except ValueError:
        pass
    # Not quoted: in a malformed URL there is no telling which part is a password.
    raise BadInputError("The price table's address is not a valid http or https URL. Give a URL or a file.")


def _download(url: str, where: str) -> bytes:
    data, deadline = bytearray(), time.monotonic() + DOWNLOAD_SECONDS
    try:
        with httpx2.stream("GET", url, timeout=SILENCE_SECONDS, follow_redirects=True) as response:
            for chunk in response.raise_for_status().iter_bytes():
                data += chunk
                if len(data) > MAX_BYTES:
                    break
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("timed out")
        return bytes(data)
    except httpx2.HTTPStatusError as error:
        cause = f"HTTP {error.response.status_code}"
    except (httpx2.NetworkError, httpx2.TimeoutException) as error:
        cause = str(error)
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, OSError, ImportError) as error:
        cause = type(error).__name__  # Their messages can quote the URL, or a proxy's.
    raise HistoryError(f"Cannot download {where}: {cause}. {_OFFLINE}")
