"""A run's terms and its outcome, read from a real daemon's store. The tests play the host."""

import json
import sqlite3
from contextlib import closing

import pytest

from stackd.host.headless import terms
from stackd.host.headless.activity import Task
from stackd.host.headless.checks import Checks
from stackd.host.headless.clock import Clock
from stackd.host.headless.follower import Follower, Record
from stackd.host.headless.result import Ended
from stackd.host.headless.transcript import Transcript
from stackd.host.opencode.v1 import OpenCode1, going_on
from stackd.policy.model import Policy
from tests.support.daemon import Daemon

OUT = Transcript(to_stderr=False)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    policy = '[checks]\ncommands = ["lint"]\n'
    with Daemon(tmp_path_factory.mktemp("run"), policy=policy) as daemon:
        yield daemon


@pytest.fixture
def daemon(shared, monkeypatch, tmp_path):
    for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "STACK_CHECK"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(shared.home))
    monkeypatch.chdir(tmp_path)
    shared.project = tmp_path.resolve()
    return shared


def open_run(daemon, name, **fields):
    run = {"id": name, "checks": ["test -f b"]}
    daemon.send("session.opened", env={"STACK_AUTONOMY_LEVEL": "auto"}, run=run, **fields)


def ask(daemon, name, question, **fields):
    daemon.send("user.message", text="Write b", files="same", **fields)
    daemon.send("turn.ended", turn=name, text=question, files="same", **fields)


def follow(daemon, record):
    host, clock = OpenCode1("opencode", {}), Clock(0.005)
    host.session = "s1"
    clock.start()
    return Follower(host, record, Policy(), clock, OUT).follow()


def test_an_earlier_runs_outcome_is_not_taken_for_this_ones(daemon):
    open_run(daemon, "first")
    ask(daemon, "first", "Should I use Postgres or SQLite for this?")
    record = Record(str(daemon.project), "second", "s1")
    open_run(daemon, "second")

    with pytest.raises(Ended, match="limit"):
        follow(daemon, record)


def test_the_outcome_is_found_when_decisions_are_pruned_and_the_clock_goes_back(daemon):
    open_run(daemon, "first")
    ask(daemon, "first", "Should I use Postgres or SQLite for this?")
    record = Record(str(daemon.project), "second", "s1")
    assert record.read("s1") == []
    with closing(sqlite3.connect(daemon.state / "stackd.db")) as sql, sql:
        sql.execute("DELETE FROM decisions")
    open_run(daemon, "second", at=1000)
    ask(daemon, "second", "Which port should the server use?", at=2000)

    assert [decision.action for decision in record.read("s1")] == ["ask"]
    assert record.read("s1") == []
    result = follow(daemon, record)
    assert (result.exit_status, result.question) == (3, "Which port should the server use?")


@pytest.mark.parametrize(
    ("flags", "variable", "given", "goes_on"),
    [
        ((), "", ["test -f b"], True),
        ((" test -f b",), "", ["test -f b"], True),
        ((), "test -f b", ["test -f b"], True),
        ((), "make", ["test -f b", "make"], False),
        (("make",), "", ["make"], False),
    ],
)
def test_a_resumed_run_keeps_the_open_tasks_checks_unless_it_gives_others(
    daemon, monkeypatch, flags, variable, given, goes_on
):
    open_run(daemon, "first")
    ask(daemon, "first", "Should I use Postgres or SQLite for this?")
    monkeypatch.setenv("STACK_CHECK", variable)
    found = terms.settle(Task("SQLite", flags, latest=True), daemon.project)

    assert (found.session, found.given, found.checks) == ("s1", given, [*given, "lint"])
    assert any("goes on, with its checks: `test -f b`" in r for r in found.remarks) is goes_on


def test_a_session_whose_task_is_done_is_still_held_to_its_checks(daemon):
    open_run(daemon, "first")
    daemon.send("user.message", text="Write b", files="same")
    reply = daemon.send("turn.ended", turn="t", text="I have written b.", files="same")
    while order := reply.get("order"):
        passed = {"ref": order["ref"], "command": order["command"], "status": "passed"}
        reply = daemon.send("check.finished", **passed)
    assert reply["decisions"][-1]["outcome"] == "done"
    found = terms.settle(Task("Also tidy up", latest=True), daemon.project)
    assert (found.given, found.start) == (["test -f b"], None)


def test_the_same_command_again_keeps_the_start_from_before_a_weakening(daemon):
    run = {"id": "first", "checks": ["test -f b"], "saved": {"task": "key", "round": 0}}
    daemon.send("session.opened", run=run, can=["checkpoints"])
    daemon.send("user.message", text="Write b", files="same")
    reply = daemon.send("turn.ended", turn="t", text="I cannot do this task.", files="same")
    while order := reply.get("order"):
        passed = {"ref": order["ref"], "command": order["command"], "status": "passed"}
        reply = daemon.send("check.finished", **passed, audit={"weakened": ["It is skipped."]})
    for text, key in [("Write b", "key"), ("Write c", "")]:
        assert terms.settle(Task(text, ("test -f b",)), daemon.project).key == key


def test_a_session_that_stackd_does_not_know_is_said_to_have_no_checks(daemon):
    [remark] = terms.settle(Task("Go on", session="other"), daemon.project).remarks
    assert "knows of no open check" in remark


def test_a_policy_file_and_the_flags_travel_as_final_values(daemon):
    file = daemon.project / "night.toml"
    file.write_text(
        'autonomy.level = "manual"\nstore.keep_days = 1\nchecks.commands = ["make"]\n'
        "limits = {cost = 100, stalls = 9}\n"
    )
    found = terms.settle(Task("Work", policy=file, limits={"cost": 2}), daemon.project)

    assert found.values == {
        "checks.commands": ("lint", "make"),
        "limits.cost": 2,
        "limits.stalls": 9,
    }
    assert "autonomy.level is ignored" in found.remarks[0]
    assert "store.keep_days" in found.remarks[1]


def test_a_policy_file_that_sets_nothing_is_pointed_out(daemon):
    file = daemon.project / "night.toml"
    file.touch()
    assert terms.settle(Task("Work", policy=file), daemon.project).remarks == [
        f"{file}: it sets nothing."
    ]


def checks_of(folder, *commands):
    return Checks(terms.Terms(Policy(), {}, checks=list(commands)), str(folder), Clock(5), OUT)


def test_work_is_proven_by_red_then_green_and_a_failure_is_reported_as_the_end(tmp_path):
    checks = checks_of(tmp_path, "test -f b")
    checks.measure_start()
    (tmp_path / "b").touch()
    assert checks.prove_the_work()
    assert checks.merged([])[0].end is None

    (tmp_path / "b").unlink()
    assert not checks.prove_the_work()
    assert checks.merged([])[0].end.status == "failed"


def test_only_checks_that_were_not_seen_to_pass_are_run_and_each_must_pass(tmp_path):
    checks = checks_of(tmp_path, "touch seen", "touch unseen", "false")
    with pytest.raises(Ended, match="`false` did not pass") as raised:
        checks.require_passes({"touch seen"})

    assert raised.value.reason == "unproven"
    assert [file.name for file in tmp_path.iterdir()] == ["unseen"]


def test_the_users_inline_config_is_added_to_and_never_changed():
    own = {"model": "{env:MODEL}", "permission": {"bash": "ask"}, "experimental": {"a": "ü"}}
    added = {"experimental": {"a": "ü", "continue_loop_on_deny": True}}
    assert json.loads(going_on(json.dumps(own))) == own | added
    for kept in ('{"experimental": {"continue_loop_on_deny": false}}', "{ // mine\n}", "[]"):
        assert going_on(kept) == kept


def test_a_session_goes_on_in_its_own_host(daemon):
    daemon.send("session.opened", host="claude 2.1.358")
    tasks = [Task("Go on", latest=True), Task("Go on", session="s1"), Task("Another task")]
    assert [terms.host_of(task, daemon.project) for task in tasks] == ["claude"] * 2 + ["opencode"]
