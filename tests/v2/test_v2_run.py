"""Plain `opencode run --standalone` on OpenCode 2."""

import json
from itertools import pairwise

import pytest

from stackd.host.scripted import bash, call, subagent, together
from stackd.tools.catalog import SYSTEM_TEXT, TOOLS
from tests.support.host import wait_for

TWO_FRAMES = [
    {"title": "First", "successCriteria": "one exists", "check": "test -f one"},
    {"title": "Second", "successCriteria": "two exists"},
]


def push(title, **more):
    return call("stack_frame_push", title=title, successCriteria=f"{title} is done", **more)


def pop(results="Finished."):
    return call("stack_frame_pop", status="completed", results=results)


def stops(decisions):
    return [(d["action"], d["reason"]) for d in decisions if d["action"] not in ("push", "pop")]


def frames(host):
    state = json.loads((host.project / ".opencode/stack/state.json").read_text())
    return {frame["title"]: frame for frame in state["frames"].values()}


def grows_at_the_end(before, after):
    """Cache markers move from request to request, and are no part of the prefix."""
    same_head = (before.system, before.tools) == (after.system, after.tools)
    return same_head and after.entries[: len(before.entries)] == before.entries


@pytest.mark.long
def test_a_plan_is_taken_past_an_early_stop(make_host):
    host = make_host(version=2, policy="[notify]\ncommand = 'env | grep ^STACKD_ > ~/notified'")
    script = host.model.script(
        [
            call("stack_frame_plan_children", children=TWO_FRAMES),
            call("stack_frame_activate", sessionID="First"),
            call("write", path="one", content="1"),
            pop(),
            "The first part is in.",
            call("stack_frame_activate", sessionID="Second"),
            bash("touch two"),
            pop(),
            "Both parts are in.",
        ]
    )
    result = host.run("--print-logs", "--model", "scripted/other#high", "Make two files")

    assert "Both parts are in." in result.stdout
    assert script.requests[5].last.startswith("[stackd]")
    assert "Second" in script.requests[5].last
    assert {(r.model, r.body["reasoning_effort"]) for r in script.requests} == {("other", "high")}
    decisions = host.decisions()
    assert [action for action, _ in stops(decisions)] == ["continue", "stop"]
    assert decisions[-1]["outcome"] == "done"
    made = frames(host)
    assert made["First"]["artifacts"] == ["one"]
    assert made["First"]["status"] == made["Second"]["status"] == "completed"
    assert "Make two files" in made

    [system] = script.requests[0].system
    assert system.count(SYSTEM_TEXT) == 1
    assert all(grows_at_the_end(*pair) for pair in pairwise(script.requests))
    for marker in ("=== STACK PLUGIN INITIALIZED ===", "CHAT.MESSAGE", "Frame context injected"):
        assert marker in result.stderr
    notified = host.home / "notified"
    wait_for(lambda: notified.exists() and "=done" in notified.read_text(), "the notification")


def test_a_failing_check_holds_the_run_until_it_passes(make_host):
    host = make_host(version=2, level=None)
    script = host.model.script(
        [bash("touch wrong"), "All done, tests pass.", bash("touch right"), "Fixed."]
    )
    check = "sleep 1; test -f right || { echo right is missing; exit 1; }"
    result = host.run("--format", "json", "Make the file", env={"STACK_CHECK": check})

    assert "right is missing" in script.requests[2].last
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [line["part"]["text"] for line in lines if line["type"] == "text"][-1] == "Fixed."
    assert [d["outcome"] for d in host.decisions()] == [None, "done"]


def test_every_tool_answers_and_a_subagent_gets_a_frame(make_host):
    host = make_host(version=2)
    new = {"successCriteria": "It is done"}
    arguments = {
        "stack_frame_push": {"title": "Pushed", **new},
        "stack_frame_pop": {"status": "completed", "results": "Popped"},
        "stack_frame_plan": {"title": "Planned", **new},
        "stack_frame_plan_children": {"children": [{"title": "Child", **new}]},
        "stack_frame_activate": {"sessionID": "Planned"},
        "stack_frame_invalidate": {"sessionID": "Child", "reason": "Not needed"},
        "stack_frame_summarize": {"note": "Half way"},
        "stack_frame_details": {"frameID": "Pushed"},
        "stack_add_artifact": {"artifact": "a-report"},
        "stack_add_decision": {"decision": "Keep it small"},
        "stack_wait": {"seconds": 0.1},
    }
    changing = [call(name, **args) for name, args in arguments.items()]
    looking = together(*(call(name) for name in TOOLS if name not in arguments))
    child = host.model.script([push("Left open"), "My report."], when="Look around")
    script = host.model.script([*changing, looking, subagent("Look around"), pop(), "Finished."])
    host.run("Use every tool")

    assert set(TOOLS) <= set(script.requests[0].tools)
    results = script.requests[len(changing) + 1].results
    assert len(results) == len(set(results)) == len(TOOLS)
    assert not [text for text in results if "tool.execution" in text or "not answer" in text]
    made = frames(host)
    assert made["Child"]["status"] == "invalidated"
    assert made["Planned"]["artifacts"] == ["a-report"]
    assert made["Planned"]["decisions"] == ["Keep it small"]

    assert len(child.requests) == 2, "a subagent is never continued, even with a frame open"
    assert "Planned" in child.requests[0].text
    assert "My report." in script.requests[len(changing) + 2].last
    [delegated] = [frame for title, frame in made.items() if title.startswith("Delegate")]
    assert delegated["parentSessionID"] == made["Planned"]["sessionID"]
    assert delegated["status"] == "completed"


def test_a_popped_frame_is_folded_and_stays_so_on_resume(make_host):
    skill = "---\nname: house\ndescription: The house rules\n---\nAlways knock twice.\n"
    host = make_host(version=2, wire="anthropic")
    (host.home / ".config/opencode/skills/house").mkdir(parents=True)
    (host.home / ".config/opencode/skills/house/SKILL.md").write_text(skill)
    noise = together(*(bash(f"yes noise-{n} {'x' * 90} | head -400") for n in range(3)))
    script = host.model.script(
        [
            push("Outer").but(reasoning="Think first."),
            push("Noisy"),
            noise.but(reasoning="Look at the logs."),
            call("skill", id="house"),
            pop("Only noise was found."),
            call("stack_frame_details", frameID="Noisy", page=1),
            "Should I use Postgres or SQLite for this?",
            pop(),
            "Finished.",
        ]
    )
    host.run("Read the logs")
    host.run("--continue", "SQLite")

    full, folded, read_back, resumed = script.requests[4:8]
    assert "noise-2" in full.text
    assert "noise-" not in json.dumps(folded.messages)
    assert folded.size < full.size * 0.4
    assert "Only noise was found." in json.dumps(folded.messages)
    assert "Always knock twice." in folded.text
    assert "noise-0" in read_back.last
    calls, results = calls_and_results(folded)
    assert calls == results != []
    assert grows_at_the_end(folded, read_back)
    assert grows_at_the_end(read_back, resumed)
    assert "<stack-context" in resumed.last
    assert [d["outcome"] for d in host.decisions()] == ["needs_you", "done"]


def calls_and_results(request):
    blocks = [block for message in request.messages for block in message["content"]]
    calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
    return calls, [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]


@pytest.mark.long
def test_a_limit_ends_the_turn_before_its_next_request(make_host):
    host = make_host(version=2, policy='[limits]\ntokens = 5000\n[tools]\nprofile = "core"')
    costly = [bash(f"touch {n}").but(input_tokens=2000) for n in range(6)]
    script = host.model.script([push("Work").but(input_tokens=2000), *costly])
    host.run("Spend", check=False)

    assert len(script.requests) == 3
    assert [d["outcome"] for d in host.decisions() if d["outcome"]] == ["limit"]
    offered = {name for name in script.requests[0].tools if name.startswith("stack_")}
    assert offered == {name for name, tool in TOOLS.items() if tool.core}
