"""An outcome says what decided it, in plain words, and a tool's result has a bound."""

import json
import re

import pytest

from stackd.config.keys import KEYS
from stackd.core.summary import summarize
from stackd.events.reasons import Reason
from stackd.tools.call import MAX_RESULT
from stackd.tools.catalog import TOOLS, parameters
from tests.support.core import Agent, checked, red, working

CHOICES = "There are three ways:\n\n1. Postgres\n2. SQLite\n3. Flat files\n\nYour pick?"


def talks(agent):
    for _ in range(3):
        agent.stop()


def edits(agent):
    for _ in range(3):
        agent.edit()
        agent.stop()


def circles(agent):
    for _ in range(40):
        agent.bash("cat log", output="same")


def compacts(agent):
    for _ in range(3):
        agent.send("compaction", phase="finished")


def idles(agent):
    for _ in range(3):
        agent.send("model.finished", idle=True)


def spends(agent):
    agent.send("model.finished", tokens=5000, cost=5)


def is_rate_limited(agent):
    agent.stop(finish="error", status=429, retry_after_s=30)


def checks_in(agent):
    agent.stop("Step 2 is done. Shall I continue with step 3?")


RESUMES = {"waiting.rate_limit_resumes": 1}


@pytest.mark.parametrize(
    ("play", "key", "strict", "lax", "others"),
    [
        (talks, "limits.stalls", 2, 9, {}),
        (edits, "limits.same_failure", 2, 9, {}),
        (edits, "limits.continuations", 2, 9, {}),
        (compacts, "limits.stalls", 2, 9, {}),
        (idles, "limits.stalls", 2, 9, {}),
        (spends, "limits.tokens", 1000, 9000, {}),
        (spends, "limits.cost", 1, 9, {}),
        (spends, "limits.minutes", 0.01, 9, {}),
        (circles, "heuristics.stagnation.grace_steps", 2, 99, {}),
        (is_rate_limited, "waiting.rate_limit_resumes", 0, 1, {}),
        (is_rate_limited, "waiting.max_seconds", 10, 60, RESUMES),
        (checks_in, "autonomy.continue_check_ins", False, True, {}),
    ],
)
def test_an_outcome_names_the_one_key_that_changes_it(play, key, strict, lax, others):
    stopped, going = (checked(policy=others | {key: value}) for value in (strict, lax))
    for agent in (stopped, going):
        agent.edit()
        play(agent)
    assert [name for name in KEYS if name in stopped.state.ending.summary] == [key]
    assert going.state.ending is None


def test_both_keys_are_named_when_both_are_reached():
    agent = checked(policy={"limits.stalls": 2, "limits.same_failure": 2})
    talks(agent)
    assert re.findall(r"limits\.\w+", agent.last.summary) == [
        "limits.stalls",
        "limits.same_failure",
    ]


@pytest.mark.parametrize("play", [talks, edits, compacts, is_rate_limited, checks_in, Agent.fix])
def test_no_score_or_name_of_a_rule_is_among_the_words(play):
    agent = red(policy={"limits.stalls": 2})
    play(agent)
    agent.stop("It is finished.")
    said = [text for d in agent.decisions for text in (d.summary, *d.evidence)]
    said += [*(n.text for n in agent.notices), agent.send("user.command", text="").text]
    ours = [reason for reason in Reason if "_" in reason] + ["threshold", "score", "reads? as"]
    assert not re.findall(rf"\b(?:{'|'.join(ours)})\b", "\n".join(said))
    assert all(d.signals["push_threshold"] == 70 for d in agent.decisions)


@pytest.mark.parametrize("outcome", ["needs_you", "done"])
def test_a_question_comes_with_its_choices(outcome):
    agent = red(policy={"notify.command": "notify"})
    if outcome == "done":
        agent.fix()
    agent.stop(CHOICES)
    notice = agent.notices[-1]
    assert (agent.last.outcome, agent.last.question) == (outcome, CHOICES)
    assert CHOICES in notice.text and notice.env["STACKD_QUESTION"] == CHOICES


@pytest.mark.parametrize("scope", ["s1", "*"])
def test_after_a_pause_the_outcome_says_what_to_do_next(scope):
    agent = working()
    agent.send("steered", action="pause", session=scope)
    agent.stop()
    agent.send("steered", action="resume", session=scope)
    summary = summarize(agent.project, agent.id, agent.rules)
    for text in (summary.summary, agent.send("user.command", text="").text):
        assert "say go on" in text and "paused" not in text.lower()
    assert agent.user("go on").stop()


@pytest.fixture(scope="module")
def crowded():
    agent = Agent().user()
    agent.plan(*(f'Part {number} "{"x" * 100}' for number in range(3000)))
    agent.tool("frame_push", title="Big", successCriteria='"' * 50_000)
    for number in range(150):
        agent.tool("add_decision", decision=f"{number} {'y' * 2000}")
    agent.tool("frame_summarize", note="z" * 50_000)
    return agent


def test_no_tool_floods_the_conversation(crowded):
    plain = [name for name in TOOLS if not parameters(name).get("required")]
    calls = [(name.removeprefix("stack_"), {}) for name in plain if name != "stack_frame_summarize"]
    calls += [("frame_details", {"frameID": "Big"}), ("tree", {"showDetails": True})]
    for name, args in calls:
        crowded.state.notes = []
        text = crowded.tool(name, **args)
        assert len(text) <= MAX_RESULT, name
        if name in ("status", "tree", "get_summary", "frame_details"):
            assert re.search("left out|there is more|are cut", text), name


def test_a_large_state_is_still_json_and_says_what_is_left_out(crowded):
    crowded.state.notes = ["Advice that waits for a tool's result"]
    state = json.loads(crowded.tool("get_state"))
    frames = state["frames"]
    assert len(frames) > 20
    assert len(frames) + state["omitted"]["frames"] == len(crowded.project.tree)
    assert frames[state["activeFrameID"]]["title"] == "Big"
    (root,) = state["rootFrameIDs"]
    assert {root, *frames[root]["plannedChildren"]} == set(frames)
    assert "omitted" not in json.loads(working().tool("get_state"))
