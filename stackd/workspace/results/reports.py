"""Reads the JUnit XML or TAP files that `checks.report` names."""

import glob
import re
import stat
from pathlib import Path

from stackd.workspace.results.found import Found, Outcome, Unreadable, relative

_MOST_BYTES = 32 * 2**20
_MOST_FILES = 5000
_MOST_DEPTH = 100
_MOST_PARTS = 300_000  # Elements of XML, or lines of TAP.
_LONGEST_LINE = 2000

Stamps = dict[str, tuple[int, ...]]
_Point = tuple[int, str, Outcome]
"""A test of TAP: its indentation, name and outcome."""


def stamps(pattern: str, root: str) -> Stamps:
    """For each regular file that matches, its size and whatever else a write changes."""
    found: Stamps = {}
    for name in {pattern, *glob.iglob(pattern, root_dir=root, recursive=True)}:  # noqa: PTH207
        try:
            status = Path(root, name).stat()
        except (OSError, ValueError):
            continue
        if stat.S_ISREG(status.st_mode):
            found[name] = (status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
    return found


def read(pattern: str, root: str, before: Stamps) -> Found:
    """The results in the files that were written since `before`."""
    now = stamps(pattern, root)
    names = sorted(name for name in now if now[name] != before.get(name))
    if not names:
        raise Unreadable(f"The check wrote no report at {pattern}.")
    if len(names) > _MOST_FILES:
        raise Unreadable(f"The report {pattern} has over {_MOST_FILES} files.")
    if sum(now[name][0] for name in names) > _MOST_BYTES:
        raise Unreadable(f"The report {pattern} is over {_MOST_BYTES // 2**20} MiB.")
    found = Found()
    for name in names:
        try:
            data = Path(root, name).read_bytes()
            if not data.strip():
                raise Unreadable("is empty")
            # Before its first tag, XML can have only a byte order mark and blanks.
            if data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
                _junit(data.lstrip(), root, found)
            else:
                _tap(data.decode("utf-8-sig", errors="replace"), root, found)
        except OSError as error:
            raise Unreadable(f"The report {name} cannot be read: {error.strerror}.") from error
        except Unreadable as error:
            raise Unreadable(f"The report {name} {error}.") from error
    return found


def _junit(data: bytes, root: str, found: Found) -> None:
    from junitparser import JUnitXml, JUnitXmlError, TestCase

    _check_xml(data)
    try:
        report = JUnitXml.fromstring(data)
    except (JUnitXmlError, SyntaxError) as error:
        raise Unreadable("is XML, but not JUnit XML") from error

    def add(case: TestCase, suite: str) -> None:
        # Node marks a "todo" test that fails as both skipped and failed.
        failed = case.is_error or (case.is_failure and not case.is_skipped)
        parts = (case.classname or suite, case.name or "")
        name = "::".join(relative(part.strip(), root) for part in parts if part)
        found.add(name, "failed" if failed else "skipped" if case.is_skipped else "passed")

    for case in report.iterchildren(TestCase):  # type: ignore[no-untyped-call]
        add(case, "")
    for suite in report:
        cases = list(suite)
        for case in cases:
            add(case, suite.name or "")
        # A suite that could not be loaded or torn down may show that only in its counts.
        counts = (suite._elem.get(count, "0") for count in ("errors", "failures"))
        explained = any(case.is_failure or case.is_error for case in cases)
        if not explained and any(count.strip("0 ") for count in counts):
            found.add(relative(suite.name or "suite", root), "failed")


def _check_xml(data: bytes) -> None:
    """Refuse what would cost junitparser too much time, memory or stack."""
    from xml.parsers import expat

    depth = elements = 0

    def enter(*_: object) -> None:
        nonlocal depth, elements
        depth, elements = depth + 1, elements + 1
        if depth > _MOST_DEPTH:
            raise Unreadable(f"is nested over {_MOST_DEPTH} deep")
        if elements > _MOST_PARTS:
            raise Unreadable(f"has over {_MOST_PARTS:,} elements")

    def leave(*_: object) -> None:
        nonlocal depth
        depth -= 1

    def entity(*_: object) -> None:
        raise Unreadable("declares XML entities")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.EntityDeclHandler = entity
    problem = "is not valid XML"
    try:
        parser.Parse(data, False)
        problem = "is cut off"
        parser.Parse(b"", True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise Unreadable(f"{problem} ({error})") from error


def _tap(text: str, root: str, found: Found) -> None:
    """tap.py reads each line. It knows no subtests: before their parent, or in `{ }` after."""
    from tap.parser import Parser

    lines = re.split(r"\r\n?|\n", text, maxsplit=_MOST_PARTS)
    if len(lines) > _MOST_PARTS:
        raise Unreadable(f"has over {_MOST_PARTS:,} lines")
    parser = Parser()
    waiting: list[_Point] = []
    planned: int | None = None
    count, block = 0, None
    for raw in lines:
        words = raw.strip()[:_LONGEST_LINE]
        indent = len(raw) - len(raw.lstrip())
        if block is not None and (indent >= block or not words):
            block = None if (words, indent) == ("...", block) else block
            continue
        block = indent if words == "---" and indent else None
        if words == "}":
            inner = _take_deeper(waiting, indent)
            waiting += _nested(waiting.pop(), inner) if waiting else inner
        if not re.match(r"(?:not )?ok\b|1\.\.\d{1,9}\b|Bail out!", words):
            continue
        if indent > 4 * _MOST_DEPTH:
            raise Unreadable(f"is nested over {_MOST_DEPTH} deep")
        line = parser.parse_line(words.replace("\\#", "\0"))
        if line.category == "bail":
            found.add("Bail out!", "failed")
            planned = count
            break
        if line.category == "plan" and not indent:
            planned = (planned or 0) + line.expected_tests
        elif line.category == "test":
            count += not indent
            name = line.description.removeprefix("- ").removesuffix(" {").replace("\0", "#")
            name = relative(name, root) or f"test {line.number or count}"
            outcome: Outcome = "passed" if line.ok else "failed"
            outcome = "skipped" if line.skip or line.todo else outcome
            waiting += _nested((indent, name, outcome), _take_deeper(waiting, indent))
    if planned is None:
        raise Unreadable(
            "is cut off: it has no plan" if waiting else "is neither JUnit XML nor TAP"
        )
    if planned != count:
        problem = "is cut off" if count < planned else "does not match its plan"
        raise Unreadable(f"{problem}: it has {count} of {planned} tests")
    for _, name, outcome in waiting:
        found.add(name, outcome)


def _take_deeper(points: list[_Point], indent: int) -> list[_Point]:
    inner = []
    while points and points[-1][0] > indent:
        inner.append(points.pop())
    return inner[::-1]


def _nested(parent: _Point, inner: list[_Point]) -> list[_Point]:
    """Subtests under their parent's name. The parent is a test only if it fails by itself."""
    indent, name, outcome = parent
    points = [(indent, f"{name} > {test}", result) for _, test, result in inner]
    alone = outcome == "failed" and all(result != "failed" for _, _, result in inner)
    return [*points, parent] if alone or not inner else points
