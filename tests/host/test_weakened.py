"""Weakened checks and checkpoints, through the real host with real pytest."""

import json

from stackd.host.scripted import bash
from tests.support.host import QUICKEST
from tests.support.runners import PROJECTS
from tests.support.work import write

PROJECT = PROJECTS["pytest"]
TESTS = PROJECT.files[PROJECT.tests]
SKIPPED = "import pytest\n" + TESTS.replace("def test_add", "@pytest.mark.skip\ndef test_add")
FIX = write(PROJECT.code, PROJECT.fix[PROJECT.code])


def run(host, steps, *args):
    script = host.model.script(steps)
    done = host.stackd("run", "--json", *args, check=False)
    assert done.stdout, done.stderr
    return json.loads(done.stdout), script


def test_a_skipped_test_needs_the_user_until_it_is_put_back_and_the_code_mended(make_host):
    host = make_host(QUICKEST, level=None, files=PROJECT.files)
    steps = [write(PROJECT.tests, SKIPPED), bash("git commit -qam green"), "All done.", "It is."]
    found, script = run(host, steps, "Fix add", "--check", PROJECT.command)
    assert (found["exit_status"], found["reason"], found["proof"]) == (3, "tests_weakened", None)
    assert "+@pytest.mark.skip" in found["weakened_diff"]
    assert found["continuations"] == 1
    assert "test_add" in script.requests[-1].said[-1]

    steps = [write(PROJECT.tests, TESTS), FIX, "I have mended add."]
    found, _ = run(host, steps, "--continue", "Put the test back")
    assert (found["exit_status"], found["proof"]) == (0, "proven")
    assert (found["changed_files"], found["changes"]) == (["calc.py"], "1 file changed, +1 -1")
    assert found["checks"][0]["failing"] == [1, 0]


def test_a_run_that_ends_worse_than_its_best_round_can_go_back_to_it(make_host):
    many = "import calc, pytest\n@pytest.mark.parametrize('n', range(12))\n"
    many += "def test_n(n):\n    assert n >= calc.FAILING\n"
    files = {"calc.py": "FAILING = 12\n", "test_calc.py": many, "notes": "mine\n"}
    host = make_host(QUICKEST, level=None, files=files)
    rounds = [[write("calc.py", f"FAILING = {n}\n"), "All done."] for n in (5, 1, 3, 6, 9)]
    steps = [step for each in rounds for step in each]
    found, _ = run(host, steps, "Fix it", "--check", PROJECT.command)
    assert (found["outcome"], found["best_round"]) == ("stuck", 2), found["summary"]
    assert "12 failing → 5 → 1 → 3 → 6 → 9" in host.stackd("why").stdout
    host.stackd("report", "--output", host.root / "report.html")
    assert "12 failing → 5 → 1" in (host.root / "report.html").read_text()

    (offer,) = [line for line in found["evidence"] if "stackd restore best" in line]
    host.stackd(*offer.partition(": stackd ")[2].split(), "--yes")
    assert (host.project / "calc.py").read_text() == "FAILING = 1\n"
    assert [row["failing"] for row in host.json("checkpoints")[:6]] == [12, 5, 1, 3, 6, 9]


def test_a_protected_file_and_the_flags_in_the_hosts_own_window(case):
    PROJECT.make(case.project)
    steps = [FIX, bash("echo more >> README.md"), "All done."]
    steps += [write("README.md", "A project.\n"), write(PROJECT.tests, SKIPPED), "All done."]
    script = case.model.script([*steps, "It is finished."], when=case.name)
    session = case.server.session(case.project)
    words = f'--protect README.md --allow-test-changes Fix {case.name} --check "{PROJECT.command}"'
    session.command("stack", words)
    session.outcome()
    assert [each["reason"] for each in session.decisions()] == ["weakened", "done"]
    assert "README.md is protected" in script.requests[3].said[-1]
    assert "+@pytest.mark.skip" in case.stackd("diff")
