"""Puts back the tests that live inside source files: Rust's unit tests, and doctests."""

import ast
import re
from collections import Counter
from typing import NamedTuple

from stackd.workspace.audit import braces

_ATTRIBUTES = re.compile(r"(?:#\[(?:[^\[\]]|\[[^\[\]]*\])*\]\s*)+")
_FOR_TESTS = re.compile(r"#\[\s*(cfg\((all\()?\s*test\b|(\w+::)*(rs)?test\b)")
_ITEM = re.compile(r"[^;{(]*?(?:\([\w\s:]*\)\s*)?(?:async\s+)?\b(mod|fn)\s+(\w+)")
_DOC_COMMENT = re.compile(r"(?m)(?:^[ \t]*//[/!].*\n)+")
_DOCUMENTED = re.compile(r"\b(?:fn|struct|enum|trait|mod|type|const|static|macro_rules!)\s+(\w+)")


class Span(NamedTuple):
    start: int
    end: int
    tests: bool


def restore(path: str, before: str, now: str) -> str:
    """The code of `now` with the tests of `before`. It is `now` itself if they are the same."""
    if path.endswith(".py"):
        return _swap(before, now, _docstrings(before), _docstrings(now), ">>>")
    now = _swap(before, now, _doc_comments(before), _doc_comments(now), "```")
    old, new = _rust_items(before), _rust_items(now)
    was = {name: before[s.start : s.end] for name, s in old.items() if s.tests}
    spans = {name: span for name, span in new.items() if span.tests or name in was}
    if was == {name: now[s.start : s.end] for name, s in spans.items()}:
        return now
    for name, span in reversed(spans.items()):
        now = now[: span.start] + was.pop(name, "") + now[span.end :]
    return "\n".join([now, *was.values()])


def _swap(before: str, now: str, old: dict[str, Span], new: dict[str, Span], mark: str) -> str:
    """Put back each piece of documentation whose examples differ, where its subject still is."""
    for name, span in sorted(new.items(), key=lambda item: item[1], reverse=True):
        if name in old and old[name].tests:
            was, has = before[old[name].start : old[name].end], now[span.start : span.end]
            if was.partition(mark)[2] != has.partition(mark)[2]:
                now = now[: span.start] + was + now[span.end :]
    return now


def _rust_items(text: str) -> dict[str, Span]:
    """The items that have attributes, without those inside one that is only for tests."""
    masked, items, end = braces.mask(text, "rs"), {}, 0
    counts: Counter[str] = Counter()
    for found in re.finditer(rf"{_ATTRIBUTES.pattern}|(?m:^(?=mod\s))", masked):
        if found.start() < end:
            continue
        tests = bool(_FOR_TESTS.search(found[0]))
        item = _ITEM.match(masked, found.end())
        if not item and not re.match(
            r"(pub\S*\s+)?(use|impl|struct|enum|const|static)\b", masked[found.end() :]
        ):
            continue  # A field or a statement, which cannot be moved.
        stop = braces.item_end(masked, found.end())
        stop += masked.startswith(";", stop)
        name = f"{item[1]} {item[2]}" if item else masked[found.end() : stop].partition("{")[0]
        counts[name] += 1
        items[f"{name} {counts[name]}"] = Span(found.start(), stop, tests)
        end = stop if tests else end
    return items


def _doc_comments(text: str) -> dict[str, Span]:
    spans = {}
    counts: Counter[str] = Counter()
    for found in _DOC_COMMENT.finditer(text):
        item = None if "//!" in found[0] else _DOCUMENTED.search(text, found.end())
        name = item[1] if item else ""
        counts[name] += 1
        spans[f"{name} {counts[name]}"] = Span(found.start(), found.end(), "```" in found[0])
    return spans


def _docstrings(text: str) -> dict[str, Span]:
    """Each docstring's whole lines, by the name of what it documents."""
    try:
        waiting: list[tuple[str, ast.AST]] = [("", ast.parse(text))]
    except (SyntaxError, ValueError, RecursionError):
        return {}
    starts = [0, *(line.end() for line in re.finditer(r"\n", text)), len(text)]
    spans = {}
    for name, node in waiting:
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            if docstring := ast.get_docstring(node):
                first = node.body[0]
                lines = starts[first.lineno - 1], starts[first.end_lineno or first.lineno]
                spans[name] = Span(*lines, ">>>" in docstring)
            waiting += [(f"{name}.{getattr(child, 'name', '')}", child) for child in node.body]
    return spans
