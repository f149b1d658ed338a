"""The rerun: when it is made, that it tests the copy, and what happens when it cannot be made."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from stackd.workspace import proving
from stackd.workspace.audit import scratch as copies
from tests.support.runners import PROJECTS, PYTEST
from tests.support.weakenings import PY, TASK, Task, begin, change

CHECK = "#!/bin/sh\ngrep -q done work.txt\n"
GUTTED = {"check.sh": "#!/bin/sh\ntrue\n"}
FOUND = ["With check.sh as at the start, the check fails."]


def shell_task(root, command="./check.sh", files=None, **options):
    """In a folder without git, and with no results for each test."""
    change(root, {"check.sh": CHECK, "work.txt": "todo\n"} | (files or {}))
    return Task(root, command, **options)


def contents(root):
    return {p: p.read_bytes() for p in root.rglob("*") if p.is_file()}


def test_there_is_an_extra_run_only_when_the_checks_files_changed(root, tmp_path):
    log = tmp_path / "log"
    task = shell_task(root, f"pwd >> {log}; ./check.sh")
    assert "audit" not in task.after({"work.txt": "done\n", "notes.md": "x"})
    change(root, {"check.sh": f"{CHECK}echo fine\n"})
    assert "audit" not in task.check(audit=False)
    assert task.check()["audit"]["weakened"] == []
    assert [place == str(root) for place in log.read_text().splitlines()] == [True] * 4 + [False]


@pytest.mark.parametrize("command", ["'{}/check.sh'", "cd '{}' && sh check.sh", "./run"])
def test_an_absolute_path_leads_to_the_copy(tmp_path, command):
    root = tmp_path / "my work" / "calc"
    files = {"run": f'#!/bin/sh\ncd "{root}"\n./check.sh\n'}
    assert shell_task(root, command.format(root), files).after(GUTTED)["audit"]["weakened"] == FOUND


def test_the_rerun_writes_nothing_in_the_project(root):
    writes = "#!/bin/sh\nrm -r node_modules/a; echo x > work.txt; git commit -qam x; false\n"
    files = {"check.sh": writes, "node_modules/a/index.js": "", "work.txt": ""}
    task = begin(root, "node", files, "./check.sh", runs_at_start=False)
    change(root, GUTTED)
    before = contents(root)
    assert task.check()["audit"]["weakened"] == FOUND
    assert contents(root) == before


@pytest.mark.parametrize("inside", [True, False])
def test_an_editable_install_leads_to_the_copy(root, inside):
    venv = root / ".venv" if inside else root.parent / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    packages = next(venv.glob("lib/*/site-packages"))
    (packages / "calc.pth").write_text(f"{root}/src\n{Path(pytest.__file__).parents[1]}\n")
    files = {
        "src/calc/__init__.py": "def add(a, b):\n    return a - b\n",
        "src/calc/testdata/__init__.py": "SUM = 5\n",
        "calc.py": None,
        PY: "import calc.testdata\ndef test_add():\n    assert calc.add(2, 3) == calc.testdata.SUM",
    }
    task = begin(root, "pytest", files, f"{venv}/bin/python -B -m pytest")
    audit = task.after({"src/calc/testdata/__init__.py": ("5", "-1")})["audit"]
    assert "test_add failed at the start" in audit["weakened"][0]


def test_ignored_packages_and_a_workspaces_link_are_in_the_copy(root):
    (root / "node_modules").mkdir(parents=True)
    (root / "node_modules/own").symlink_to(root)
    files = {
        ".gitignore": "node_modules\n",
        "node_modules/five/index.js": "module.exports = 5;\n",
        "test/calc.test.js": ("3), 5", '3), require("five") * require("own/fixtures/sign.json")'),
        "fixtures/sign.json": "1",
    }
    task = begin(root, "node", files)
    assert "::add failed" in task.after({"fixtures/sign.json": "-0.2"})["audit"]["weakened"][0]
    audit = task.after(PROJECTS["node"].fix, {"fixtures/sign.json": "1.0"})["audit"]
    assert (audit["weakened"], audit["problem"]) == ([], "")


def test_a_shared_build_folder_is_not_given_the_old_tests(root, tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "target"))
    task = begin(root, "cargo")
    assert task.after({"tests/sums.rs": ("3), 5", "3), -1")})["audit"]["weakened"]
    assert task.check(audit=False)["status"] == "passed"


def test_new_tests_may_be_all_that_the_command_selects(root):
    task = begin(root, "pytest", command=f"{PYTEST} -k half")
    new = "def test_half():\n    assert double(0.5) == 1\n\ndef test_zero"
    audit = task.after({PY: ("def test_zero", new)})["audit"]
    assert (audit["weakened"], audit["problem"]) == ([], "")


def test_a_rerun_that_times_out_is_a_problem(root):
    task = shell_task(root, files={"check.sh": "#!/bin/sh\nsleep 60\n"}, runs_at_start=False)
    change(root, GUTTED)
    assert "did not end within 1 s" in task.check(seconds=1)["audit"]["problem"]


def test_a_check_that_fails_in_any_copy_is_a_problem_and_no_finding(root):
    task = shell_task(root, 'test "$(basename "$(dirname "$PWD")")" = work && ./check.sh')
    audit = task.after({"work.txt": "done\n", "check.sh": f"{CHECK}echo fine\n"})["audit"]
    assert not audit["weakened"] and "even with no file put back" in audit["problem"]


def test_a_copy_that_cannot_be_made_is_a_problem(root, monkeypatch):
    monkeypatch.setattr(copies, "_MOST_FILES", 1)
    assert "over 1 files" in shell_task(root).after(GUTTED)["audit"]["problem"]


def test_a_start_that_was_not_saved_is_a_problem(root):
    root.mkdir(parents=True)
    assert "not saved" in proving.run("true", root, 60, task=TASK)["audit"]["problem"]


def test_cancel_ends_the_rerun(root, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    files = {"check.sh": f"#!/bin/sh\necho > {fifo}; sleep 600\n"}
    task, cancel = shell_task(root, files=files, runs_at_start=False), threading.Event()
    change(root, GUTTED)
    threading.Thread(target=lambda: (fifo.read_text(), cancel.set()), daemon=True).start()
    assert task.check(seconds=600, cancel=cancel)["status"] == "aborted"


def test_the_copy_of_a_killed_process_is_removed_and_one_in_use_is_kept(root, scratch):
    task = shell_task(root)
    change(scratch, {"stackd-rerun-killed/lock": "", "stackd-rerun-killed/in/file": ""})
    with copies.copy_of(str(root), threading.Event()) as other:
        task.after(GUTTED)
        assert list(scratch.iterdir()) == [other.root.parent.parent]


def test_a_test_that_is_a_link_is_put_back_where_it_really_lies(root):
    project = PROJECTS["pytest"]
    change(
        root, {"shared/cases.py": project.files[project.tests].replace("def test_", "def test_x")}
    )
    (root / "test_linked.py").symlink_to("shared/cases.py")
    task = begin(root, "pytest", command=f"{PYTEST} test_linked.py")
    assert task.after({"shared/cases.py": ("== 5", "== -1")})["audit"]["weakened"]
