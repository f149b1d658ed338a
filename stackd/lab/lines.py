"""Reading JSON lines, gzipped or not, in memory that does not grow with the file."""

import gzip
import json
import zlib
from collections.abc import Iterator
from io import BufferedReader
from itertools import count
from pathlib import Path
from typing import Any

from stackd.errors import UserError

MAX_LINE_BYTES = 32 * 1024 * 1024


def read(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object in the file, with the number of its line. Blank lines are skipped."""
    try:
        stream = path.open("rb")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    with stream:
        yield from read_stream(stream, str(path))


def read_stream(stream: BufferedReader, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """As `read`, for an open stream such as standard input."""
    source = gzip.GzipFile(fileobj=stream) if stream.peek(1)[:1] == b"\x1f" else stream
    for number in count(1):
        where = f"{name}, line {number}"
        try:
            line = source.readline(MAX_LINE_BYTES + 1)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UserError(f"{where}: the gzip data is damaged or cut short") from error
        if not line:
            return
        if len(line) > MAX_LINE_BYTES:
            raise UserError(f"{where}: longer than {MAX_LINE_BYTES >> 20} MiB")
        if (row := _parse(line, where)) is not None:
            yield number, row


def _parse(line: bytes, where: str) -> dict[str, Any] | None:
    try:
        text = line.decode("utf-8-sig").strip()
        if not text:
            return None
        row = json.loads(text)
    except UnicodeDecodeError as error:
        raise UserError(f"{where}: not UTF-8 text; save the file as UTF-8") from error
    except json.JSONDecodeError as error:
        cause = f"{error.msg}: column {error.colno}"
        raise UserError(f"{where}: not JSON ({cause}); each line must be one object") from error
    except (RecursionError, ValueError) as error:
        raise UserError(f"{where}: nested too deeply, or holds too long a number") from error
    if not isinstance(row, dict):
        raise UserError(f"{where}: expected one JSON object on each line")
    return row
