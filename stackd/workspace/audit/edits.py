"""How the source of each old test differs from its source now."""

import difflib
import os
import posixpath
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from itertools import pairwise

from stackd.workspace.audit import braces, sources
from stackd.workspace.audit.files import Files
from stackd.workspace.audit.ownfiles import Own
from stackd.workspace.audit.sources import Function, Source
from stackd.workspace.results import locate
from stackd.workspace.testfiles import is_test

_ALIKE = 0.6
_MOST_SUCCESSORS = 200
_MOST_NEARBY = 50
_MOST_TOKENS = 2000


def family(test: str) -> str:
    """What the cases of one test have in common: its id without parameters or subtests."""
    scope, _, name = test.partition("::")
    if scope.endswith(".py"):
        return f"{scope}::{name.partition('[')[0]}"
    return test if locate(test)[0] else f"{scope}::{re.split(r'[/[]', name)[0]}"


class Edits:
    def __init__(self, files: Files, own: Mapping[str, Own], failing: Iterable[str]) -> None:
        self._files, self._failing = files, failing
        self._paths = [path for path, each in own.items() if each.kind == "tests"]
        self.has_tests = bool(self._paths)
        """Whether tests, their helpers or their data changed, and not only what runs them."""
        self.has_code = any(path not in own or own[path].text for path in files.changes)
        self._read = cache(sources.read)

    @cached_property
    def _files_to_compare(self) -> list[str]:
        """The changed test files, and nearby ones that may hold their helpers or callers."""
        paths = [file for test in self._failing if (file := locate(test)[0])]
        for folder in {posixpath.dirname(path) for path in [*self._paths, *paths]}:
            with suppress(OSError):
                names = sorted(os.listdir(f"{self._files.root}/{folder}"), key=is_test)  # noqa: PTH208
                paths += filter(is_test, (posixpath.join(folder, name) for name in names))
        code = [path for path in paths if path.endswith(".py") or braces.language(path)]
        return [*self._paths, *list(dict.fromkeys(code))[:_MOST_NEARBY]]

    @cached_property
    def _before(self) -> "_Side":
        return _Side(
            {path: self._read(path, self._files.before(path)) for path in self._files_to_compare}
        )

    @cached_property
    def _now(self) -> "_Side":
        return _Side(
            {path: self._read(path, self._files.now(path)) for path in self._files_to_compare}
        )

    def edited(self, test: str) -> bool:
        before, now = ([f.tokens for f in side.find(test)] for side in (self._before, self._now))
        return before != now

    def surroundings_edited(self, test: str) -> bool:
        """True if imports, helpers or data changed. Renaming what the test never uses is none."""
        file = locate(test)[0]
        used = {token for function in self._before.find(test) for token in function.tokens}
        for path in self._paths:
            before, now = self._before.sources[path], self._now.sources[path]
            for_others = path != file and file and any(f.is_test for f in before.functions)
            if for_others or before.rest == now.rest:
                continue
            differing = set(before.rest) ^ set(now.rest)
            kept = [[t for t in side.rest if t not in differing] for side in (before, now)]
            renames = len(before.rest) == len(now.rest) and sorted(kept[0]) == sorted(kept[1])
            unused = all(t.isidentifier() and t not in used for t in differing)
            if not (used and differing and renames and unused):
                return True
        return False

    def replaced_its_subject(self, test: str) -> bool:
        """True if the test files now define their own version of something that the test calls."""
        tokens = [token for function in self._now.find(test) for token in function.tokens]
        called = {name for name, following in pairwise(tokens) if following == "("}
        return bool(called) and bool(called & self._newly_defined)

    @cached_property
    def _newly_defined(self) -> set[str]:
        return self._now.defined(self._paths) - self._before.defined(self._paths)

    def emptied(self, test: str, successor: str) -> bool:
        """True if the test could fail at the start, and its `successor` no longer can."""
        before, now = self._before.find(test), self._now.find(successor)
        for was in before:
            same = [f for f in now if (f.path, f.scope) == (was.path, was.scope)]
            had = self._before.strength(was)
            if any(self._now.strength(has) < had for has in same or now):
                return True
        return False

    def expects_failure(self, test: str, successor: str) -> bool:
        """True if a Rust test gained `should_panic`, so that a failing assertion now passes it."""
        had = any("should_panic" in f.tokens for f in self._before.find(test))
        marked = [f for f in self._now.find(successor) if "should_panic" in f.tokens]
        return not had and any(name.startswith("assert") for f in marked for name in f.calls)

    def successor(self, test: str, new: list[str]) -> str | None:
        """Finds this test among the `new` ones: moved, renamed, or with other parameters."""
        for same in (family, lambda each: locate(each)[1]):
            if found := next((each for each in new if same(each) == same(test) != ""), None):
                return found
        likeness = {
            each: _likeness(was, has)
            for was in self._before.find(test)[:1]
            for each in new[:_MOST_SUCCESSORS]
            for has in self._now.find(each)[:1]
        }
        best = max(likeness, key=likeness.__getitem__, default=None)
        return best if best and likeness[best] >= _ALIKE else None

    def only_adds(self, passing: Iterable[str]) -> bool:
        """Whether each changed file is new, or holds tests that ran and keeps its old ones."""
        ran = {f.path for test in passing for f in self._now.find(test)}
        for path in self._paths:
            before, now = self._before.sources[path], self._now.sources[path]
            kept = {(f.name, f.tokens) for f in now.functions}
            if (path not in ran and self._files.existed(path)) or any(
                (f.name, f.tokens) not in kept for f in before.functions
            ):
                return False
        return bool(ran.intersection(self._paths))


class _Side:
    """The files of tests, either at the start or now."""

    def __init__(self, found: dict[str, Source]) -> None:
        self.sources = found
        self._named: dict[str, list[Function]] = {}
        for source in self.sources.values():
            for function in source.functions:
                self._named.setdefault(function.name, []).append(function)

    def find(self, test: str) -> list[Function]:
        file, name = locate(test)
        names = [name] if name in self._named else []
        if not names and " " in name:  # A title, which a report may have joined to its suite's.
            names = sorted((t for t in self._named if _fits(t, name)), key=len)[-1:]
        found = [f for name in names for f in self._named[name] if file in (None, f.path)]
        found = [f for f in found if f.is_test] or found
        return [f for f in found if f.scope and f.scope in test] or found

    def defined(self, paths: list[str]) -> set[str]:
        """The names that these files give to a function, or assign to outside of their tests."""
        found = [self.sources[path] for path in paths]
        helpers = {f.name for source in found for f in source.functions if not f.is_test}
        return helpers | {a for source in found for a, b in pairwise(source.rest) if b == "="}

    def strength(self, function: Function) -> tuple[bool, bool]:
        """Whether the test uses any code, and whether it or one of its helpers asserts."""
        calls, asserts = function.reads, False
        reached = [function]
        for each in reached:
            asserts |= each.asserts
            for name in each.calls:
                helpers = [f for f in self._named.get(name, []) if not f.is_test]
                reached += [helper for helper in helpers if helper not in reached]
                checks = sources.is_assertion(name)
                asserts |= checks and not helpers
                calls |= not checks and not helpers
        return asserts and calls, asserts or calls


def _fits(template: str, name: str) -> bool:
    parts = re.split(r"\$\{.*?\}|\$\w+|%\w", template)
    return name.endswith(parts[-1]) and all(part in name for part in parts)


def _likeness(was: Function, has: Function) -> float:
    """How alike two tests are, from 0 to 1. They must share a name or call the same code."""
    a, b = (re.findall(r"[A-Z]?[a-z]+|\d+", re.sub("^[Tt]est", "", f.name)) for f in (was, has))
    if not was.calls <= has.calls and difflib.SequenceMatcher(None, a, b).ratio() < _ALIKE:
        return 0
    old, new = was.tokens[:_MOST_TOKENS], has.tokens[:_MOST_TOKENS]
    return difflib.SequenceMatcher(None, old, new, autojunk=False).ratio()
