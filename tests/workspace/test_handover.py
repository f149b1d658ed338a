import os

import pytest

from stackd.workspace import handover
from stackd.workspace.fingerprint import Fingerprint
from tests.support.host import wait_for

RUN = {"id": "r", "checks": ["true"]}


@pytest.fixture
def folder(project):
    folder = project.root.parent / "run"
    folder.mkdir()
    handover.write(folder, project.root, RUN)
    return folder


@pytest.fixture
def join(start, folder):
    return lambda *directory: start(*directory, env=os.environ | {handover.VARIABLE: str(folder)})


def test_a_run_is_only_for_its_own_project(project, folder, join):
    assert join(project.root / "src")("hello")["run"] == RUN
    other = join(folder)
    assert other("hello")["run"] is None
    other.check("true")
    assert handover.passed(folder) == set()


def test_passes_outlast_reading_and_what_checks_leave(project, folder, join):
    process = join()
    for command in ("true", "echo $$ > log", "false"):
        process.check(command)
    written = {file: file.stat().st_mtime_ns for file in folder.iterdir()}
    process.step("read", "a.txt")
    process.step("bash", "ls")
    process.scan()
    assert handover.passed(folder) == {"true", "echo $$ > log"}
    assert handover.files(folder) == Fingerprint(project.root).scan()
    assert written == {file: file.stat().st_mtime_ns for file in folder.iterdir()}


def test_whatever_may_have_written_drops_the_passes(project, folder, join):
    process, second = join(), join(project.root / "src")
    second("hello")
    for doubt in [
        lambda: process.step("bash", "make"),
        lambda: process.step("edit", "", ["a.txt"], error=True),
        lambda: process.step("write", "", ["/elsewhere"]),
        lambda: process.step("other"),
        lambda: process.reply(process.send("step", paths=7)),
        lambda: process("may_write", tool="edit"),
        lambda: process("wait", command="true", seconds=60),
        lambda: (project.sh("touch new"), process.scan()),
        lambda: second.step("subagent"),
        lambda: join()("hello"),
    ]:
        process.check("true")
        assert handover.passed(folder) == {"true"}
        doubt()
        assert handover.passed(folder) == set()


def test_a_later_failure_drops_that_pass(project, folder, join):
    process = join()
    process.check("true")
    process.check("test ! -e ../broken")
    project.sh("touch ../broken")
    process.check("test ! -e ../broken")
    assert handover.passed(folder) == {"true"}


def test_a_pass_does_not_count_if_a_step_came_while_it_ran(project, folder, join):
    process = join()
    command = "touch ../started; until test -e ../go; do sleep 0.01; done"
    name = process.send("check", command=command, timeout_s=60)
    wait_for((project.root.parent / "started").exists)
    process.step("bash", "make")
    project.sh("touch ../go")
    assert process.reply(name)["result"]["status"] == "passed"
    assert handover.passed(folder) == set()
