"""Counting tokens with tiktoken, which is never left to download its own vocabulary."""

import hashlib
import os
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from stackd import paths
from stackd.config import disk
from stackd.context.tokens import estimate
from stackd.errors import UserError

URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
_MAX_BYTES = 8 * 1024 * 1024
# On one long run of spaces the encoder overflows its stack, past any `except Exception`.
_SLICE = 8192


def location() -> Path:
    """Where tiktoken's own cache keeps the file."""
    return paths.vocabulary_dir() / hashlib.sha1(URL.encode(), usedforsecurity=False).hexdigest()


def present() -> bool:
    """Whether the vocabulary is there and whole."""
    try:
        return _is_whole(disk.read(location(), _MAX_BYTES) or b"")
    except UserError:
        return False


def counter() -> Callable[[str], int]:
    """Counts exactly once the vocabulary is there, and estimates until then."""
    path = location()
    exact: Callable[[str], int] | None = None

    def count(text: str) -> int:
        nonlocal exact
        if exact is None and os.access(path, os.R_OK):
            exact = _load(path, path.stat().st_ctime_ns)
        return (exact or estimate)(text)

    return count


def fetch(url: str = URL, timeout: float = 20) -> None:
    """Download the vocabulary unless it is there. Raises UserError when that fails."""
    from http.client import HTTPException
    from urllib.request import urlopen

    if present():
        return
    deadline, data = time.monotonic() + timeout, bytearray()
    try:
        with urlopen(url, timeout=timeout / 2) as response:
            while len(data) <= _MAX_BYTES and (chunk := response.read1(1 << 16)):
                if time.monotonic() > deadline:
                    raise TimeoutError(f"it took more than {timeout:g} s")
                data += chunk
        if not _is_whole(bytes(data)):
            raise ValueError("the download is not the expected file")
        location().parent.mkdir(parents=True, exist_ok=True)
        disk.replace(location(), bytes(data))
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(
            f"The token vocabulary could not be fetched ({error}), so tokens are estimated."
        ) from None


def _is_whole(data: bytes) -> bool:
    return hashlib.sha256(data).hexdigest() == SHA256


@lru_cache(maxsize=1)
def _load(path: Path, version: int) -> Callable[[str], int] | None:
    # Given a corrupt file, tiktoken would delete it and download with no timeout.
    if not present():
        return None
    os.environ["TIKTOKEN_CACHE_DIR"] = str(path.parent)
    import tiktoken

    encode = tiktoken.get_encoding("o200k_base").encode_ordinary
    return lambda text: sum(len(encode(text[i : i + _SLICE])) for i in range(0, len(text), _SLICE))
