"""All that `stackd run` does before it starts OpenCode, and so before any token is spent."""

import json
import os
import signal

import pytest
from click.testing import CliRunner

from stackd import __version__
from stackd.cli import main
from tests.support.host import Host, alive, wait_for
from tests.support.work import config_file

KEYS = {
    *("outcome", "reason", "summary", "evidence", "session", "exit_status", "proof", "checks"),
    *("changed_files", "changed_tests", "question", "refused"),
    *("changes", "best_round", "weakened", "weakened_diff", "changed_expectations"),
    *("tokens", "cost", "continuations", "seconds"),
}


@pytest.fixture(scope="module")
def host():
    with Host() as host:
        yield host
        assert host.model.requests == host.model.side_requests == []


def run(host, *args, **options):
    done = host.stackd("run", "Mend it", "--json", *args, check=False, **options)
    result = json.loads(done.stdout)
    assert set(result) == KEYS
    assert result["exit_status"] == done.returncode
    assert "Traceback" not in done.stderr
    assert not list((host.root / "tmp").glob("stackd-run-*"))
    return result, done.stderr


@pytest.mark.parametrize(
    ("args", "stdin", "words"),
    [
        ([" "], b"", "TASK is empty"),
        (["Mend it", "--model", "main"], b"", "PROVIDER/MODEL"),
        (["Mend it", "--continue", "--session", "ses_1"], b"", "not both"),
        (["Mend it", "--session", ""], b"", "--session is empty"),
        (["-"], b"\xef\xbb\xbf \r\n", "standard input is empty"),
        (["-"], "Mend it".encode("utf-16"), "not UTF-8"),
        pytest.param(["-"], b"x" * (256 * 1024 + 1), "256 KiB", id="too large"),
        *[
            (["Mend it", flag, value], b"", flag)
            for flag in ("--max-minutes", "--max-cost", "--max-tokens")
            for value in ("0", "-1", "nan", "inf", "many")
        ],
    ],
)
def test_a_mistake_in_the_command_line_has_exit_status_2(args, stdin, words):
    done = CliRunner().invoke(main, ["run", *args], input=stdin)
    assert (done.exit_code, words in done.stderr) == (2, True), done.stderr


def test_what_stands_in_the_way_is_named_also_in_the_json(host):
    (host.root / "wrong.toml").write_text("[limits]\nminuts = 3\n")
    for args, env, words in [
        (["--continue"], {}, "no session"),
        (["--check", ""], {}, "empty"),
        (["--policy", "missing.toml"], {}, "no such file"),
        (["--policy", host.root / "wrong.toml"], {}, "limits.minutes"),
        ([], {"PATH": str(host.stackd_bin)}, "no `opencode` on PATH"),
        ([], {"XDG_CONFIG_HOME": str(host.root / "tmp")}, "stackd install"),
    ]:
        result, printed = run(host, *args, env=env)
        assert (result["outcome"], result["exit_status"]) == ("error", 1)
        assert words in result["summary"]
        assert words in printed


def test_each_check_runs_apart_in_the_root_and_one_that_cannot_start_ends_the_run(host):
    project = host.new_project("start", {"check.sh": "true\n", "sub/ok": ""})
    config_file(project, "stack.toml", '[checks]\ncommands = ["touch untrusted"]\n')
    policy = host.root / "night.toml"
    policy.write_text('[checks]\ncommands = ["true"]\n[tools]\nprofile = "core"\n')
    checks = ["test -f ok # here?", "(echo 1 failed; exit 1) | tail", "./check.sh"]
    args = [word for check in checks for word in ("--check", check)]
    env = {"STACK_CHECK": "exit 3"}
    result, printed = run(host, *args, "--policy", policy, cwd=project / "sub", env=env)

    assert (result["outcome"], result["reason"]) == ("error", "check_cannot_run")
    assert "not executable" in result["summary"]
    assert "chmod" in result["summary"]
    assert {c["command"]: c["start"]["status"] for c in result["checks"]} == {
        "exit 3": "failed",
        checks[0]: "failed",
        checks[1]: "failed",
        "./check.sh": "not_found",
        "true": "passed",
    }
    assert f"Checks run in the project's root, {project}," in printed
    assert "red at the start: exit 3" in printed
    assert "ignores its tools.profile" in printed
    assert "`touch untrusted` will not run" in printed
    assert not (project / "untrusted").exists()


def test_a_missing_command_is_told_from_one_that_is_not_executable(host):
    result, _ = run(host, "--check", "no-such-runner -q")
    assert "not found" in result["summary"]


def test_the_time_limit_cuts_a_check_that_hangs_and_the_flag_wins_over_the_file(host):
    pid, policy = host.root / "limit.pid", host.root / "long.toml"
    policy.write_text("[limits]\nminutes = 600\n")
    hang = f"sleep 100 & echo $! > {pid}; wait"
    result, _ = run(host, "--check", hang, "--policy", policy, "--max-minutes", "0.03")

    assert (result["outcome"], result["exit_status"]) == ("limit", 5)
    assert "still running" in result["summary"]
    assert not alive(pid.read_text().strip())


def test_ctrl_c_during_a_check_leaves_nothing_running(host):
    pid = host.root / "signal.pid"
    hang = f"sleep 100 & echo $! > {pid}; wait"
    process = host.spawn("stackd", "run", "Mend it", "--json", "--check", hang)
    sleeper = wait_for(lambda: pid.exists() and pid.read_text().strip())
    os.killpg(process.pid, signal.SIGINT)
    result = json.loads(process.communicate(timeout=60)[0])

    assert set(result) == KEYS
    assert (result["reason"], result["exit_status"], process.returncode) == (
        "interrupted",
        130,
        130,
    )
    assert not alive(sleeper)


def test_an_older_plugin_is_rewritten_and_a_newer_one_is_left(host):
    manifest = host.home / ".config/opencode/stackd-plugin/manifest.json"
    for version, expected in [("999.0.0", "999.0.0"), ("0.1.0", __version__)]:
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": version}))
        _, printed = run(host, "--check", "no-such-runner")
        assert json.loads(manifest.read_text())["version"] == expected
        assert ("Updated the plugin" in printed) is (version != expected)
