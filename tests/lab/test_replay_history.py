import json
import re
from pathlib import Path

import pytest

from stackd import paths
from stackd.core.engine import step
from stackd.lab import scratch
from stackd.lab.player import Player, Variant
from stackd.policy.model import Policy
from tests.support.supervisor import move_home


def set_policy(text):
    paths.user_policy().parent.mkdir(parents=True, exist_ok=True)
    paths.user_policy().write_text(text)


@pytest.fixture
def recorded(live):
    """The live decisions of two interleaved sessions, with checks and a change of policy."""
    decided = []

    def send(*args, **fields):
        reply = live.send(*args, **fields)
        decided.extend(d.model_dump(mode="json") for d in reply.decisions)
        return reply

    set_policy('[autonomy]\nlevel = "auto"\n')
    live.begin_work("first", level=None)
    send("session.opened", "second", env={"STACK_CHECK": "pytest"})
    send("user.message", "second", text="Fix the tests", files="a")
    live.push("Find the cause", "second")
    for n in range(3):
        send("step.finished", "second", tool="bash", input=f"DB_PASSWORD=hunter2x t{n}", exit=1)
        send("turn.ended", "first", turn=f"t{n}", text="I looked at it.")
        set_policy('[autonomy]\nlevel = "auto"\n[limits]\nstalls = 2\n')
    order = send("turn.ended", "second", turn="t", text="Fixed.", files="b").order
    send("check.finished", "second", ref=order.ref, command="pytest", status="failed", exit=1)
    send("steered", "*", action="pause")
    send("turn.ended", "second", turn="u", text="Fixed.")
    reasons = {"open_todos", "stalled", "failure_boundary", "check_failed", "paused"}
    assert {d["reason"] for d in decided} == reasons
    return decided


def test_the_stores_history_gives_the_live_decisions(stackd, recorded):
    set_policy('[autonomy]\nlevel = "manual"\n')
    assert stackd.decisions() == recorded
    assert stackd.decisions("--session", "first") == [
        d for d in recorded if d["session"] == "first"
    ]


def test_an_export_gives_the_live_decisions_anywhere(stackd, recorded, monkeypatch, tmp_path):
    whole, one = stackd("export"), stackd("export", "--session", "second")
    assert "hunter2x" not in whole
    assert '"first"' not in one
    move_home(monkeypatch, tmp_path / "elsewhere")
    monkeypatch.chdir(tmp_path)
    Path("whole").write_text(whole)
    Path("one").write_text(one)
    assert stackd.decisions("whole") == recorded
    assert stackd.decisions("one") == [d for d in recorded if d["session"] == "second"]
    assert not (tmp_path / "elsewhere").exists()


def test_an_event_that_stands_twice_counts_once(stackd, recorded):
    Path("log").write_text("".join(2 * line for line in stackd("export").splitlines(True)))
    assert stackd.decisions("log") == recorded


def test_state_that_is_put_aside_to_save_memory_comes_back(stackd, recorded, monkeypatch):
    monkeypatch.setattr(scratch, "_SPILL_EVERY", 1)
    monkeypatch.setattr(scratch, "_SESSIONS_KEPT", 0)
    assert stackd.decisions() == recorded


def test_frames_that_are_put_aside_are_there_for_any_session(live, monkeypatch):
    monkeypatch.setattr(scratch, "_SPILL_EVERY", 1)
    monkeypatch.setattr(scratch, "_SESSIONS_KEPT", 0)
    replayer = Player(Variant(Policy()), single=False)

    def both(*args, **fields):
        event = live.event(*args, at=1000, **fields)
        reply = live.supervisor.handle(event)
        assert replayer.answer(event) == reply
        return reply

    def call(session, name, **args):
        reply = both("tool.called", session, name=f"stack_{name}", args=args)
        assert not reply.refused
        return reply.text

    planned = {}
    for name in ("a", "b", "c"):
        both("user.message", name, text="Build a parser")
        said = call(name, "frame_plan", title=f"Part {name}", successCriteria="It works")
        planned[name] = re.search(r"f_\w+", said)[0]
    call("b", "frame_activate", sessionID=planned["a"])
    assert "Part c" in call("a", "get_state")
    call("b", "frame_pop", status="blocked", results="No key")
    ends = [both("turn.ended", name, turn="t", text="I began.") for name in planned]
    assert [end.decisions[0].reason for end in ends] == ["done", "open_frames", "open_frames"]
    both("frames.archived", "*")
    assert "Part" not in call("a", "get_state")


def test_the_frames_in_memory_do_not_grow_with_the_sessions_of_a_log(live, monkeypatch):
    monkeypatch.setattr(scratch, "_SPILL_EVERY", 10)
    state, rules = scratch.Scratch(), Variant(Policy()).rules()
    for number in range(100):
        event = live.event("user.message", f"s{number}", text="Hello")
        step(project := state.project_for(event), event, rules)
    assert len(project.tree) == 100
    assert len(project.tree.frames) < 30


def test_a_policy_is_laid_over_the_recorded_ones(stackd, recorded):
    Path("patient.toml").write_text("[limits]\nstalls = 5\n")
    changes = [
        line.split()[:5] for line in stackd("replay", "--policy", "patient.toml").splitlines()
    ]
    assert changes[:-1] == [
        ["first"],
        ["-", "step", "0", "stop", "stalled"],
        ["+", "step", "0", "continue", "open_todos"],
    ]


def test_it_says_when_a_sessions_environment_outranks_the_policy(stackd, live):
    live.begin_work(level="auto")
    Path("off.toml").write_text('[autonomy]\nlevel = "manual"\n')
    assert "STACK_AUTONOMY_LEVEL set, that wins" in stackd("replay", "--policy", "off.toml")


def test_replay_records_nothing(stackd, recorded):
    before = stackd("export")
    stackd("replay")
    assert stackd("export") == before
    assert {json.loads(line)["type"] for line in before.splitlines()} > {"policy", "steered"}


@pytest.mark.parametrize("command", ["replay", "export", "tune"])
def test_with_no_history_it_says_what_to_do(stackd, command):
    assert "Nothing is recorded" in stackd(command, status=1)


@pytest.mark.parametrize("command", ["replay", "export"])
def test_an_unknown_session_is_named(stackd, recorded, command):
    assert "has no session third" in stackd(command, "--session", "third", status=1)


def test_a_session_that_a_file_lacks_is_named(stackd, recorded):
    Path("log").write_text(stackd("export"))
    assert "session third" in stackd("replay", "log", "--session", "third", status=1)
