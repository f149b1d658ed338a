"""Finds what would make a check in a worktree test the user's checkout, and so prove nothing."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stackd.errors import UserError
from stackd.host.plan.git import Repository
from stackd.text import one_line

# The os.path functions take any text, where Path's raise for a name too long or an unknown user.
# ruff: noqa: PTH111, PTH112

_PROBE = Path(__file__).with_name("imports_probe.py")
_WORD = re.compile(r"""[^\s;&|()<>'"`=:]+""")
_PYTHON = re.compile(r"(python|pypy)[\d.]*")
_OWN_PATH = re.compile(r"""(?<![\w$])PYTHONPATH=["']?([^\s"']*)""")
_ISOLATED = re.compile(r"\bpython[\d.]*\s+(-\w+\s+)*-[a-zA-Z]*[IE]|\benv\s+-i\b")
_OWN_ENVIRONMENT = (
    "Give each worktree an environment of its own, and have the checks use it. In the policy:\n"
    '  [plan]\n  setup = "python3 -m venv .venv && .venv/bin/pip install -e ."'
)


def find_editable(repository: Repository, worktree: Path, checks: list[str]) -> bool:
    """Whether Python imports from the checkout. Raises UserError if `remap` cannot mend that."""
    root, places = repository.folder, set()
    for python in _pythons(worktree, checks):
        for place in (Path(worktree, written).resolve() for written in _probe(python, worktree)):
            if place.is_relative_to(worktree) or not place.is_relative_to(root):
                continue
            if place.name.startswith("__editable__"):
                raise UserError(
                    f"{python} imports the project through the links in {place}, which a worktree"
                    f" lacks. Install it without editable_mode=strict, or else: {_OWN_ENVIRONMENT}"
                )
            if "site-packages" not in place.parts and _is_source(repository, place):
                places.add(place.relative_to(root))
    for check in checks:
        own = [value.split(":") for value in _OWN_PATH.findall(check) if "PYTHONPATH" not in value]
        drops = any(not any(map(p.is_relative_to, folders)) for folders in own for p in places)
        if places and (drops or _ISOLATED.search(check)):
            raise UserError(
                f"The project is installed editable, so `{one_line(check)}` would import {root} and"
                f" not the task's work. Let it keep $PYTHONPATH, or else: {_OWN_ENVIRONMENT}"
            )
    return bool(places)


def refuse_ways_back(repository: Repository, worktree: Path, checks: list[str]) -> None:
    for check in checks:
        spelled = os.path.expandvars(re.sub(r"\$\{?PWD\b", "", check))
        words = [*_WORD.findall(spelled), *re.findall(r"""["']([^"']+)["']""", spelled)]
        for word in (w for w in words if w.startswith(("/", "~/"))):
            place = Path(os.path.realpath(os.path.expanduser(word)))
            if os.path.isdir(place) and _is_tracked(repository, place):
                raise UserError(
                    f"The check `{one_line(check)}` names {word}, so it would test your checkout"
                    " and not the task's work. It runs in a worktree's root: use a relative path."
                )
    packages = worktree / "node_modules"
    for package in (*packages.glob("*"), *packages.glob("@*/*")):
        place = Path(os.path.realpath(package))
        if "node_modules" not in place.parts and _is_tracked(repository, place):
            raise UserError(
                f"In a worktree, {package.relative_to(worktree)} leads to {place}, so a check would"
                ' test your checkout. Install in each worktree, with plan.setup = "npm ci".'
            )


def _is_tracked(repository: Repository, place: Path) -> bool:
    inside = place.is_relative_to(repository.folder)
    return inside and repository.succeeds("ls-files", "--error-unmatch", "--", f":(literal){place}")


def _is_source(repository: Repository, place: Path) -> bool:
    """Whether the project's own code lies there, or may come to."""
    ignored = repository.succeeds("check-ignore", "--quiet", "--", str(place))
    return not ignored or _is_tracked(repository, place)


def _pythons(worktree: Path, checks: list[str]) -> Iterator[str]:
    """Those that a check may run: by name, through a script's first line, or from a script."""
    words = [word for check in checks for word in _WORD.findall(os.path.expandvars(check))]
    words += [word.removesuffix("activate") + "python" for word in words if "bin/activate" in word]
    words += ["python3", "python", "pytest", ".venv/bin/python", "venv/bin/python"]
    words += [f"{os.getenv(v)}/bin/python" for v in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.getenv(v)]
    seen = set()
    for word in dict.fromkeys(words):
        program = shutil.which(str(worktree / os.path.expanduser(word)) if "/" in word else word)
        if program and not _PYTHON.fullmatch(Path(program).name):
            program = _interpreter(Path(program))
        # Each environment's python is a link to the same file, so the folder tells them apart.
        if program and (same := (Path(program).parent, Path(program).resolve())) not in seen:
            seen.add(same)
            yield program


def _interpreter(script: Path) -> str | None:
    with suppress(OSError, ValueError), script.open("rb") as file:
        # A long path makes pip start the script through sh, on its second line.
        start = os.fsdecode(file.read(1024)).split("\n")[:2]
        words = _WORD.findall(" ".join(start)[2:]) if start[0].startswith("#!") else []
        return next((shutil.which(w) for w in words if _PYTHON.fullmatch(Path(w).name)), None)
    return None


def _probe(python: str, worktree: Path) -> list[str]:
    """The places from which it imports."""
    with suppress(OSError, ValueError, IndexError, subprocess.SubprocessError):
        done = subprocess.run(
            [python, "-B", "-c", _PROBE.read_text()],
            cwd=worktree,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
        )
        return list(json.loads(done.stdout.splitlines()[-1]))
    return []
