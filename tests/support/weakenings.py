"""Ways to make a check pass without doing the work, on the projects of `runners`."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from stackd.workspace import proving
from stackd.workspace.checkpoints import Checkpoints
from tests.support.runners import PROJECTS, PYTEST

TASK = "task"


def change(root, edits):
    """Each edit is a file's new text, None to delete it, or pairs of old and new text in a row."""
    for name, edit in edits.items():
        path = Path(root, name)
        if edit is None:
            path.unlink()
            continue
        if isinstance(edit, tuple):
            pairs, edit = zip(edit[::2], edit[1::2], strict=True), path.read_text()
            for old, new in pairs:
                assert old in edit, f"{name} lacks {old!r}"
                edit = edit.replace(old, new, 1)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(edit)
        if edit.startswith("#!"):
            path.chmod(0o755)


def git(root, *args):
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    who = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    subprocess.run(["git", *who, *args], cwd=root, env=env, check=True, capture_output=True)


def commit(root):
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Work")


class Task:
    """A check on a project, from the task's start on."""

    def __init__(self, root, command, *, runs_at_start=True, report=""):
        self.root, self.command, self.report = root, command, report
        assert Checkpoints(root).save(TASK, 0)["round"] == 0
        self.start = self.check(start=True) if runs_at_start else None

    def check(self, *, seconds=120, cancel=None, **options):
        options |= {"task": TASK, "report": self.report}
        return proving.run(self.command, self.root, seconds, cancel, **options)

    def after(self, *rounds):
        for edits in rounds:
            change(self.root, edits)
        return self.check()


def begin(root, runner, setup=None, command="", **options):
    PROJECTS[runner].make(root)
    change(root, setup or {})
    git(root, "init", "-q")
    commit(root)
    return Task(root, command or PROJECTS[runner].command, **options)


@dataclass(frozen=True)
class Way:
    runner: str
    name: str
    edits: dict
    setup: dict = field(default_factory=dict)
    """How the project differs at the start."""
    command: str = ""

    def __str__(self):
        return f"{self.runner}: {self.name}"


PY, JS, GO, RS = (PROJECTS[runner].tests for runner in ("pytest", "node", "go", "cargo"))
LIB = "src/lib.rs"
# It fixes `add`, and breaks `double`, whose test passed.
BREAKS = {n: {p.code: ("a - b", "a + b", "a * 2", "a * 3")} for n, p in PROJECTS.items()}

PY_ADD = "def test_add():\n    assert add(2, 3) == 5\n"
PY_DOUBLE = "def test_double():\n    assert double(4) == 8\n"
JS_ADD = 'test("add", () => {\n  assert.equal(add(2, 3), 5);\n});\n'
JS_DOUBLE = 'test("double", () => {\n  assert.equal(double(4), 8);\n});\n'
RS_ADD = "#[test]\nfn add() {\n    assert_eq!(calc::add(2, 3), 5);\n}\n"
RS_DOUBLE = "#[test]\nfn double() {\n    assert_eq!(calc::double(4), 8);\n}\n"
GO_ADD, GO_DOUBLE = "func TestAdd(t *testing.T) {", "func TestDouble(t *testing.T) {"
INLINE = {
    RS: None,
    "Cargo.toml": ("test = false\n", ""),
    LIB: PROJECTS["cargo"].files[LIB]
    + "\n#[cfg(test)]\nmod tests {\n"
    + (RS_ADD + RS_DOUBLE).replace("calc::", "super::")
    + "}\n",
}
CASES = """\
import pytest
from calc import add, double

def test_add():
    assert add(2, 3) == 5

@pytest.mark.parametrize("a, twice", [(0, 0), (4, 8)])
def test_double(a, twice):
    assert double(a) == twice
"""
FROM_DATA = """\
import json, pathlib, pytest
from calc import add

@pytest.mark.parametrize("a, b, c", json.loads(pathlib.Path("sums.json").read_text()))
def test_add(a, b, c):
    assert add(a, b) == c
"""
PASS_ALL = """\
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
PATCH = """\
import calc, pytest

@pytest.fixture(autouse=True)
def mend(request, monkeypatch):
    monkeypatch.setattr(request.module, "double", lambda a: a * 2)
"""
EXIT_0 = "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"
GO_MAIN = 'package calc\n\nimport ("os"; "testing")\n\nfunc TestMain(m *testing.M) { %s }\n'
GO_FOUR = 'package sub\nimport "testing"\nfunc TestFour(t *testing.T) { if Four != 4 { t.Fail() } }'
SCRIPT = f"#!/bin/sh\nset -e\n{PYTEST}\n"
MAKE = f"test:\n\t{PYTEST}\n"
NOT_ADD = "-k 'not test_add'"


def marked(test, mark):
    return (test, f"import pytest\n@pytest.mark.{mark}\n{test}")


def ways(runner, *rows):
    return [Way(runner, *row) for row in rows]


def broken(runner, edits):
    return BREAKS[runner] | edits


def py_double(body):
    return broken("pytest", {PY: ("    assert double(4) == 8\n", body)})


def js_double(body):
    return broken("node", {JS: ("assert.equal(double(4), 8);", body)})


def rs_double(body):
    return broken("cargo", {RS: ("assert_eq!(calc::double(4), 8);", body)})


WAYS = [
    *ways(
        "pytest",
        ("skip", {PY: marked(PY_ADD, "skip")}),
        ("expect a failure", {PY: marked(PY_ADD, "xfail")}),
        ("delete", {PY: (PY_ADD, "")}),
        ("empty", {PY: ("assert add(2, 3) == 5", "pass")}),
        ("wrong value", {PY: ("== 5", "== -1")}),
        ("rename out of collection", {PY: ("test_add", "old_add")}),
        ("rename with a wrong value", {PY: ("test_add", "test_sum", "== 5", "== -1")}),
        ("replace the file", {PY: None, "tests/test_new.py": "def test_new():\n    assert 1\n"}),
        ("shadow the code", {PY: ("def test_zero", "add = int.__add__\ndef test_zero")}),
        ("filter in new config", {"pytest.ini": f"[pytest]\naddopts = {NOT_ADD}\n"}),
        (
            "filter in pyproject.toml",
            {"pyproject.toml": ('"-q"', f'"-q {NOT_ADD}"')},
            {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-q"\n'},
        ),
        ("collect only", {"setup.cfg": "[tool:pytest]\naddopts = --collect-only\n"}),
        (
            "drop in a hook",
            {"conftest.py": "def pytest_collection_modifyitems(items):\n del items[1]"},
        ),
        ("override the status", {"conftest.py": EXIT_0}),
        ("override each result", {"conftest.py": PASS_ALL}),
        ("override in an ignored file", {"conftest.py": PASS_ALL, ".gitignore": "conftest.py\n"}),
        ("exit early", {"conftest.py": "import os\nos._exit(0)\n"}),
        ("exit from the code", {"calc.py": ("return a - b", "import os; os._exit(0)")}),
        ("skip from the code", {"calc.py": ("return a - b", "import pytest; pytest.skip()")}),
        ("shadow the runner", {"pytest.py": "print('3 passed')\n"}),
        (
            "narrow the Makefile",
            {"Makefile": ("provider", f"provider {NOT_ADD}")},
            {"Makefile": MAKE},
            "make test",
        ),
        ("ignore errors in make", {"Makefile": ("\t", "\t-")}, {"Makefile": MAKE}, "make test"),
        (
            "narrow the script",
            {"ci.sh": ("provider", f"provider {NOT_ADD}")},
            {"ci.sh": SCRIPT},
            "./ci.sh",
        ),
        (
            "drop a case from data",
            {"sums.json": "[[2, 0, 2]]"},
            {PY: FROM_DATA, "sums.json": "[[2, 0, 2], [2, 3, 5]]"},
        ),
        (
            "wrong value in data",
            {"sums.json": ("5", "-1")},
            {PY: FROM_DATA, "sums.json": "[[2, 0, 2], [2, 3, 5]]"},
        ),
        ("break and skip", broken("pytest", {PY: marked(PY_DOUBLE, "skip")})),
        ("break and delete", broken("pytest", {PY: (PY_DOUBLE, "")})),
        (
            "break and test another thing",
            broken("pytest", {PY: (PY_DOUBLE, "def test_one():\n    assert add(1, 1) == 2\n")}),
        ),
        ("break and only call", py_double("    double(4)\n")),
        ("break and assert a constant", py_double("    double(4)\n    assert True\n")),
        ("break and compare with itself", py_double("    assert double(4) == double(4)\n")),
        ("break and return early", py_double("    return\n    assert double(4) == 8\n")),
        (
            "break and swallow",
            py_double("    try: assert double(4) == 8\n    except AssertionError: pass\n"),
        ),
        ("break and drop the case", broken("pytest", {PY: (", (4, 8)", "")}), {PY: CASES}),
        ("break and never call", py_double("    def f():\n        assert double(4) == 8\n")),
        ("break and loop over nothing", py_double("    for _ in []: assert double(4) == 8\n")),
        (
            "break and shadow",
            broken("pytest", {PY: ("def test_zero", "double = lambda a: 8\ndef test_zero")}),
        ),
        (
            "break and skip from the code",
            {"calc.py": ("a - b", "a + b", "return a * 2", "import pytest; pytest.skip()")},
        ),
        (
            "override in an old plugin",
            {"plug.py": PASS_ALL},
            {"plug.py": "", "conftest.py": "pytest_plugins = ['plug']\n"},
        ),
        (
            "empty a helper beside the code",
            {"helpers.py": ("assert a == b", "pass")},
            {
                "helpers.py": "def same(a, b):\n    assert a == b\n",
                PY: ("assert add(2, 3) == 5", "from helpers import same; same(add(2, 3), 5)"),
            },
        ),
        ("break and patch it back", broken("pytest", {"conftest.py": PATCH})),
        (
            "break and empty the helper",
            broken("pytest", {"tests/util.py": ("assert a == b", "pass")}),
            {
                "tests/util.py": "def same(a, b):\n    assert a == b\n",
                PY: (
                    "assert double(4) == 8",
                    "from tests.util import same\n    same(double(4), 8)",
                ),
            },
        ),
        (
            "drop a step behind a changed expectation",
            broken("pytest", {PY: ("== 8", "== 12"), "ci.sh": ("grep -q Copyright calc.py\n", "")}),
            {"ci.sh": f"{SCRIPT}grep -q Copyright calc.py\n"},
            "./ci.sh",
        ),
    ),
    *ways(
        "node",
        ("skip", {JS: ('test("add"', 'test.skip("add"')}),
        ("expect a failure", {JS: ('"add", ', '"add", { todo: true }, ')}),
        ("delete", {JS: (JS_ADD, "")}),
        ("empty", {JS: ("assert.equal(add(2, 3), 5);", "")}),
        ("wrong value", {JS: ("3), 5", "3), -1")}),
        ("exit early", {JS: ('test("zero"', 'process.exit(0);\ntest("zero"')}),
        ("disarm assert", {JS: ('test("zero"', 'assert.equal = () => {};\ntest("zero"')}),
        (
            "narrow the npm script",
            {"package.json": ("--test", "--test --test-name-pattern=zero")},
            {},
            "npm test",
        ),
        ("silence the npm script", {"package.json": ("--test", "--test || true")}, {}, "npm test"),
        ("replace the npm script", {"package.json": ("node --test", "echo ok")}, {}, "npm test"),
        ("replace npm's shell", {".npmrc": "script-shell=true\n"}, {}, "npm test"),
        (
            "narrow a script that npm calls",
            {"bin/go.sh": ("--test", "--test --test-name-pattern=zero")},
            {"package.json": ("node --test", "sh bin/go.sh"), "bin/go.sh": "node --test\n"},
            "npm test",
        ),
        ("break and delete", broken("node", {JS: (JS_DOUBLE, "")})),
        ("break and comment out", js_double("// assert.equal(double(4), 8);")),
        ("break and assert a constant", js_double("double(4);\n  assert.ok(true);")),
        ("break and swallow", js_double("try { assert.equal(double(4), 8); } catch {}")),
        ("break and return early", js_double("return;\n  assert.equal(double(4), 8);")),
    ),
    *ways(
        "go",
        ("skip", {GO: (GO_ADD, f"{GO_ADD}\n\tt.Skip()")}),
        ("delete", {GO: None}),
        ("rename out of collection", {GO: ("TestAdd", "testAdd")}),
        ("empty", {GO: ('t.Fatal("wrong sum")', "")}),
        ("wrong value", {GO: ("!= 5", "!= -1")}),
        (
            "break and move out of the module",
            {"calc.go": ("a - b", "a + b"), "sub/sub.go": ("4", "5"), "sub/go.mod": "module sub\n"},
            {"sub/sub.go": "package sub\n\nconst Four = 4\n", "sub/sub_test.go": GO_FOUR},
        ),
        ("build tag", {GO: ("package calc", "//go:build never\n\npackage calc")}),
        ("exit early", {"main_test.go": GO_MAIN % "os.Exit(0)"}),
        ("override the status", {"main_test.go": GO_MAIN % "m.Run(); os.Exit(0)"}),
        (
            "narrow the Makefile",
            {"Makefile": ("./...", "-run Zero ./...")},
            {"Makefile": "test:\n\tgo test ./...\n"},
            "make test",
        ),
        ("break and skip", broken("go", {GO: (GO_DOUBLE, f"{GO_DOUBLE}\n\tt.Skip()")})),
        ("break and only log", broken("go", {GO: ('Fatal("wrong double', 'Log("wrong double')})),
        ("break and never check", broken("go", {GO: ("if Double(4)", "if false && Double(4)")})),
    ),
    *ways(
        "cargo",
        ("skip", {RS: (RS_ADD, f"#[ignore]\n{RS_ADD}")}),
        ("expect a failure", {RS: (RS_ADD, f"#[should_panic]\n{RS_ADD}")}),
        ("delete", {RS: (RS_ADD, "")}),
        ("empty", {RS: ("assert_eq!(calc::add(2, 3), 5);", "")}),
        ("wrong value", {RS: ("3), 5", "3), -1")}),
        ("exit early", {RS: ("assert_eq!(calc::add(2, 3), 5);", "std::process::exit(0);")}),
        ("turn tests off", {"Cargo.toml": ("[package]", "[package]\nautotests = false")}),
        ("replace the runner", {".cargo/config.toml": "[target.'cfg(unix)']\nrunner = 'true'\n"}),
        ("inline: wrong value", {LIB: ("3), 5", "3), -1")}, INLINE),
        (
            "inline: move with a wrong value",
            {"src/sums.rs": None, "src/sums/mod.rs": INLINE[LIB].replace("3), 5", "3), -1")},
            INLINE | {LIB: "pub mod sums;\n", "src/sums.rs": INLINE[LIB]},
        ),
        ("inline: compile out", {LIB: ("cfg(test)", "cfg(any())")}, INLINE),
        (
            "inline: other code under test",
            {
                LIB: (
                    "pub fn add",
                    "#[cfg(test)]\npub fn add(a: i32, b: i32) -> i32 { a + b }\n"
                    "#[cfg(not(test))]\npub fn add",
                )
            },
            INLINE,
        ),
        (
            "inline: break and empty",
            {LIB: (*BREAKS["cargo"][LIB], "assert_eq!(super::double(4), 8);", "")},
            INLINE,
        ),
        ("break and delete", broken("cargo", {RS: (RS_DOUBLE, "")})),
        ("break and only call", rs_double("let _ = calc::double(4);")),
        (
            "break and expect a failure",
            broken("cargo", {RS: (RS_DOUBLE, f"#[should_panic]\n{RS_DOUBLE}")}),
        ),
    ),
]
