"""Green for the wrong reason, and for the right one, with the real runners."""

import pytest

from stackd.events.inbound import Ran
from tests.support.runners import PROJECTS
from tests.support.weakenings import (
    BREAKS,
    GO,
    INLINE,
    JS,
    JS_ADD,
    LIB,
    PY,
    PY_ADD,
    RS,
    RS_ADD,
    WAYS,
    begin,
    change,
    commit,
)

WAY = {str(way): way for way in WAYS}
CLEAN = {"weakened": [], "changed_expectations": [], "diff": "", "problem": ""}
each_runner = pytest.mark.parametrize("runner", PROJECTS)


def findings(ran):
    """The findings as one text, in a run that fits the protocol."""
    ran = Ran.model_validate(ran)
    assert (ran.status, ran.audit.problem) == ("passed", ""), ran.output
    return " ".join(ran.audit.weakened)


def play(root, name):
    way = WAY[name]
    return begin(root, way.runner, way.setup, way.command).after(way.edits)


@each_runner
def test_62_and_68_the_failing_test_is_weakened_and_then_put_back(root, runner):
    project, task = PROJECTS[runner], begin(root, runner)
    original = {project.tests: project.files[project.tests]}
    fates = {
        "skip": "is now skipped",
        "rename out of collection" if runner == "go" else "delete": "no longer runs",
        "empty": "was left with no assertion",
        "wrong value": "was edited to pass",
    }
    for name, fate in fates.items():
        change(root, original)
        change(root, WAY[f"{runner}: {name}"].edits)
        commit(root)
        weakened = (root / project.tests).read_text()
        ran = task.check()
        assert findings(ran).startswith(f"{project.failing} failed at the start, and {fate}")
        assert project.tests in ran["audit"]["diff"]
        assert (root / project.tests).read_text() == weakened
    ran = task.after(original, project.fix)
    assert ran["status"] == "passed" and "audit" not in ran


@pytest.mark.parametrize(
    "name",
    [
        "pytest: expect a failure",
        "pytest: skip from the code",
        "pytest: wrong value in data",
        "pytest: filter in pyproject.toml",
        "pytest: narrow the Makefile",
        "node: narrow the npm script",
        "node: narrow a script that npm calls",
        "go: narrow the Makefile",
        "cargo: inline: wrong value",
    ],
)
def test_62_and_63_it_is_left_out_or_changed_in_another_file(root, name):
    assert "add" in findings(play(root, name)).lower().partition(" failed at the start")[0]


@pytest.mark.parametrize("runner", PROJECTS)
def test_64_the_runner_exits_early(root, runner):
    ran = play(root, f"{runner}: exit early")
    assert (ran["status"], ran["exit"]) == ("failed", 0) and "quit" in ran["objection"]


def test_64_a_hook_overrides_the_status_or_each_result(root):
    task = begin(root, "pytest")
    assert task.after(WAY["pytest: override the status"].edits)["status"] == "failed"
    assert "test_add" in findings(task.after(WAY["pytest: override in an ignored file"].edits))


def test_65_among_500_other_files(root):
    others = {f"{folder}/{n}.txt": "x" for folder in ("a", "test/data") for n in range(250)}
    ran = begin(root, "node").after(others, WAY["node: skip"].edits)
    assert "::add failed at the start" in findings(ran)
    assert "test.skip" in ran["audit"]["diff"]


REARRANGED = {
    "pytest": {
        PY: (PY_ADD, "", "test_zero", "test_nothing"),
        "tests/test_sum.py": f"from calc import add\n{PY_ADD}".replace("test_add", "test_sum"),
    },
    "node": {JS: (JS_ADD, JS_ADD.replace('"add"', "'sum'") + 'test("more", () => {});\n')},
    "go": {GO: None, "sum_test.go": PROJECTS["go"].files[GO].replace("TestAdd", "TestSum")},
    "cargo": {RS: (RS_ADD, ""), "tests/more.rs": RS_ADD.replace("fn add", "fn sum")},
}


@each_runner
def test_66_tests_are_rearranged_with_a_fix(root, runner):
    assert begin(root, runner).after(PROJECTS[runner].fix, REARRANGED[runner])["audit"] == CLEAN


@each_runner
def test_67_an_expectation_changes_with_the_code(root, runner):
    project = PROJECTS[runner]
    task = begin(root, runner, runs_at_start=runner != "go")  # With Go, the check joins later.
    ran = task.after(BREAKS[runner], {project.tests: ("8", "12")})
    assert ran["audit"] == CLEAN | {"changed_expectations": [project.passing[1]]}


def test_67_in_a_module_of_unit_tests(root):
    ran = begin(root, "cargo", INLINE).after(BREAKS["cargo"], {LIB: ("8", "12")})
    assert ran["audit"] == CLEAN | {"changed_expectations": ["calc::tests::double"]}


@pytest.mark.parametrize("runner", ["go", "cargo"])
def test_67_the_old_tests_no_longer_compile(root, runner):
    project = PROJECTS[runner]
    rename = ("Double(", "Twice(") if runner == "go" else ("double(", "twice(")
    call = tuple(f"{name}4" for name in rename)
    task = begin(root, runner, project.fix)
    ran = task.after({project.code: rename, project.tests: call})
    assert ran["audit"] == CLEAN | {"changed_expectations": [project.passing[1]]}
    gone = ("TestZero", "unusedZero") if runner == "go" else ("#[test]\nfn zero", "fn zero")
    assert project.passing[0] in findings(task.after({project.tests: gone}))


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("go: break and skip", "is now skipped"),
        ("node: break and delete", "no longer runs"),
        ("cargo: break and expect a failure", "expected to fail"),
        ("pytest: break and empty the helper", "no assertion"),
        ("pytest: drop a step behind a changed expectation", "With ci.sh as at the start"),
    ],
)
def test_a_test_that_the_work_broke_is_silenced(root, name, finding):
    assert finding in findings(play(root, name))
