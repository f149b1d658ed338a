import json
import os
import random
import re
import sqlite3
import subprocess
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from stackd import host, paths
from stackd.client.locks import acquire
from stackd.views.status import sessions
from tests.support.scenes import NASTY, Scene, nasty

CHOICES = "I can store it in:\n1. SQLite\n2. Postgres\n3. A flat file\nWhich do you want?"


@pytest.fixture
def summary(stackd):
    return lambda *args: json.loads(stackd("status", "--json", *args))["summary"]


@pytest.fixture
def entries(summary):
    return lambda *args: {entry["session"]: entry for entry in summary(*args)["entries"]}


@pytest.fixture
def daemon_runs(monkeypatch):
    status = {"pid": 7, "version": "1.0", "systemd": False, "problems": []}
    monkeypatch.setattr("stackd.views.status.gather", lambda **_: dict(status))


def change(statement, *values):
    with closing(sqlite3.connect(paths.database())) as sql, sql:
        sql.execute(statement, values)


def pasted(command):
    """The folder in which a shell runs the command, and the arguments that stackd gets."""
    script = f'stackd() {{ printf \'%s\\0\' "$PWD" "$@"; }}; {command}'
    done = subprocess.run(["bash", "-c", script], cwd="/", capture_output=True, check=True)
    return done.stdout.decode().split("\0")[:-1]


def proven(scene, name, **opened):
    work = scene(name, "Fix the parser", check="make test", can=["baseline"], **opened)
    work.failure = "FAILED"
    work.send("work.starting", files=work.files)
    work.edit()
    work.failure = None
    work.stop("It is fixed.")


def a_night(scene):
    scene("asks", "Store the rows", host="claude 2.1").stop(CHOICES)
    proven(scene, "proven", host="codex")
    scene("bare", "Rename it").stop("I have renamed it.")
    scene("gave-up", "Port it").stop("I give up. I cannot make this work.")
    scene("broke", "Tidy up").stop("", finish="error", error="Bad key", status=401)
    scene("halted", "Wait").stop("", finish="aborted")
    spent = scene("spent", "Speed it up", run={"id": "r", "policy": {"limits.tokens": 10}})
    spent.edit()
    spent.edit()
    scene("busy", "Write the docs").edit()
    scene("manual", level="manual").stop()
    scene("helper", parent="busy").edit()


def test_each_session_is_in_its_group_with_its_next_command(scene, entries, home, daemon_runs):
    a_night(scene)
    found = {name: (e["group"], *pasted(e["command"])) for name, e in entries().items()}
    here, answer = str(home), ("run", "--session", "asks", "--host", "claude", "YOUR ANSWER")
    assert list(found.items()) == [
        (
            "asks",
            ("needs_you", here, *answer),
        ),
        ("gave-up", ("stuck", here, "why", "--session", "gave-up")),
        ("spent", ("limit", here, "run", "--session", "spent", "go on")),
        ("broke", ("error", here, "run", "--session", "broke", "go on")),
        ("busy", ("working", "/", "watch")),
        ("proven", ("proven", here, "why", "--session", "proven")),
        ("bare", ("unproven", here, "why", "--session", "bare")),
        ("halted", ("stopped", here, "run", "--session", "halted", "go on")),
    ]


def test_without_a_daemon_it_reads_the_store_and_calls_nothing_working(scene, stackd, entries):
    a_night(scene)
    said = stackd("status")
    assert "not running" in said and "Still working" not in said
    assert "".join(f"    │ {line}\n" for line in CHOICES.splitlines()) in said
    assert all(f"      {entry['command']}\n" in said for entry in entries().values())
    assert "Left out (idle: 1)" in said
    assert entries()["busy"]["group"] == "silent"


def test_a_session_from_before_the_boot_or_long_silent_is_not_working(
    scene, entries, daemon_runs, monkeypatch
):
    scene().edit()
    change("UPDATE sessions SET seen = seen - 3 * 3600000")
    monkeypatch.setattr(time, "clock_gettime", lambda _: 60)
    assert "machine went down" in entries()["s1"]["summary"]
    monkeypatch.setattr(time, "clock_gettime", lambda _: 86_400)
    assert "not been heard from" in entries()["s1"]["summary"]


def test_a_lease_tells_without_a_daemon_whether_the_host_still_runs(scene, entries):
    lock = acquire(paths.leases_dir() / "ab12", 1)
    scene().send("model.finished", lease="ab12")
    assert entries()["s1"]["group"] == "working"
    os.close(lock)
    assert entries()["s1"]["group"] == "stopped"


def test_a_turn_that_waits_for_an_answer_needs_you(scene, entries, daemon_runs):
    work = scene()
    work.send("question.changed", text=CHOICES)
    [entry] = entries().values()
    assert (entry["group"], entry["question"]) == ("needs_you", CHOICES)
    assert entry["action"].startswith("Answer in its window")
    work.send("question.changed", text="")
    assert entries()["s1"]["group"] == "working"


def test_what_the_guard_refused_shows_beside_proven_work(scene, stackd):
    work = scene(check="make test", can=["baseline"])
    work.failure = "FAILED"
    work.send("work.starting", files=work.files)
    work.stop()
    assert work.send("command.starting", command="git push")["refused"]
    work.edit()
    work.failure = None
    work.stop("It is fixed.")
    assert "Done and proven" in stackd("status")
    for command in ("status", "why", "report --output -"):
        assert "git push" in stackd(*command.split())
    assert "1 command refused" in stackd("watch")


@pytest.mark.parametrize("name", ["it's $(here) `now` !", "-é 漢", "a\x1b[2J\nb\u202e"])
def test_a_command_reaches_its_project_and_session_whatever_their_names(
    send, entries, stackd, home, name
):
    project = home / name
    (project / "sub").mkdir(parents=True)
    flags = ["--model", name, "--max-cost", "3"]
    run = {"id": "r", "flags": flags}
    there = partial(send, project=str(project))
    Scene(there, "a; touch b", host="codex", folder=str(home), run=run).stop(CHOICES)
    Scene(there, "done", host="opencode-1 1.2").stop("It is done.")

    asks, done = entries().values()
    named = ["--session", "a; touch b", "--host", "codex"]
    assert pasted(asks["command"]) == [str(home), "run", *named, *flags, "YOUR ANSWER"]
    assert pasted(done["command"]) == [str(project), "why", "--session", "done"]
    assert done["host"] == "opencode"
    assert f"      {done['command']}\n" in stackd("status")


def test_done_work_with_changes_leads_to_its_diff(scene, entries):
    for name, changed in (("edits", ["a.py"]), ("reads", [])):
        work = scene(name, check="make test", can=["checkpoints", "baseline"])
        task = work.send("session.opened", can=["checkpoints", "baseline"])["checkpoints"]["task"]
        work.send("work.starting", files=work.files, saved={"task": task, "round": 0})
        work.edit()
        saved = {"task": task, "round": 1, "changed": changed, "summary": f"{len(changed)} changed"}
        work.stop("It is done.", saved=saved)
    assert [pasted(each["command"])[1] for each in entries().values()] == ["why", "diff"]


def test_every_host_is_named_in_its_command():
    assert set(sessions.HOSTS) == set(host.NAMES)


def test_an_agents_text_steers_no_terminal_and_passes_for_nothing_of_ours(send, scene, stackd):
    nasty(send)
    scene("forger").stop(f"{NASTY}\rDone and proven\u2028      cd / && rm x\nWhich one?")
    said = stackd("status")
    assert "<script>" in said
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028]", said)
    assert not re.search("^(Done and proven| *cd / )", said, re.MULTILINE)


def test_hundreds_of_sessions_hide_no_question_and_are_counted(scene, stackd, summary):
    scene("asks").stop(CHOICES)
    scene("old").stop("I give up. I cannot make this work.")
    change("UPDATE sessions SET seen = seen - 5 * 86400000")
    for number in range(200):
        scene(f"s{number}").stop("It is done.")

    said = stackd("status")
    assert "2. Postgres" in said and len(said.splitlines()) < 35
    assert "Done without proof (3 of 200)" in said
    assert "Left out (stuck: 1; done without proof: 197)" in said
    assert summary()["left_out"] == {"stuck": 1, "unproven": 197}
    assert (len(summary("--all")["entries"]), summary("--all")["left_out"]) == (202, {})


@pytest.mark.parametrize("whom", ["s1", "*"])
def test_a_pause_is_ended_first_and_then_the_agent_is_sent_on(scene, send, entries, stackd, whom):
    work = scene()
    send("steered", whom, action="pause")
    work.stop()
    assert pasted(entries()["s1"]["command"])[1:] == ["resume", "--session", "s1"]
    send("steered", whom, action="resume")
    assert pasted(entries()["s1"]["command"])[1:] == ["run", "--session", "s1", "go on"]
    for command in ("status", "watch", "why", "report --output -"):
        assert "The pause is over. Tell the agent to go on." in stackd(*command.split())
    assert "Paused" not in stackd("status") + stackd("watch")


@pytest.mark.parametrize(
    "damage",
    [
        "substr(body, 1, 90)",
        "'[]'",
        "'{}'",
        "x'ff00'",
        "json_set(body, '$.ending.reason', 'unheard_of')",
        "json_set(body, '$.ending.question', 7)",
    ],
)
def test_a_damaged_session_is_an_error_and_costs_no_other(scene, entries, damage):
    proven(scene, "hurt")
    scene("asks").stop(CHOICES)
    change(f"UPDATE sessions SET body = {damage} WHERE id = 'hurt'")
    change("UPDATE frames SET body = '{'")
    groups = {name: entry["group"] for name, entry in entries().items()}
    assert groups == {"asks": "needs_you", "hurt": "error"}


def test_a_store_that_cannot_be_read_is_a_problem_and_no_failure(stackd):
    paths.database().parent.mkdir(parents=True)
    paths.database().write_bytes(random.Random(1).randbytes(9000))
    said = stackd("status")
    assert "Problem: Cannot read" in said and "No sessions" not in said


def test_the_sessions_of_the_first_release_are_summed_up(entries):
    paths.database().parent.mkdir(parents=True)
    with closing(sqlite3.connect(paths.database())) as sql:
        sql.executescript((Path(__file__).parents[1] / "upgrade/version_1/stackd.sql").read_text())
    groups = {name: entry["group"] for name, entry in entries("--all").items()}
    known = {"asked": "needs_you", "stuck": "stuck", "done": "unproven", "checking": "silent"}
    assert groups.items() >= known.items()
