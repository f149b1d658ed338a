"""Secrets in a column that is headed by a secret's name: CSV, printed tables, and SQL's INSERT."""

import re
from collections.abc import Iterator

from stackd.redact.names import Name, level_of
from stackd.redact.values import Span, looks_chosen, stands_in

_LONGEST_HEADING = 400
_SEPARATORS = [re.compile(each) for each in (r"[|│]", r"\t", ",", ";", r" {2,}")]
_HEADING = re.compile(r"(?:[^\W\d]++\d?|[\s\"'`|│,;#()*.-])++")
_LINE = re.compile(r"\n([^\n]*+)")
_RULE = re.compile(r"[\s|:+=─-╿-]++")
_INSERT = re.compile(r"insert into [^\s(]{1,100}+ ?\(([^()]{1,1000}+)\)\s{0,20}+values")
_SQL_PIECE = re.compile(r"'((?:[^']|'')*+)'|\"([^\"]*+)\"|([(),])|[\w\s.+:-]++")


def find(text: str, lower: str, names: list[Name]) -> Iterator[Span]:
    done = line_end = 0
    for place, name in enumerate(names):
        if name.start < max(done, line_end):
            continue
        start = text.rfind("\n", max(0, name.start - _LONGEST_HEADING), name.start) + 1
        end = text.find("\n", name.end, name.end + _LONGEST_HEADING)
        if end < 0 or name.start - start > _LONGEST_HEADING:
            continue
        line_end = end
        heads = [each for each in names[place : place + 20] if each.end <= end]
        spans, done = _below(text, start, end, heads)
        yield from spans
    if names:
        yield from _inserted(text, lower)


def _cells(text: str, start: int, end: int, separator: re.Pattern[str]) -> list[Span]:
    marks = [edge for match in separator.finditer(text, start, end) for edge in match.span()]
    edges = [start, *marks, end]
    cells = []
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        cell = text[first:last]
        cells.append((last - len(cell.lstrip(" \"'`")), first + len(cell.rstrip(" \r\"'`"))))
    return cells


def _below(text: str, start: int, end: int, heads: list[Name]) -> tuple[list[Span], int]:
    """The secrets in the rows under this line, and where those rows end."""
    separator = next((each for each in _SEPARATORS if each.search(text, start, end)), None)
    if separator is None or not _HEADING.fullmatch(text, start, end):
        return [], end
    heading = _cells(text, start, end, separator)
    columns = [
        column
        for column, (first, last) in enumerate(heading)
        if any(head.end == last and 0 <= head.start - first <= 14 for head in heads)
    ]
    found = []
    while columns and (line := _LINE.match(text, end)):
        if not _RULE.fullmatch(line[1]):
            row = _cells(text, *line.span(1), separator)
            if len(row) != len(heading):
                break
            found += [row[c] for c in columns if looks_chosen(text[slice(*row[c])])]
        end = line.end()
    return found, end


def _inserted(text: str, lower: str) -> Iterator[Span]:
    place = 0
    while insert := _INSERT.search(lower, place):
        levels = [level_of(name[-80:]) for name in insert[1].split(",")]
        place, depth, column = insert.end(), 0, 0
        while piece := _SQL_PIECE.match(text, place):
            if not depth and piece[0].strip() not in ("", "(", ","):
                break
            place = piece.end()
            depth += {"(": 1, ")": -1}.get(piece[0], 0)
            column = 0 if not depth else column + (piece[0] == "," and depth == 1)
            value = piece[1] or piece[2]
            if value and column < len(levels) and levels[column] > 1 and not stands_in(value):
                yield piece.span(piece.lastindex or 0)
