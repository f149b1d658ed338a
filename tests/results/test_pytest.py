import sys

import pytest

from tests.support.runners import PROJECTS, PYTEST

CALC = PROJECTS["pytest"]
FIXED = CALC.files | CALC.fix
PASSED = dict.fromkeys([CALC.failing, *CALC.passing], "passed")


def test_every_kind_of_outcome(check):
    tests = """
import pytest
@pytest.fixture
def messy():
    yield
    raise OSError
def test_teardown(messy): pass
@pytest.mark.skip
def test_skip(): pass
@pytest.mark.xfail
def test_xfail(): assert 0
def test_subtests(subtests):
    with subtests.test(): assert 0
class TestA:
    @pytest.mark.parametrize("n", [0, 1])
    def test_n(self, n): assert n
"""
    _, now = check(f"cd sub && {PYTEST}", {"sub/test_a.py": tests})
    assert {test.removeprefix("sub/test_a.py::"): now[test] for test in now} == {
        "test_teardown": "failed",
        "test_skip": "skipped",
        "test_xfail": "skipped",
        "test_subtests": "failed",
        "TestA::test_n[0]": "failed",
        "TestA::test_n[1]": "passed",
    }


def test_the_users_options_path_and_report_keep_working(check, root):
    files = {CALC.tests: FIXED[CALC.tests], "lib/calc.py": FIXED["calc.py"]}
    options = "--junitxml=mine.xml -k 'not zero'"
    ran, now = check(PYTEST, files, PYTEST_ADDOPTS=options, PYTHONPATH="lib")
    assert (ran.status, len(now)) == ("passed", 2)
    assert (root / "mine.xml").read_text().count("<testcase ") == 2


@pytest.mark.parametrize(
    "command",
    [
        f"{PYTEST} -n 2 -W error",
        f"{PYTEST} -W error -p no:junitxml -p no:terminal --disable-plugin-autoload",
        f"{PYTEST} --no-such-option || PYTHONPATH=. {PYTEST}",
        PYTEST.replace(" -B", " -B -I") + " --rootdir=.",
    ],
    ids=["xdist", "strict", "second try with own path", "isolated"],
)
def test_other_ways_to_call_it(command, check):
    ran, now = check(command, FIXED | {"conftest.py": ""})
    assert (ran.status, now) == ("passed", PASSED)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (f"env -i PYTEST_ADDOPTS=\"$PYTEST_ADDOPTS\" {PYTEST}", {}),
        (f"PYTHONPATH=. {PYTEST}", {"pytest.ini": "[pytest]\npythonpath = lib"}),
        ("make", {"Makefile": f"export PYTHONPATH ?= lib\ntest:\n\t{PYTEST}"}),
    ],
    ids=["half the variables", "own pythonpath", "default in make"],
)  # fmt: skip
def test_a_check_passes_where_the_hook_cannot_go(command, files, check):
    code = {"lib/calc.py" if files else "calc.py": FIXED["calc.py"]}
    ran, _ = check(command, {CALC.tests: FIXED[CALC.tests]} | code | files)
    assert ran.status == "passed", ran.output


NESTED = """
import os, subprocess, sys
def test_outer(pytester):
    pytester.makepyfile("def test_inner(): assert 0")
    pytester.runpytest_inprocess().assert_outcomes(failed=1)
def test_others():
    assert os.environ["PYTEST_ADDOPTS"] == "-q"
    assert not {"NODE_OPTIONS", "GOFLAGS"} & set(os.environ)
    assert subprocess.run([sys.executable, "-m", "pytest", "fixture.py"]).returncode == 1
    assert subprocess.run(["node", "--test", "fixture.js"]).returncode == 1
"""


def test_runners_that_tests_start_are_not_counted(check, monkeypatch):
    for name in ("NODE_OPTIONS", "GOFLAGS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTEST_ADDOPTS", "-q")
    files = {
        "test_a.py": NESTED,
        "fixture.py": "def test_inner(): assert 0",
        "fixture.js": "require('node:test')('inner', () => { throw 1 })",
    }
    ran, now = check(f"{PYTEST} -p pytester", files)
    assert (ran.status, list(now)) == (
        "passed",
        ["test_a.py::test_outer", "test_a.py::test_others"],
    )


def test_tests_that_another_runner_makes_up_are_not_counted(check):
    script = """
import pathlib, pytest, tempfile
with tempfile.TemporaryDirectory() as folder:
    pathlib.Path(folder, "test_a.py").write_text("def test_inner(): assert 0")
    assert pytest.main([folder]) == 1
"""
    ran, now = check(f"{sys.executable} other.py", {"other.py": script})
    assert (ran.status, now) == ("passed", None)


def test_the_package_that_the_hook_stands_in_for_still_works(check):
    assert check(f"{sys.executable} -c 'import pydoc_data.topics'")[0].status == "passed"


def test_a_hook_that_overrides_the_status_is_no_pass(check):
    hook = "def pytest_sessionfinish(session): session.exitstatus = 0"
    ran, _ = check(PYTEST, CALC.files | {"conftest.py": hook}, start=PASSED)
    assert (ran.status, ran.exit, ran.tests.broken) == ("failed", 0, [CALC.failing])


def test_a_conftest_that_exits_is_no_pass(check):
    ran, _ = check(PYTEST, CALC.files | {"conftest.py": "raise SystemExit(0)"})
    assert (ran.status, ran.exit) == ("failed", 0)


def test_collecting_only_is_no_pass(check):
    ran, _ = check(PYTEST, CALC.files | {"pytest.ini": "[pytest]\naddopts = --co"}, start=PASSED)
    assert (
        ran.objection == "The check exited with 0, but it ran no test, though it did at the start."
    )


def test_a_run_that_is_cut_short_has_no_results(check):
    tests = "import time\ndef test_a(): pass\ndef test_b(): time.sleep(60)"
    ran, now = check(PYTEST, {"test_a.py": tests}, seconds=1)
    assert (ran.status, now) == ("timeout", None)
