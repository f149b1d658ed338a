"""Reading one large JSON object a piece at a time."""

import json
import zlib
from collections.abc import Iterator
from gzip import BadGzipFile
from typing import Any, TextIO

from stackd.errors import UserError
from stackd.lab.lines import MAX_LINE_BYTES

_CHUNK = 1 << 16
_DECODER = json.JSONDecoder()


class Document:
    def __init__(self, stream: TextIO, name: str) -> None:
        self._stream, self._name = stream, name
        self._text = ""
        self._line = 1

    def members(self) -> Iterator[tuple[str, Any, str]]:
        """Each key with its value and its place. A list's items come one by one."""
        for _ in self._items("{", "}"):
            key = self._value()
            self._expect(":")
            for _ in self._items("[", "]") if self._peek() == "[" else [None]:
                self._peek()
                where = self._where()
                yield key, self._value(), where
        if self._peek():
            raise UserError(f"{self._where()}: more follows the export; keep one in each file")

    def _items(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        if self._peek() != closing:
            yield
            while self._peek() == ",":
                self._drop(1)
                yield
        self._expect(closing)

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text)
            except json.JSONDecodeError as error:
                if len(self._text) <= MAX_LINE_BYTES and self._fill():
                    continue
                large = f", or larger than {MAX_LINE_BYTES >> 20} MiB"
                large = large if len(self._text) > MAX_LINE_BYTES else ""
                where = self._where(error.lineno - 1)
                raise UserError(f"{where}: not JSON ({error.msg}){large}") from None
            except (RecursionError, ValueError):
                raise UserError(f"{self._where()}: nested too deeply, or too long") from None
            # A number may go on in the next chunk.
            if end < len(self._text) or not self._fill():
                self._drop(end)
                return value

    def _expect(self, mark: str) -> None:
        if (found := self._peek()) != mark:
            cause = f"expected {mark}" if found else "it is cut short"
            raise UserError(f"{self._where()}: not JSON ({cause})")
        self._drop(1)

    def _peek(self) -> str:
        while True:
            self._drop(len(self._text) - len(self._text.lstrip()))
            if self._text or not self._fill():
                return self._text[:1]

    def _fill(self) -> bool:
        try:
            more = self._stream.read(max(_CHUNK, len(self._text)))
        except UnicodeDecodeError:
            raise UserError(f"{self._name}: not UTF-8 text; save the file as UTF-8") from None
        except (EOFError, zlib.error, BadGzipFile):
            raise UserError(f"{self._where()}: the gzip data is damaged or cut short") from None
        self._text += more
        return bool(more)

    def _drop(self, count: int) -> None:
        self._line += self._text.count("\n", 0, count)
        self._text = self._text[count:]

    def _where(self, further: int = 0) -> str:
        return f"{self._name}, line {self._line + further}"
