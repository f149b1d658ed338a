from tests.support.core import Agent


def start(title="Survey (@general subagent)", **options):
    caller = Agent(**options).user()
    caller.push("Research")
    child = Agent("child", caller.project, parent="s1", title=title)
    child.rules = caller.rules
    return caller, child.user("List the modules")


def test_a_subagent_gets_a_frame_is_never_woken_and_hands_its_summary_up():
    caller, child = start()
    frame = caller.project.tree["child"]
    assert frame.parent == caller.frame("Research").id
    assert "Research" in child.send("request.building", last="m1").view.notes[0].text
    child.todos(unfinished="pending")
    assert child.stop("There are three modules.") is None and child.decisions == []
    caller.send("step.finished", tool="subagent")
    assert (frame.status, frame.results) == ("completed", "There are three modules.")
    caller.push("Next")
    assert "There are three modules." in caller.reply.text


def test_an_idle_subagent_completes_after_the_delay():
    caller, child = start()
    child.stop("Report.")
    caller.now = child.now
    assert "child" in caller.tool("subagent_list", filter="active")
    caller.now += 5000
    assert "child" in caller.tool("subagent_list", filter="completed")


def test_a_child_that_matches_no_pattern_has_to_earn_its_frame():
    caller, child = start(title="Helper")
    assert "without-frame" in caller.tool("subagent_list")
    child.send("model.finished")
    child.now += 60_000
    child.send("model.finished")
    assert "child" in caller.project.tree


def test_without_auto_complete_the_caller_ends_the_frame():
    caller, child = start(env={"STACK_SUBAGENT_AUTO_COMPLETE": "false"})
    child.stop("Report.")
    caller.send("step.finished", tool="subagent")
    assert caller.project.tree["child"].status == "in_progress"
    assert "1 started, 1 active" in caller.tool("stats")
    assert "is failed" in caller.tool("subagent_complete", status="failed", summary="Wrong repo")


def test_the_settings_switch_frames_off():
    caller = Agent().user()
    assert "enabled: false" in caller.tool("config", enabled=False)
    Agent("child", caller.project, parent="s1", title="A subagent").user().edit()
    assert "child" not in caller.project.tree


def test_a_frame_that_a_subagent_took_over_is_still_its_callers_work():
    for ending in (None, "failed"):
        caller, child = start()
        child.tool("frame_activate", sessionID=caller.frame("Research").id)
        if ending:
            child.pop(ending)
        child.stop("I did some of it.")
        caller.send("step.finished", tool="subagent")
        assert bool(caller.stop("Done.")) == (ending is None)
        assert caller.last.reason == (ending or "open_frames")


def test_an_undone_takeover_gives_the_frames_back():
    first = Agent().user()
    frame = first.push("Parser")
    first.plan("Lexer")
    for n in range(3):
        first.bash(f"make {n}", exit=2)
    second = Agent("s2", first.project).user(message="m1")
    second.tool("frame_activate", sessionID=frame)
    assert first.push("Docs") and first.frame("Docs").parent == "s1"
    second.send("turn.undone", message="m1")
    assert second.project.tree.open_tasks("s2") == []
    second.send("turn.undone")
    assert len(second.project.tree.open_tasks("s2")) == 2


def test_subagents_that_nobody_ends_are_not_remembered_for_ever():
    caller = Agent(env={"STACK_SUBAGENT_AUTO_COMPLETE": "false"}).user()
    for n in range(80):
        Agent(f"child{n}", caller.project, parent="s1", title="Helper").stop("Report.")
    assert len(caller.state.subagents) < 60 and "child79" in caller.state.subagents
