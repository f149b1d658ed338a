import os
import shlex
import signal
import subprocess
import sys

import pytest

from tests.support.host import alive, wait_for

# One child ignores SIGTERM, one has its own process group and one, on Linux, its own session.
DETACH = f"{shlex.quote(sys.executable)} -c 'import os, time; os.setsid(); time.sleep(600)'"
LINGERS = (
    "(trap '' TERM; exec sleep 600) & echo $! > new; (set -m; sleep 600 & echo $! >> new); "
    + (f"({DETACH} & echo $! >> new); sleep 0.2; " if sys.platform == "linux" else "")
    + "mv new pids"
)
HELD = "touch ../started; until test -e ../go; do sleep 0.01; done"


@pytest.mark.parametrize("end", ["passed", "timeout", "aborted", "closed", "killed"])
def test_nothing_outlives_a_check(project, start, end):
    process = start()
    command = LINGERS + ("" if end == "passed" else "; wait")
    name = process.send("check", command=command, timeout_s=2 if end == "timeout" else 600)
    wait_for((project.root / "pids").exists)
    pids = (project.root / "pids").read_text().split()
    if end == "aborted":
        process.send("cancel", target=name)
    if end == "closed":
        process.child.stdin.close()
        assert process.child.wait() == 0
    elif end == "killed":
        process.child.kill()
    else:
        assert process.reply(name)["result"]["status"] == end
    wait_for(lambda: not any(map(alive, pids)))


def test_a_check_dies_with_a_host_that_is_killed(project, start):
    process = start()
    process.send("check", command=LINGERS + "; wait", timeout_s=600)
    with subprocess.Popen(["sleep", "600"], stdout=process.child.stdin) as host:
        process.child.stdin.close()
        wait_for((project.root / "pids").exists)
        host.kill()
    process.child.wait()
    assert not any(map(alive, (project.root / "pids").read_text().split()))


def test_a_running_check_holds_up_nothing_and_outlasts_ctrl_c(project, start):
    process = start()
    name = process.send("check", command=HELD, timeout_s=600)
    wait_for((project.root.parent / "started").exists)
    os.killpg(process.child.pid, signal.SIGINT)
    assert process.scan()
    assert process.step("bash", "ls")["read_only"]
    assert process.check("touch ../go")["status"] == "passed"
    assert process.reply(name)["result"]["status"] == "passed"


@pytest.mark.parametrize("locale", [{}, {"LC_CTYPE": "C"}, {"LC_CTYPE": "C.UTF-8"}])
def test_a_check_has_the_hosts_environment_and_default_signals(project, start, locale):
    env = {"PATH": os.environ["PATH"], "MINE": "é", **locale}
    process = start(env=env | {"STACKD_RUN": "/nowhere"})
    seen = dict(line.split("=", 1) for line in process.check("env")["output"].splitlines())
    hooks = ("PYTEST_ADDOPTS", "PYTHONPATH", "NODE_OPTIONS", "GOFLAGS")
    assert {k: v for k, v in seen.items() if k not in ("PWD", "SHLVL", "_", *hooks)} == env
    for name in ("PIPE", "INT", "HUP", "XFSZ"):
        assert process.check(f"kill -{name} $$; true")["status"] == "failed"


def test_bad_requests_get_an_error_or_nothing(start):
    process = start()
    for line in (b"", b"{", b"\xff", b"[]", b"[" * 100_000, b'{"id": [], "do": "hello"}'):
        process.write(line)
    process.send("cancel", target={})
    for do, fields in [
        ("dance", {}),
        ([], {}),
        ("check", {"command": 1, "timeout_s": 1}),
        ("check", {"command": "true"}),
        ("step", {"tool": "edit", "paths": [1]}),
        ("outside", {"paths": ["\0"]}),
    ]:
        assert process.reply(process.send(do, **fields))["error"]
    assert process.scan()
    assert len(process.replies) == 7


def test_steps_are_answered_in_order(start):
    process = start()
    names = [process.send("step", tool=tool, input="make") for tool in ["bash", "read"] * 5]
    process.reply(names[-1])
    assert list(process.replies) == names


def test_hello_names_the_root_and_the_folder(project, start):
    assert start()("hello") == {"project": str(project.root), "folder": "", "run": None}
    inner = start(project.root / "src")("hello")
    assert (inner["project"], inner["folder"]) == (str(project.root), str(project.root / "src"))


def test_changed_counts_from_the_message_that_began_the_turn(project, start):
    process = start()

    def scan(at, command, session="s"):
        project.sh(command)
        return process("scan", session=session, at=at).get("changed")

    scan("message", "touch before")
    scan("message", "touch a")
    scan("message", "true", session="other")
    assert scan("stop", "touch b") == ["a", "b"]
    assert scan("stop", "rm a; touch test_c") == ["test_c", "b"]
    scan("message", "touch d")
    assert scan("stop", "touch e") == ["e"]
    assert scan("stop", "true", session="other") == ["test_c", "a", "b", "d", "e"]


def test_odd_names_come_back_as_valid_text(any_project, start):
    process = start()
    before = process.scan()
    any_project.sh(r"touch $'\xff' $'a\nb' ' c '")
    stop = process("scan", session="s", at="stop")
    assert stop["changed"] == [" c ", "a\nb", r"\xff"]
    assert before != stop["files"] == any_project.after("true")


@pytest.mark.parametrize("name", ["a.txt", "new.py"])
def test_a_pass_during_which_the_source_changed_is_tried_again(project, start, name):
    project.sh("touch new.py")
    assert start().check(f"test -f {name} && rm {name}")["status"] == "failed"


def test_what_a_check_leaves_is_set_aside_and_later_edits_count(any_project, start):
    process = start()
    before = process.scan()
    for _ in range(2):
        assert process.check("echo $RANDOM$$ | tee -a a.txt > log")["wrote"]
        assert process.scan() == before
    any_project.sh("echo mine > log")
    assert not process.check("true")["wrote"]
    assert process("scan", session="s", at="stop")["changed"] == ["log"]


@pytest.mark.parametrize(("tool", "paths"), [("edit", ["a.txt"]), ("bash", []), ("other", [])])
def test_an_edit_made_while_a_check_runs_is_not_the_checks(project, start, tool, paths):
    process = start()
    before = process.scan()
    name = process.send("check", command=HELD, timeout_s=600)
    wait_for((project.root.parent / "started").exists)
    project.sh("echo 1 > a.txt")
    process.step(tool, "echo 1 > a.txt", paths)
    project.sh("touch ../go")
    process.reply(name)
    assert process.scan() != before


def test_git_runs_only_for_a_repeated_command_that_may_write(project, start):
    trace = project.root.parent / "trace"
    process = start(env=os.environ | {"GIT_TRACE": str(trace)})
    process.scan()

    def take(*step):
        before = trace.stat().st_size
        return bool(process.step(*step)["files"]), trace.stat().st_size > before

    for step in [("read", "a"), ("bash", "ls"), ("bash", "ls"), ("bash", "make")]:
        assert take(*step) == (False, False)
    assert take("edit", "{}", [f"{project.root}/a.txt"]) == (True, False)
    assert take("bash", "make") == (True, True)


def test_a_step_names_what_it_wrote(project, start):
    process = start()
    paths = [f"{project.root}/src/../a.txt", "../beside"]
    assert process.step("edit", "", paths)["paths"] == ["a.txt", f"{project.root.parent}/beside"]
    assert process.step("edit", "", paths, error=True)["paths"] == []
    asked = [("read", ""), ("todo", ""), ("bash", "ls"), ("bash", "make"), ("other", "")]
    answers = [process("may_write", tool=tool, input=text)["may_write"] for tool, text in asked]
    assert answers == [False, False, False, True, True]


def test_waits(start):
    process = start()

    def wait(command, seconds=1e18, every_s=0.01):
        return process.send("wait", command=command, seconds=seconds, every_s=every_s)

    names = [
        wait("echo >> tries; test $(wc -l < tries) -eq 3"),
        wait("while echo ready; do sleep 0.05; done | grep -q ready"),
        wait("sleep 600", seconds=0.1),
        wait("no-such-program"),
        wait("false", every_s=1e18),
    ]
    process.reply(names[0])
    process.send("cancel", target=names[-1])
    statuses = [process.reply(name)["result"]["status"] for name in names]
    assert statuses == ["passed", "passed", "elapsed", "not_found", "aborted"]


def test_outside_names_only_folders_that_really_lie_outside(project, start):
    project.sh("ln -s .. up; mkdir ../notes")
    paths = [f"{project.root}/src", "src/../a.txt", "up/secret", "~/notes"]
    home = project.root.parent
    assert start()("outside", paths=paths)["folders"] == [str(home), str(home / "notes")]


def test_a_notification_gets_its_details_as_text_and_outlives_the_process(project, start):
    process = start()
    command = f'{HELD}; printf %s "$STACKD_TEXT" > t; mv t told; kill 0'
    assert process("notify", command=command, env={"STACKD_TEXT": "$(touch x)\0"}) == {}
    process.child.stdin.close()
    process.child.wait()
    project.sh("touch ../go")
    wait_for((project.root / "told").exists)
    assert (project.root / "told").read_text() == "$(touch x)"


def test_the_process_imports_only_the_standard_library():
    script = (
        "import sys; before = set(sys.modules); import stackd.workspace.server;"
        "print(*{m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "stackd\n"
