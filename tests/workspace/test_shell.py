import shlex
import sys
import threading

import pytest

from stackd.events.inbound import Ran
from stackd.workspace.shell import run

PYTEST = f"{shlex.quote(sys.executable)} -m pytest -s -p no:cacheprovider"
FAILS = "(echo 1 FAILED; exit 1)"


def test_statuses_folder_and_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("MINE", "from the host")
    commands = ["echo $MINE; pwd >&2; cat", "exit 3", "kill -9 $$", "kill 0"]
    ran = [Ran(**run(command, tmp_path, 60)) for command in commands]
    statuses = [(r.status, r.exit) for r in ran]
    assert statuses == [("passed", 0), ("failed", 3), ("failed", None), ("failed", None)]
    assert ran[0].output == f"from the host\n{tmp_path.resolve()}\n"


def test_output_keeps_its_end_as_text(tmp_path):
    output = run(r"seq 1000000; printf '\377'", tmp_path, 60)["output"]
    assert output.endswith("999999\n1000000\n\ufffd")
    assert len(output) < 50_000


def test_a_check_that_is_cancelled_already_does_not_start(tmp_path):
    cancel = threading.Event()
    cancel.set()
    assert run("touch ran", tmp_path, 60, cancel)["status"] == "aborted"
    assert not (tmp_path / "ran").exists()


def test_a_check_that_runs_out_of_time_may_tidy_up(tmp_path):
    ran = run("trap 'echo tidied; exit 0' TERM; sleep 600 & wait", tmp_path, 1.5)
    assert (ran["status"], ran["exit"]) == ("timeout", None)
    assert ran["output"].endswith("tidied\n")


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("./plain.sh", "`./plain.sh` is not executable. Run: chmod +x ./plain.sh"),
        ("./plain.sh 2>/dev/null | tail", "`./plain.sh` is not executable"),
        ("cd sub && ../plain.sh", "`../plain.sh` is not executable. Run: chmod +x plain.sh"),
        ("./outer.sh", "`./plain.sh` is not executable"),
        ("pytst", "`pytst` was not found"),
        ("export A=1; B=2 pytst -q 2>&1 | grep passed", "`pytst` was not found"),
        ("pytst | tail", "`pytst` was not found"),
        ("! pytst | grep FAILED", "`pytst` was not found"),
        ("echo $'it\\'s'; pytst 2>/dev/null", "`pytst` was not found"),
        ("bash gone.sh", "`gone.sh` was not found"),
        ("outer.sh", "`outer.sh` was not found. For the file of that name, write ./outer.sh"),
        ("./sub", "`./sub` is a directory"),
        ("./odd.sh", "`./odd.sh` needs the interpreter `/no/such`, which was not found"),
        ("./env.sh", "`pythn` was not found"),
        ("./crlf.sh", "`./crlf.sh` has Windows line endings"),
        ("touch ran\necho 'open", "the shell cannot read it: unexpected EOF"),
        ("true &&", "the shell cannot read it: syntax error"),
        ("true\0", "it holds a NUL character"),
        ("exit 127", "a command in it was not found (exit status 127)"),
    ],
)
def test_a_check_that_cannot_start_says_why(tmp_path, command, problem):
    (tmp_path / "sub").mkdir()
    (tmp_path / "plain.sh").write_text("#!/bin/sh\n")
    for name, text in {
        "outer.sh": "#!/bin/sh\n./plain.sh\n",
        "odd.sh": "#!/no/such\n",
        "env.sh": "#!/usr/bin/env pythn\n",
        "crlf.sh": "#!/usr/bin/env bash\r\ntrue\r\n",
    }.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    ran = run(command, tmp_path, 60)
    assert ran["status"] == "not_found"
    assert ran["problem"].startswith(problem)
    assert not (tmp_path / "ran").exists()


def test_a_deleted_project_cannot_run_a_check(tmp_path):
    ran = run("true", tmp_path / "gone", 60)
    assert ran["status"] == "not_found"
    assert ran["problem"].endswith("gone, is gone")


@pytest.mark.parametrize(
    "command",
    [
        f"{FAILS} | tail",
        f"{FAILS} |& tee log",
        f"{FAILS} | grep -q 1",
        "{ seq 100000; exit 1; } | head -1",
        "{ seq 100000; exit 1; } | sed 1q | cat",
        f"yes | head -1 && {FAILS} | tail",
        "yes | head -1 && false",
        "(set -e; false; true) | tail",
        "sh -c 'exit 141' | tail",
        "echo a | grep b",
        "false; echo $? | grep -x 0",
        "false; echo 0 | grep -x $?",
        "false | true; echo ${PIPESTATUS[0]} | grep -x 0",
        "echo a | grep b | tail",
        f"out=$({FAILS} | tail) && true",
        f"case a in a|b) {FAILS} | tail;; esac",
        f"! {FAILS} | grep FAILED",
        f"if {FAILS} | grep -q FAILED; then exit 1; fi",
        f"{FAILS} | grep -q FAILED && exit 1; true",
        f"{FAILS} | grep -q FAILED; test $? -ne 0",
        f"case a in a) ! {FAILS} | grep FAILED;; esac",
    ],
)
def test_a_pipe_hides_no_failure(tmp_path, command):
    assert run(command, tmp_path, 60)["status"] == "failed"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("seq 100000 | head -1 && echo next", "1\nnext\n"),
        ("seq 100000 | LC_ALL=C grep -q 1 # it's | here", ""),
        ("set -eu; yes | head -1; echo next", "y\nnext\n"),
        ("yes | cat | cat | true", ""),
        ("set -e; false && true; echo $? | grep 1 | cat", "1\n"),
        ("while :; do echo y; done | true", ""),
        ("f() { yes; }; f |\n  head -1 >&2", "y\n"),
        ('v="$(yes | head -1)" && echo "$v | head"', "y | head\n"),
        (
            "seq 3 | while read n; do grep -c $n <<< $n; echo $n | head -1; done",
            "1\n1\n1\n2\n1\n3\n",
        ),
        ("for n in 1 2; do yes $n | head -1; done | if true; then tail -1; fi", "2\n"),
        ("cat <<'END' | head -1\na | head '\nb\nEND\nyes | head -1", "a | head '\ny\n"),
        ("[[ b =~ a|b ]] && (( 1 | 2 )) && echo $((1|2)) ${v:-a|b} \\| >| f; <f cat", "3 a|b |\n"),
        ("diff <(yes | head -1) <(echo y) && echo `echo a | cat`", "a\n"),
        ("! echo fine | grep FAILED", ""),
        ("set +o pipefail; false | tail", ""),
        ("bash -c 'false | true' | cat", ""),
    ],
)
def test_a_pipe_causes_no_failure(tmp_path, command, output):
    ran = run(command, tmp_path, 60)
    assert (ran["status"], ran["output"]) == ("passed", output)


def test_pipefail_stays_out_of_scripts_where_the_user_exports_shell_options(tmp_path, monkeypatch):
    monkeypatch.setenv("SHELLOPTS", "hashall")
    assert run("bash -c 'false | true' | cat", tmp_path, 60)["status"] == "passed"


def test_a_check_with_pipes_that_all_pass_runs_once(tmp_path):
    assert run("echo >> runs; yes | head -1 | tail", tmp_path, 60)["status"] == "passed"
    assert (tmp_path / "runs").read_text() == "\n"


@pytest.mark.parametrize(
    ("command", "good"),
    [
        *((f"{PYTEST} | {end}", False) for end in ("tail", "head -1", "grep passed")),
        (f"! {PYTEST} | grep FAILED", False),
        (f"{PYTEST} 2>&1 | head -1", True),
    ],
)
def test_pytest_decides_whatever_follows_it(tmp_path, monkeypatch, command, good):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    tests = f"def test_loud(): print('line\\n' * 100000)\ndef test_last(): assert {good}\n"
    (tmp_path / "test_it.py").write_text(tests)
    assert run(command, tmp_path, 60)["status"] == ("passed" if good else "failed")
