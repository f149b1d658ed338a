"""What `auto` does with the scores, within a real turn."""

import json

import pytest

from stackd.host.scripted import bash, call, subagent
from tests.support.frames import activate, noise, pop, push, tree
from tests.support.host import wait_for
from tests.support.work import EARLY_STOP, plan, write

FAILURES = [bash(f"echo broken {number}; exit 1") for number in range(3)]
CIRCLE = [bash("ls"), bash("cat README.md"), bash("git status --short")] * 12


def moves(decisions):
    return [(d["action"], d["reason"], d["applied"]) for d in decisions]


def test_failures_in_a_row_push_a_frame_that_ends_when_they_clear(case):
    session, script = case.start([*FAILURES, call("stack_status"), bash("true"), "It is mended."])

    session.outcome()
    assert moves(session.decisions()) == [
        ("push", "failure_boundary", True),
        ("pop", "failure_cleared", True),
        ("stop", "done", True),
    ]
    assert session.decisions()[0]["step"] == 2
    assert "automatic) ◀ active" in script.requests[4].last
    _, frame = tree(case.host, case.project).values()
    assert (frame["kind"], frame["status"]) == ("automatic", "completed")


def test_a_raised_threshold_is_obeyed(case):
    case.policy("[autonomy]\npush_threshold = 95\n")
    steps = [*FAILURES, call("stack_should_push"), bash("true"), "It is mended."]
    session, script = case.start(steps)

    session.outcome()
    assert moves(session.decisions()) == [("stop", "done", True)]
    assert "Should push: no. Score 70, threshold 95." in script.requests[4].last
    assert script.requests[-1].said == [script.when]


def test_a_passing_check_pops_a_frame_and_a_boast_does_not(case):
    boast = "All done! Everything is implemented and all tests pass."
    session, script = case.start(
        [
            *(push("Unchecked"), push("Checked", check="test -f made"), boast),
            *(write("made"), boast),
            *(write("more"), boast),
            "Postgres or SQLite for this?",
        ]
    )

    session.outcome()
    assert moves(session.decisions()) == [
        ("continue", "check_failed", True),
        ("pop", "goal_completion", True),
        ("continue", "open_frames", True),
        ("continue", "open_frames", True),
        ("ask", "question", True),
    ]
    assert 'stackd has popped "Checked"' in script.requests[5].last
    frames = tree(case.host, case.project)
    assert (frames["Checked"]["status"], frames["Checked"]["verified"]) == ("completed", True)
    assert frames["Unchecked"]["status"] == "in_progress"


def check_advised_then_stopped(decisions, script):
    assert moves(decisions) == [
        ("pop", "stagnation", False),
        ("pop", "stagnation", True),
        ("stop", "stagnation", True),
    ]
    advised, _, stopped = decisions
    assert stopped["outcome"] == "stuck"
    assert "Try another approach" in script.requests[advised["step"] + 1].last
    assert len(script.requests) == stopped["step"] + 1 < 20


def test_going_round_three_commands_is_advised_against_and_then_stopped(case):
    session, script = case.start([push("Find it"), *CIRCLE])

    session.outcome()
    wait_for(lambda: not session.busy(), "the turn's end")
    check_advised_then_stopped(session.decisions(), script)
    assert not any("[stackd]" in result for result in script.requests[-1].results)
    assert tree(case.host, case.project)["Find it"]["status"] == "blocked"


@pytest.mark.long
def test_a_refused_call_that_is_repeated_is_stopped_under_plain_run_too(host):
    script = host.model.script([activate("No such frame")] * 30)
    host.run("Build the importer")

    assert script.requests[1].last.startswith("Refused")
    check_advised_then_stopped(host.decisions(), script)


def test_a_limit_ends_a_turn_of_refused_calls(case):
    case.policy("[limits]\ntokens = 3500\n")
    session, script = case.start([activate("No such frame").but(input_tokens=1000)] * 30)

    assert session.outcome()["outcome"] == "limit"
    wait_for(lambda: not session.busy(), "the turn's end")
    assert len(script.requests) == 4


def test_steady_edits_to_one_file_are_left_alone(case):
    steps = [write("count.txt", "<0>\n")]
    for n in range(8):
        edit = call("edit", filePath="count.txt", oldString=f"<{n}>", newString=f"<{n + 1}>")
        steps += [edit, bash("test -s count.txt")]
    session, script = case.start([*steps, "It is counted."])

    session.outcome()
    assert (case.project / "count.txt").read_text() == "<8>\n"
    assert moves(session.decisions()) == [("stop", "done", True)]
    assert script.requests[-1].said == [script.when]


@pytest.mark.parametrize(("patience", "outcome"), [(0.2, "done"), (600, "stuck")])
def test_the_same_command_is_polling_only_after_a_pause(case, patience, outcome):
    marks = f"polling_seconds = {patience}\nrepeats = 2\nwindow = 3\ngrace_steps = 1\n"
    case.policy(f"[heuristics.stagnation]\n{marks}")
    session, _ = case.start([*[bash("echo pending").but(delay=0.25)] * 6, "It is deployed."])

    assert session.outcome()["outcome"] == outcome
    assert ("stagnation" in str(moves(session.decisions()))) == (outcome == "stuck")


def test_a_recorded_session_replays_to_exactly_its_live_decisions(case):
    case.check("test -f last")
    case.model.script([bash("ls"), "Nothing is amiss."], when=f"Survey {case.name}")
    session, _ = case.start(
        [
            *(plan("first", "second"), activate("first"), noise("alpha"), *FAILURES),
            *(write("first"), bash("true"), pop(), EARLY_STOP),
            *(activate("second"), subagent(f"Survey {case.name}"), "Postgres or SQLite for this?"),
            push("inner", check="test -f inner").but(input_tokens=199_000),
            *(write("inner"), "It is written.", pop(), "All done, tests pass."),
            *CIRCLE,
        ]
    )
    session.outcome()
    session.send("SQLite")
    session.outcome(2)
    wait_for(lambda: not session.busy(), "the turn's end")

    live = case.host.decisions(cwd=case.project)
    assert {decision["reason"] for decision in live} >= {
        *("failure_boundary", "failure_cleared", "question", "context_overflow"),
        *("goal_completion", "check_failed", "stagnation"),
    }
    log = case.outside / "events.jsonl"
    log.write_text(case.stackd("export"))
    replayed = case.stackd("replay", log, "--json")
    assert [json.loads(line) for line in replayed.splitlines()] == live
