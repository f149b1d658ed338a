from stackd.host.scripted import call, subagent
from stackd.tools.catalog import SYSTEM_TEXT, TOOLS, parameters
from tests.support.frames import activate, pop, push
from tests.support.work import do_frame, plan


def calls(prompt):
    """In an order in which each has something to do, and with what its answer must hold."""
    return [
        (plan("Parser", "Spare"), '2. "Spare"'),
        (call("stack_frame_plan", title="Docs", successCriteria="A page"), 'Planned "Docs"'),
        (call("stack_frame_invalidate", sessionID="Spare", reason="Not needed"), "is invalidated"),
        (activate("Parser"), "<success-criteria>Parser exists</success-criteria>"),
        (push("Lexer", check="test -f README.md"), "<check>test -f README.md</check>"),
        (call("stack_add_artifact", artifact="grammar.pdf"), 'grammar.pdf on "Lexer"'),
        (call("stack_add_decision", decision="No regex"), 'decision on "Lexer"'),
        (call("stack_frame_summarize", note="Numbers are left"), 'Checkpointed "Lexer"'),
        (call("stack_get_summary"), "Numbers are left"),
        (call("stack_frame_details", frameID="Lexer"), "grammar.pdf\nDecisions: No regex"),
        (call("stack_wait", command="test -f README.md", seconds=30), "The command passes."),
        (call("stack_status"), '3 frames open. Next: "Lexer"'),
        (call("stack_tree", showDetails=True), "5 frames: 1 planned, 3 in_progress, 1 invalidated"),
        (call("stack_get_state"), '"invalidationReason":"Not needed"'),
        (call("stack_context_info"), " of 4000"),
        (call("stack_context_preview"), "<decisions>No regex</decisions>"),
        (call("stack_cache_clear"), "[stackd] Where the work stands:\n<stack-context>"),
        (call("stack_compaction_info"), "Compactions: 0\nFolding: on"),
        (call("stack_config", autoCompleteOnIdle=False), "autoCompleteOnIdle: false"),
        (subagent(prompt), "Nothing is amiss."),
        (call("stack_stats"), "Subagents: 1 started, 1 active"),
        (call("stack_subagent_complete", summary="Surveyed"), "is completed"),
        (call("stack_subagent_list", filter="completed"), "completed, with-frame"),
        (call("stack_autonomy", pushThreshold=65), "level: auto\npushThreshold: 65"),
        (call("stack_should_push", errorCount=3), "Should push: yes. Score 70, threshold 65."),
        (call("stack_should_pop", noProgressTurns=10), "Suggested status: blocked"),
        (call("stack_auto_suggest", enable=False), "Suggestions are off."),
        (call("stack_autonomy_stats"), "Automatic pushes: 0"),
        (pop(), "is completed: its check passes"),
    ]


def offered(request):
    return {name: schema for name, schema in request.tools.items() if name.startswith("stack_")}


def test_each_tool_is_offered_with_its_schema_and_does_its_work(case):
    prompt = f"Survey {case.name}"
    case.model.script(["Nothing is amiss."], when=prompt)
    steps, expected = zip(*calls(prompt), strict=True)
    assert {step.calls[0].name for step in steps} >= set(TOOLS)

    session, script = case.start([*steps, "Postgres or SQLite for this?"])

    assert session.outcome()["outcome"] == "needs_you"
    assert offered(script.requests[0]) == {name: parameters(name) for name in TOOLS}
    for request, wanted in zip(script.requests[1:], expected, strict=True):
        assert wanted in request.last
        assert "Refused" not in request.last


def test_the_core_profile_offers_only_the_frame_tools_and_they_suffice(case):
    case.policy('[tools]\nprofile = "core"\n')
    session, script = case.start([plan("parser"), *do_frame("parser"), "It is written."])

    assert session.outcome()["outcome"] == "done"
    frame_tools = {name for name in TOOLS if name.startswith("stack_frame_")}
    for request in script.requests:
        assert set(offered(request)) == frame_tools | {"stack_status"}
        assert request.system[0].count(SYSTEM_TEXT) == 1
