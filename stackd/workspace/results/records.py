"""Reads what the hooks for pytest and Node wrote: a line of JSON for each event."""

import json
import os
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from stackd.workspace.results import recipes
from stackd.workspace.results.found import OUTCOMES, SOMEWHERE, Found, Unreadable, relative

_MOST_BYTES = 256 * 2**20


def read(folder: Path, root: str) -> list[Found]:
    """A `Found` for each process that ran tests, oldest first."""
    try:
        files = [file for file in sorted(folder.glob("runs/*")) if file.is_file()]
        if sum(file.stat().st_size for file in files) > _MOST_BYTES:
            raise Unreadable(f"The tests' results are over {_MOST_BYTES // 2**20} MiB.")
        runs = [
            _node(_events(file, root), Path(root))
            if file.suffix == ".node"
            else _pytest(_events(file, root))
            for file in files
        ]
    except (OSError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise Unreadable("The tests' results were cut off or damaged.") from error
    return [run for run in runs if not _is_nested_run(run)]


def discard(folder: Path) -> None:
    for file in folder.glob("runs/*"):
        file.unlink(missing_ok=True)


def _is_nested_run(run: Found) -> bool:
    """Whether its tests are in a temporary folder outside the project: another test wrote them."""
    folder = tempfile.gettempdir()
    places = (folder + os.sep, os.path.realpath(folder) + os.sep)
    return bool(run.tests) and all(test.startswith(places) for test in run.tests)


def _events(file: Path, root: str) -> Iterator[tuple[str, str]]:
    place = cache(lambda path: relative(os.path.normpath(path), root))
    with file.open("rb") as lines:
        for line in lines:
            what, path, name = json.loads(line)
            yield what, f"{place(path)}::{name}" if name else place(path).replace(root, ".")


def _pytest(events: Iterator[tuple[str, str]]) -> Found:
    found, running, seen = Found(), set(), set()
    for what, test in events:
        seen.add(what)
        if what == "began":
            running.add(test)
            found.tests.pop(test, None)  # A rerun plugin tries it again.
        elif what == "left":
            running.discard(test)
        elif what in OUTCOMES:
            found.add(test, OUTCOMES[what])
    if "quit" in seen or "ended" not in seen:
        for test in running:
            found.add(test, "failed")
        found.unfinished = sorted(running) or [SOMEWHERE]
    return found


def _node(events: Iterator[tuple[str, str]], root: Path) -> Found:
    found, seen, file = Found(), set(), ""
    begun: list[str] = []
    left = set()
    for what, test in events:
        seen.add(what)
        if what == "file":
            file = test
        elif what == "began":
            begun.append(test)
        else:
            left.add(test)
            if what in OUTCOMES:
                found.add(test, OUTCOMES[what])
    quit = not seen & {"ended", "drained"}
    if quit:
        found.unfinished = [file]
        if begun and begun[-1] not in left:
            found.add(begun[-1], "failed")
            found.unfinished.insert(0, begun[-1])
    if "exited" not in seen and "failed" not in found.tests.values():
        found.add(file, "failed")
    elif not found.tests and not begun:
        # To Node, a file without tests is a test.
        found.add(
            file, "skipped" if quit and "node:test" in recipes.text(root / file) else "passed"
        )
    return found
