"""What is continued under `opencode serve`, how, and what is not."""

import json

import pytest

from stackd.host.scripted import bash, error, say
from tests.support.host import alive, wait_for
from tests.support.work import (
    EARLY_STOP,
    actions,
    config_file,
    finish_todos,
    todos,
    write,
)


def test_a_continuation_keeps_the_agent_model_and_variant(case):
    case.configure(agent={"careful": {"mode": "primary", "prompt": "You are careful."}})
    session, script = case.start(
        [todos("pending"), EARLY_STOP, *finish_todos()],
        agent="careful",
        model={"providerID": "scripted", "modelID": "other"},
        variant="high",
    )
    session.outcome()

    assert actions(session.decisions()) == ["continue", "done"]
    assert {(r.model, r.body.get("reasoning_effort")) for r in script.requests} == {
        ("other", "high")
    }
    assert all("You are careful." in r.system[0] for r in script.requests)


def test_a_reply_that_was_cut_off_is_continued_once_with_no_work_open(case):
    session, _ = case.start([say("The first half", cut_off=True), "And that is the second half."])
    session.outcome()

    assert actions(session.decisions()) == ["continue", "done"]


def test_the_plan_agent_is_not_continued_before_or_after_a_compaction(case):
    steps = [todos("pending"), "That is the outline.", todos("pending", "pending"), EARLY_STOP]
    session, script = case.start(steps, agent="plan")
    first = session.outcome()
    assert "The plan agent is read-only" in case.stackd("why")

    session.compact()
    session.send("Work out more of it", agent="plan")
    wait_for(lambda: len(script.requests) == 4 and not session.busy())
    wait_for(lambda: [d["reason"] for d in session.decisions()].count(first["reason"]) >= 2)
    stops = [d for d in session.decisions() if d["reason"] != "summariser"]
    assert actions(stops) == ["stopped", "stopped"]
    assert "build" not in {message["info"]["agent"] for message in session.messages()}


def test_a_stop_that_two_copies_of_the_plugin_see_is_continued_once(case):
    config_file(case.project, "stack.toml", "")
    case.stackd("install", "--project", "--offline")
    session, script = case.start([todos("pending"), EARLY_STOP, *finish_todos()])
    session.outcome()

    assert actions(session.decisions()) == ["continue", "done"]
    assert len(session.said()) == 2
    assert len(script.requests) == 5


def test_a_continuation_that_starts_no_turn_is_tried_twice_and_then_given_up(case):
    tries = case.outside / "tries"
    swallower = f"""
        import {{ appendFileSync }} from "node:fs"
        export default async () => ({{
          "chat.message": async (_, {{ parts }}) => {{
            if (!parts.some((part) => part.text?.includes("[stackd]"))) return
            appendFileSync({json.dumps(str(tries))}, "x")
            throw new Error("swallowed")
          }},
        }})
    """
    config_file(case.project, "plugin/swallower.ts", swallower)
    session, script = case.start([todos("pending"), EARLY_STOP])
    session.outcome()

    assert tries.read_text() == "xx"
    assert actions(session.decisions()) == ["continue", "error"]
    assert len(script.requests) == 2


@pytest.mark.parametrize(
    "failure",
    [
        error(429, "Too many requests", retry_after=0.01),
        error(401, "Invalid API key"),
        error(400, "prompt is too long: 250000 tokens > 200000 maximum"),
    ],
    ids=["rate limit", "authentication", "overflow"],
)
def test_a_providers_error_is_not_continued(case, failure):
    case.configure(compaction={"auto": False})
    session, _ = case.start(lambda request: failure if request.results else todos("pending"))

    assert session.outcome()["outcome"] == "error"
    assert actions(session.decisions()) == ["error"]
    assert len(session.said()) == 1


@pytest.mark.parametrize("turn", [[], [bash("touch made")]], ids=["talks", "is denied"])
def test_an_agent_that_gets_nothing_done_is_stopped_within_three_continuations(case, turn):
    case.configure(permission={"bash": {"touch *": "deny"}})
    session, _ = case.start([todos("pending"), *[*turn, "I am working on it."] * 9])

    assert session.outcome()["outcome"] == "stuck"
    assert 1 <= len(session.said()) - 1 <= 3
    assert not (case.project / "made").exists()


def test_a_check_that_hangs_is_killed_with_its_children_and_reported(case):
    pid = case.outside / "pid"
    case.check(f"sleep 100 & echo $! >> {pid}; wait", "timeout_seconds = 1")
    session, _ = case.start([write("made.txt"), *["It is finished."] * 9])

    assert session.outcome()["outcome"] == "error"
    assert "timed out" in json.dumps(session.decisions())
    wait_for(lambda: not any(map(alive, pid.read_text().split())), "the check to die", seconds=20)


def test_checks_run_in_the_projects_root_wherever_the_agent_goes(case):
    (case.project / "inner" / "deeper").mkdir(parents=True)
    case.check(f"pwd >> {case.outside}/folders; test -e inner/second")
    steps = [bash("cd deeper && touch first"), "It is finished."]
    steps += [bash("touch ../second", workdir="deeper"), "It is finished."]
    session, _ = case.start(steps, folder=case.project / "inner")
    session.outcome()

    assert actions(session.decisions()) == ["continue", "done"]
    assert (case.outside / "folders").read_text().split() == [str(case.project)] * 3


def test_a_session_that_another_goal_loop_drives_is_left_to_it(case):
    case.configure(command={"goal": {"template": "Reach this goal: $ARGUMENTS"}})
    script = case.model.script([todos("pending"), EARLY_STOP], when=case.name)
    session = case.server.session(case.project)
    session.command("goal", case.name)
    assert session.outcome()["reason"] == "rival_loop"
    assert len(script.requests) == 2
