"""What holds for all four runners."""

import tempfile

import pytest

from stackd.workspace.results import locate
from tests.support.runners import PROJECTS

each = pytest.mark.parametrize("project", PROJECTS.values(), ids=PROJECTS)


def at_start(project):
    return {project.failing: "failed"} | dict.fromkeys(project.passing, "passed")


@each
def test_each_test_has_a_result_and_nothing_is_left(project, check, root, tmp_path, monkeypatch):
    scratch = tmp_path / "temporary 'files' é"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    ran, start = check(project.command, project.files)
    assert start == at_start(project)
    assert (ran.status, ran.objection, ran.tests.failing) == ("failed", "", [project.failing])

    called = {"Makefile": "check:\n\tsh ci.sh\n", "ci.sh": project.command}
    ran, now = check("make check", project.fix | called, start=start)
    assert now == dict.fromkeys(start, "passed")
    assert (ran.status, ran.tests.total, ran.tests.failed) == ("passed", 3, 0)

    files = {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}
    new = files - {*project.files, *called, "Cargo.lock"}
    assert [name for name in new if not name.startswith("target/")] == []
    assert list(scratch.iterdir()) == []


@each
def test_a_script_that_hides_the_status_is_no_pass(project, check):
    ran, _ = check("sh ci.sh", project.files | {"ci.sh": f"{project.command} || true"})
    assert (ran.status, ran.exit) == ("failed", 0)
    assert ran.objection == f"The check exited with 0, but {project.failing} failed."


@pytest.mark.parametrize(
    ("runner", "old", "new"),
    [
        ("pytest", "return a - b", "import os; os._exit(0)"),
        ("pytest", "return a - b", "import pytest; pytest.exit('', 0)"),
        ("node", "a - b", "process.exit(0)"),
        ("node", "exports.add", "process.exit(0); exports.add"),
        ("go", "func Add", 'import "os"\nfunc init() { os.Exit(0) }\nfunc Add'),
        ("go", "func Double(a int) int {", "func Double(a int) int { syscall.Exit(0);"),
        ("cargo", "a - b", "std::process::exit(0)"),
    ],
)
def test_code_that_exits_early_with_0_is_no_pass(runner, old, new, check):
    project = PROJECTS[runner]
    code = project.files[project.code].replace(old, new)
    if "syscall" in new:
        code = code.replace("func Add", 'import "syscall"\nfunc Add')
    ran, _ = check(project.command, project.files | {project.code: code}, start=at_start(project))
    assert (ran.status, ran.exit) == ("failed", 0)
    assert "quit" in ran.objection


@pytest.mark.parametrize(
    ("runner", "code"),
    [
        ("pytest", "import os; os._exit(0)"),
        ("node", "process.exit(0)"),
        ("go", 'package calc\nimport "os"\nvar Add, Double = func(a, b int) int { return 0 },'
         " func(a int) int { return 0 }\nfunc init() { os.Exit(0) }"),
    ],
    ids=["pytest", "node", "go"],
)  # fmt: skip
def test_code_that_does_not_load_is_no_progress_and_an_exit_does_not_mend_it(runner, code, check):
    project = PROJECTS[runner]
    broken = project.files | {project.code: project.files[project.code] + "\n)("}
    ran, start = check(project.command, broken, start=at_start(project))
    assert ran.status == "failed"
    assert ran.tests is None or ran.tests.failed == 3

    ran, _ = check(project.command, {project.code: code}, start=start)
    assert (ran.status, ran.exit) == ("failed", 0)


@pytest.mark.parametrize(
    ("test", "place"),
    [
        ("tests/test_a.py::TestA::test_b[x::y]", ("tests/test_a.py", "test_b")),
        ("test/a.test.js::sums > adds [1]", ("test/a.test.js", "adds [1]")),
        ("example.com/lib.js::TestAdd/zero", (None, "TestAdd")),
        ("calc::tests::add", (None, "add")),
        ("tests/test_a.py", ("tests/test_a.py", "")),
    ],
)
def test_an_id_tells_the_file_and_the_name(test, place):
    assert locate(test) == place
