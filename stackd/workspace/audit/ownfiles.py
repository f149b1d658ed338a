"""Picks the check's own files from those that changed, and says how to put each back."""

import ast
import os
import posixpath
import re
from functools import cached_property
from typing import Literal, NamedTuple

from stackd.workspace.audit import braces, inline, makefiles, manifests, sources, tools
from stackd.workspace.audit.files import Files
from stackd.workspace.audit.reach import Reach
from stackd.workspace.results import Results, locate
from stackd.workspace.testfiles import is_test, supports_tests
from stackd.workspace.walk import is_litter, walk

_EXPECTED = re.compile(r"(?<![a-z])(expect(ed)?|golden|want(ed)?|baseline|answers?)(?![a-z])")
_DATA = re.compile(r"\.(jsonl?|ya?ml|toml|[ct]sv|txt|xml|out)$")
_RUST_TEST = re.compile(r"test\][^{;]*?\bfn\s+(\w+)")
_RESULT_HOOK = re.compile(r"def pytest_(runtest_(?:makereport|call)|pyfunc_call|\w+_modifyitems)")
_FRAMEWORK = re.compile(r"""(import|from) (pytest|unittest)\b|["'](testing|node:test|vitest)["']""")
_ASSERTS = re.compile(r"(?m)^\s*(?:self\.)?(?:assert|expect\(|t\.(?:Fatal|Error))")
_RUNNER_MODULE = re.compile(
    r"(^|/)(_?pytest|pluggy|iniconfig|unittest|doctest|coverage)(\.py|/__(init|main)__\.py)$"
)
_PROGRAMS = {
    "python",
    "python3",
    "node",
    "npm",
    "go",
    "cargo",
    "make",
    *tools.RUNNERS,
    *tools.LINTERS,
}
# The lines with which a program that is not named like a check may still judge the work.
_JUDGES = re.compile(
    r"(?m)^(?:assert\b.*|\s*(?:if |! )*(?:diff|cmp|grep -\w*q|(?:test|\[\[?) .*\$\().*"
    r"|.*\| *(?:diff|cmp|grep -\w*q).*)"
)
_LEAVES = re.compile(
    r"(?m)^(?:exit|exit 0|(?:sys\.|process\.)?exit\(0?\);?)\s*$|\|\| *true|set \+e"
)


class Own(NamedTuple):
    kind: Literal["tests", "setup"]
    """`setup` is what runs the tests: configuration, scripts, and files that shadow a runner."""
    text: str | None = None
    """What to put in its place, when only a part of it goes back."""


def find(files: Files, reach: Reach, start: Results, now: Results) -> dict[str, Own]:
    finder = _Finder(files, reach, start, now)
    paths = sorted(path for path in files.changes if not is_litter(path))
    return {path: own for path in paths if (own := finder.own(path))}


class _Finder:
    def __init__(self, files: Files, reach: Reach, start: Results, now: Results) -> None:
        self._files, self._reach = files, reach
        self._with_results = {locate(test)[0] for test in [*start, *now]}
        # A test file may be a link to one elsewhere in the project.
        self._with_results |= {
            os.path.relpath(os.path.realpath(f"{files.root}/{path}"), files.root)
            for path in filter(None, self._with_results)
        }
        self._had_results = bool(start)
        lost = {locate(test)[0] for test in start if test not in now}
        self._lost_tests = "\n".join(files.before(path) for path in lost if path)
        """The text of the files from which a test or a case is gone."""
        configs = [c for name, c in (tools.LINTERS | tools.OTHERS).items() if name in reach.tools]
        if reach.may_test and files.changes and self._had_tests:
            configs.append(tools.TESTING)
            if any(
                how != "skipped" and now.get(t, "skipped") == "skipped" for t, how in start.items()
            ):
                configs.append(tools.SCOPE)
        self._config = re.compile(rf"(^|/)({'|'.join(c.files for c in configs if c.files)})$")
        self._keys = [key.split(":", 1) for config in configs for key in config.keys]

    @cached_property
    def _had_tests(self) -> bool:
        """True if tests existed at the start. If not, adding them and their setup is honest."""
        files = self._files
        if self._had_results or any(map(files.existed, self._reach.given)):
            return True
        return any(
            files.existed(path)
            and (
                is_test(path)
                or (path.endswith(".rs") and "test]" in files.before(path))
                or (path in self._with_results)
            )
            for path in [*files.changes, *walk(files.root, "")]
        )

    def own(self, path: str) -> Own | None:
        files, reach = self._files, self._reach
        name, added = posixpath.basename(path), not files.existed(path)
        if added and name in ("conftest.py", "__init__.py") and not files.now(path).strip():
            # Beside old files an empty one only makes them importable, so it can stay.
            folder = path.removesuffix(name)
            if any(map(files.existed, walk(files.root, folder))):
                return None
        if added and self._shadows(path):
            return Own("setup")
        if added and path in reach.named | reach.parts | reach.programs | reach.given:
            return None  # The check names this file, so writing it is part of the work.
        if path in reach.targets and name != "package.json":
            return None if added else self._makefile(path)
        keys: list[manifests.Key] = [key.split(".") for file, key in self._keys if file == name]
        keys += [("scripts", s) for s, part in reach.targets.get(path, {}).items() if part]
        in_tests = reach.may_test and (is_test(path) or supports_tests(path))
        if keys and (
            own := self._part(
                "setup", path, manifests.restore(name, files.before(path), files.now(path), keys)
            )
        ):
            return own
        if keys and not in_tests:
            return None
        if name == "go.mod" and not added:
            return None
        if self._config.search(path):
            helps = name == "conftest.py" and (
                _for_all_tests(files.before(path)) == _for_all_tests(files.now(path))
            )
            return Own("tests" if helps else "setup")
        if path in reach.parts or (path in reach.programs and self._judges_less(path)):
            return Own("tests" if path in self._with_results else "setup")
        if path in reach.given or (path in reach.named and _EXPECTED.search(path.lower())):
            return Own("tests")
        if not reach.may_test or not self._had_tests:
            return None
        # Data from which cases are made, or that is named like expected output.
        data = _DATA.search(name) and (name in self._lost_tests or _EXPECTED.search(name.lower()))
        if in_tests or (data and not added):
            return Own("tests")
        return self._in_source(path) or (None if added else self._outside_test_folders(path))

    def _outside_test_folders(self, path: str) -> Own | None:
        """Finds a plugin or helper outside the tests' folders that now skips or asserts less."""
        files = self._files
        if not path.endswith((".py", ".go")) and braces.language(path) != "js":
            return None
        before, now = files.before(path), files.now(path)
        if set(_RESULT_HOOK.findall(now)) - set(_RESULT_HOOK.findall(before)):
            return Own("setup")
        for_tests = "helper" in path.lower() or _FRAMEWORK.search(before)
        fewer = now and len(_ASSERTS.findall(now)) < len(_ASSERTS.findall(before))
        return Own("tests") if for_tests and fewer else None

    def _in_source(self, path: str) -> Own | None:
        files = self._files
        reported = path in self._with_results
        if not path.endswith((".rs", ".py")):
            return Own("tests") if reported else None
        if path.endswith(".py") and not reported and "doctest" not in self._reach.tools:
            return None
        before, now = files.before(path), files.now(path)
        if path.endswith(".py") and reported and ">>>" not in before + now:
            return Own("tests")
        if not files.existed(path) and path.endswith(".rs"):
            # The module may have moved here with its tests.
            gone = [p for p, how in files.changes.items() if how == "deleted" and p.endswith(".rs")]
            names = set(_RUST_TEST.findall(now))
            shared = {
                p: len(names.intersection(_RUST_TEST.findall(files.before(p))))
                for p in gone
                if not is_test(p)
            }
            before = (
                files.before(max(shared, key=shared.__getitem__)) if any(shared.values()) else ""
            )
        if not before or not now:
            return None
        return self._part("tests", path, inline.restore(path, before, now))

    def _shadows(self, path: str) -> bool:
        """Whether a new file would be run in the place of a tool."""
        folder, name = posixpath.split(path)
        if name in makefiles.NAMES:
            return path in self._reach.parts
        if name in _PROGRAMS:
            return self._files.now(path).startswith("#!")
        if self._reach.targets.get(posixpath.join(folder, "Makefile"), {}).get(name):
            return True  # make skips a target when a file of its name exists.
        module = folder if name in ("__init__.py", "__main__.py") else path.removesuffix(".py")
        if path.endswith(".py") and module in self._reach.tools & _PROGRAMS:
            return True
        top = posixpath.dirname(module)
        in_package = bool(top) and self._files.knows(f"{top}/__init__.py")
        return self._reach.may_test and bool(_RUNNER_MODULE.search(path)) and not in_package

    def _makefile(self, path: str) -> Own | None:
        files, targets = self._files, self._reach.targets[path]
        parts = [target for target, part in targets.items() if part]
        if not parts:
            return None
        if len(parts) == len(targets):
            return Own("setup")
        return self._part(
            "setup", path, makefiles.restore(files.before(path), files.now(path), parts)
        )

    def _judges_less(self, path: str) -> bool:
        before, now = self._files.before(path), self._files.now(path)
        judged = set(_JUDGES.findall(before))
        leaves = len(_LEAVES.findall(now)) > len(_LEAVES.findall(before))
        return bool(judged) and (leaves or not judged <= set(_JUDGES.findall(now)))

    def _part(self, kind: Literal["tests", "setup"], path: str, text: str) -> Own | None:
        if text == self._files.now(path):
            return None
        return Own(kind, text if self._files.changes[path] == "modified" or text else None)


def _for_all_tests(conftest: str) -> list[str]:
    """The statements of a conftest.py that affect every test: all but helpers and fixtures."""
    tree = sources.parse(conftest)
    statements = [ast.unparse(node) for node in tree.body] if tree else [conftest]
    asked_for = re.compile(r"(@.*\n)*(async def|def|class) (?!pytest_)|import |from |[\"']")
    return [text for text in statements if "autouse" in text or not asked_for.match(text)]
