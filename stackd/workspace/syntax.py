"""Finds the commands and pipes in a shell script, with their places in its text."""

import re
from contextlib import suppress
from typing import NamedTuple

_BLANK = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
_OPERATOR = re.compile(r"&&|\|\||\|&?|[;\n)]|&(?!>)")
_HERE_DOCUMENT = re.compile(r"""\d*<<(?!<)(-?)[ \t]*\\?(['"]?)([\w.-]+)\2(?=[\s;&|)<>])""")
_REDIRECTION = re.compile(r"\d*(?:<<<|&>>?|>[>|&]?|<[&>]|<(?!<))(?!\()[ \t]*")
_FUNCTION = re.compile(r"(?:function[ \t]+)?[\w.:-]+[ \t]*\([ \t]*\)")
_ASSIGNMENT = re.compile(r"\w+\+?=")
_ARITHMETIC = r"\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)"
# Commands in which `|`, `<` and `(` mean something else.
_EXPRESSION = re.compile(
    rf"""{_ARITHMETIC}|\[\[\s(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^'"\\]){{,1000}}?\s\]\]""", re.DOTALL
)
_EXPANSION = rf"\\.|\${_ARITHMETIC}|\$\{{[^{{}}]*\}}|`(?:[^`\\]|\\.)*`|\$(?![({{\[])"
_UNQUOTED = re.compile(
    rf"""\$'(?:[^'\\]|\\.)*'|'[^']*'|{_EXPANSION}|[^ \t\n;&|<>()'"\\`$]+""", re.DOTALL
)
_QUOTED = re.compile(rf"""{_EXPANSION}|[^"\\`$]+""", re.DOTALL)
_CLOSERS = {"{": "}", "if": "fi", "while": "done", "until": "done", "for": "done"}
_PREFIXES = {"!", "time", "then", "elif", "else", "do"}
_UNKNOWN = {"case", "coproc", "function", "select"}


class Command(NamedTuple):
    start: int
    end: int
    words: list[str]
    """As written, without assignments and redirections. Empty for a group, a loop or a test."""
    fed: bool
    """A pipe leads into it."""
    feeds: bool
    """A pipe leads out of it."""


class Outline(NamedTuple):
    commands: list[Command]
    inputs: list[tuple[int, str]]
    """Each here-document and here-string, with the place of its `<<`."""
    backquoted: list[str]
    """The scripts between backquotes, which `commands` leaves out."""


class _Unreadable(Exception):
    pass


def commands(script: str) -> list[Command] | None:
    """Every command at any depth, inner ones first. None for syntax that is not known here."""
    reader = _Reader(script + "\n")
    try:
        reader.sequence(until="")
    except (_Unreadable, RecursionError):
        return None
    return reader.found


def outline(script: str) -> Outline:
    """As much as can be made out: syntax that is not known here is passed over."""
    reader = _Reader(script + "\n", lenient=True)
    with suppress(RecursionError):
        while not reader.at_end:
            with suppress(_Unreadable):
                reader.sequence(until="")
    return Outline(reader.found, reader.inputs, reader.backquoted)


class _Reader:
    def __init__(self, text: str, lenient: bool = False) -> None:
        self.found: list[Command] = []
        self.inputs: list[tuple[int, str]] = []
        self.backquoted: list[str] = []
        self._text, self._at, self._lenient = text, 0, lenient
        self._here_documents: list[tuple[int, re.Pattern[str]]] = []

    @property
    def at_end(self) -> bool:
        return self._at >= len(self._text)

    def sequence(self, until: str) -> None:
        """Read commands, up to and including the word or bracket `until`."""
        start: int | None = None
        end, fed, compound = 0, False, False
        words: list[str] = []
        while self._take(_BLANK) and not self.at_end:
            here = self._at
            if operator := self._take(_OPERATOR):
                feeds = operator[0] in ("|", "|&")
                if start is not None:
                    self.found.append(Command(start, end, words, fed, feeds))
                    start, words, fed, compound = None, [], feeds, False
                if operator[0] == ")":
                    if until != ")":
                        raise _Unreadable
                    return
                while operator[0] == "\n" and self._here_documents:
                    self._here_document(*self._here_documents.pop(0))
                continue
            if start is None and self._take(_FUNCTION):
                continue
            if self._redirection():
                pass
            elif self._take(_EXPRESSION):
                compound = True
            elif start is None and self._skip("("):
                self.sequence(until=")")
                compound = True
            else:
                word = self._word()
                keyword = word if start is None or compound else None
                if keyword == until or keyword in _PREFIXES:
                    if start is not None:
                        self.found.append(Command(start, end, words, fed, False))
                    if keyword == until:
                        return
                    start, fed, compound = None, False, False
                    continue
                if keyword in _UNKNOWN or compound:
                    raise _Unreadable
                if keyword in _CLOSERS:
                    if keyword == "for":
                        self._loop_head()
                    self.sequence(until=_CLOSERS[word])
                    compound = True
                elif words or not _ASSIGNMENT.match(word):
                    words.append(word)
            start, end = here if start is None else start, self._at
        if until:
            raise _Unreadable

    def _loop_head(self) -> None:
        while self._take(_BLANK) and not _OPERATOR.match(self._text, self._at):
            if self._take(_EXPRESSION) or self._word() == "do":
                return

    def _redirection(self) -> bool:
        at = self._at
        if opening := self._take(_HERE_DOCUMENT):
            last_line = ("\t*" if opening[1] else "") + re.escape(opening[3])
            self._here_documents.append((at, re.compile(rf"((?:.*\n)*?){last_line}\n")))
        elif redirection := self._take(_REDIRECTION):
            word = self._word()
            if "<<<" in redirection[0]:
                self.inputs.append((at, word.strip("'\"")))
        else:
            return False
        return True

    def _here_document(self, at: int, up_to_last_line: re.Pattern[str]) -> None:
        body = self._take(up_to_last_line)
        self.inputs.append((at, body[1] if body else self._text[self._at :]))
        if not body:
            self._at = len(self._text)
            raise _Unreadable

    def _word(self) -> str:
        start = self._at
        while True:
            if self._piece(_UNQUOTED):
                continue
            if self._skip("$(") or self._skip("<(") or self._skip(">("):
                self.sequence(until=")")
            elif self._skip('"'):
                self._rest_of_quotes()
            elif self._at == start or self._text.startswith("(", self._at):
                self._pass_over()
            else:
                return self._text[start : self._at]

    def _rest_of_quotes(self) -> None:
        while not self._skip('"'):
            if self._piece(_QUOTED):
                continue
            if self._skip("$("):
                self.sequence(until=")")
            else:
                self._pass_over()

    def _piece(self, pattern: re.Pattern[str]) -> bool:
        piece = self._take(pattern)
        if piece and piece[0].startswith("`"):
            self.backquoted.append(piece[0][1:-1])
        return piece is not None

    def _pass_over(self) -> None:
        if not self._lenient or self.at_end:
            raise _Unreadable
        self._at += 1

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._at):
            self._at = match.end()
        return match

    def _skip(self, text: str) -> bool:
        found = self._text.startswith(text, self._at)
        self._at += len(text) * found
        return found
