"""Opening a file of history. Its format is told from its content."""

import gzip
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from io import BufferedReader, TextIOWrapper
from itertools import groupby
from pathlib import Path
from typing import Any

from stackd.errors import UserError
from stackd.lab import lines
from stackd.lab.recordings import log, opencode, runs
from stackd.lab.recordings.document import Document
from stackd.lab.recordings.recording import Recording

_CHUNK = 1 << 16
_EXPORT = re.compile(rb'\{\s*"(?:info|messages)"')


def read(paths: Iterable[Path]) -> Iterator[Recording]:
    """Use up each recording before taking the next: they are read as they are replayed."""
    for path in paths:
        try:
            with path.open("rb") as stream:
                zipped = stream.peek(1)[:1] == b"\x1f"
                plain = BufferedReader(gzip.GzipFile(fileobj=stream), _CHUNK) if zipped else stream
                yield from _recordings(plain, str(path))
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise UserError(f"{path}: the gzip data is damaged or cut short") from None
        except OSError as error:
            raise UserError(f"{path}: {error.strerror}") from None


def _recordings(stream: "BufferedReader[Any]", name: str) -> Iterator[Recording]:
    start = stream.peek().removeprefix(BOM_UTF8).lstrip()
    if not stream.peek():
        raise UserError(f"{name}: the file is empty")
    if start.startswith(b"["):
        raise UserError(f"{name}, line 1: a JSON array; put each item on a line (jq -c '.[]')")
    if _EXPORT.match(start):
        with TextIOWrapper(stream, encoding="utf-8-sig") as text:
            yield Recording(opencode.events(Document(text, name).members()))
        return
    rows = ((row, f"{name}, line {number}") for number, row in lines.read_stream(stream, name))
    for are_runs, group in groupby(rows, key=lambda item: "steps" in item[0] or "task" in item[0]):
        if are_runs:
            yield from (runs.recording(row, where) for row, where in group)
        else:
            yield Recording((log.entry(row, where) for row, where in group), single=False)
