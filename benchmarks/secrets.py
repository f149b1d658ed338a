"""How many shapes of secret leak, and how many ordinary lines redaction changes.

Run from the repository's root: python -m benchmarks.secrets [--show]
"""

import gzip
import json
import sys
import sysconfig
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from stackd.redact import redact
from tests.support.secrets import VALUES, leaks, shapes

DATA = Path(__file__).parents[2] / "shared/data"
PACKAGES = ("aiohttp", "pydantic", "paho", "click", "rich", "sklearn", "mypy", "_pytest")


def sources() -> Iterator[str]:
    """Python's library without its tests, and some of the packages that stackd installs."""
    roots = [Path(sysconfig.get_path("stdlib"))]
    roots += [Path(find_spec(name).submodule_search_locations[0]) for name in PACKAGES]
    for root in roots:
        for file in sorted(root.rglob("*.py")):
            if not {"test", "site-packages"} & set(file.relative_to(root).parts):
                yield file.read_text("utf-8", "replace")


def lock_files() -> Iterator[str]:
    root = Path(__file__).parents[1]
    for pattern in ("plugin/package-lock.json", "tests/hosts/*/package-lock.json"):
        yield from (file.read_text() for file in root.glob(pattern))
    yield from (
        file.read_text() for file in Path(find_spec("pydantic").origin).parents[1].glob("*/RECORD")
    )


def rows_of(name: str) -> Iterator[dict]:
    with gzip.open(DATA / name, "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def steps() -> Iterator[str]:
    for run in rows_of("runs.jsonl.gz"):
        yield from (step[key] or "" for step in run["steps"] for key in ("input", "output"))


def conversations() -> Iterator[str]:
    for stop in rows_of("stops.jsonl.gz"):
        yield from (stop[key] or "" for key in ("request", "final_text"))


def changed(name: str, texts: Iterator[str], show: bool) -> dict:
    total = count = 0
    for text in texts:
        total += text.count("\n") + 1
        if (clean := redact(text)) != text:
            kept = set(clean.split("\n"))
            lines = [line for line in text.split("\n") if line not in kept]
            count += len(lines)
            for line in lines[:20] if show else ():
                print(f"  {line.strip()[:200]!r}")
    return row(f"Lines changed, of {total:,} in {name}", count, None)


def row(name: str, figure: int, target: str | None) -> dict:
    return {"name": name, "baseline": None, "stackd": figure, "unit": "", "target": target}


def measure(show: bool = False) -> list[dict]:
    every = [shape for each in shapes().values() for shape in each]
    found = []
    for kind, value in VALUES.items():
        leaking = [shape for shape in every if leaks(redact, shape, value)]
        for shape in leaking if show else ():
            print(f"  {shape!r}")
        found.append(
            row(f"Shapes that leak, of {len(every)}: a value that is {kind}", len(leaking), "0")
        )
    ordinary = {"Python sources": sources, "lock files and lists of hashes": lock_files}
    if DATA.exists():
        ordinary |= {"agents' steps": steps, "requests and last words": conversations}
    return found + [changed(name, texts(), show) for name, texts in ordinary.items()]


if __name__ == "__main__":
    for each in measure("--show" in sys.argv):
        print(json.dumps(each))
