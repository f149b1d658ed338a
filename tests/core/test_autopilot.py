"""What the levels do with the scores."""

from tests.support.core import Agent, working


def fail(agent, times):
    for n in range(times):
        agent.bash(f"make target{n}", exit=2, output=f"no rule for {'abcdefgh'[n]}")


def test_failures_push_a_frame_that_is_not_open_work_and_ends_when_they_clear():
    agent = Agent().user()
    fail(agent, 3)
    assert (agent.last.action, agent.last.step, agent.last.applied) == ("push", 2, True)
    pushed = agent.project.tree[agent.state.active]
    assert pushed.kind == "automatic"
    agent.bash("make all")
    assert (pushed.status, agent.state.active) == ("completed", "s1")
    fail(agent, 3)
    assert agent.stop() is None


def test_a_pop_ends_the_agents_own_frame_and_the_automatic_one():
    agent = Agent().user()
    agent.push("Build")
    fail(agent, 3)
    pushed = agent.project.tree[agent.state.active]
    agent.pop("failed")
    assert (agent.frame("Build").status, pushed.status) == ("failed", "failed")
    assert [decision.action for decision in agent.decisions] == ["push"]


def test_suggest_advises_in_a_note_and_counts_what_is_followed():
    agent = Agent(level="suggest").user()
    fail(agent, 4)
    assert [(d.action, d.applied) for d in agent.decisions] == [("push", False)]
    assert len(agent.project.tree) == 1 and agent.reply.wants == "anchor"
    (note,) = agent.send("request.building", last="m4").view.notes
    assert note.after == "m4" and note.text.startswith("[stackd] Automatic advice")
    agent.push("Find the cause")
    assert "followed: 1" in agent.tool("autonomy_stats")


def test_a_suggestion_expires():
    agent = Agent(level="suggest").user()
    fail(agent, 3)
    agent.bash("make all")
    assert "failure_boundary (pending)" in agent.tool("auto_suggest")
    agent.now += 301_000
    assert "ignored: 1" in agent.tool("autonomy_stats")


def test_manual_and_a_raised_threshold_are_obeyed():
    for agent in (Agent(level="manual"), Agent(env={"STACK_PUSH_THRESHOLD": "95"})):
        fail(agent.user(), 3)
        assert agent.decisions == []


def test_a_passing_check_pops_its_frame_when_the_turn_ends():
    agent = Agent().user()
    agent.push("Outer", check="make outer")
    agent.push("Inner", check="make inner")
    agent.edit()
    assert agent.stop() is None
    assert [d.reason for d in agent.decisions] == ["goal_completion", "goal_completion", "done"]
    assert agent.frame("Outer").verified
    assert "s1" not in [d.frame for d in agent.decisions if d.action == "pop"]


def test_a_boast_with_no_check_completes_nothing():
    agent = Agent(env={"STACK_POP_THRESHOLD": "0"}).user()
    agent.push("Parser")
    assert agent.stop("All done, every test passes.")
    assert agent.frame("Parser").status == "in_progress"


def test_a_refused_call_that_is_repeated_is_advised_and_then_stopped():
    agent = working()
    texts = []
    while not agent.reply.order:
        texts.append(agent.tool("frame_activate", sessionID="nothing"))
        assert len(texts) < 30
    assert any("Automatic advice" in text for text in texts[:-1])
    seen = [(d.action, d.applied) for d in agent.decisions if d.reason == "stagnation"]
    assert seen == [("pop", False), ("pop", True), ("stop", True)]
    assert agent.reply.order.do == "halt" and agent.last.outcome == "stuck"


def test_polling_and_steady_edits_are_left_alone():
    agent = working()
    for _ in range(25):
        agent.now += 120_000
        agent.bash("gh run view", output="in_progress")
    for _ in range(25):
        agent.edit()
    assert agent.decisions == []


def test_a_full_window_advises_a_checkpoint_and_completes_nothing():
    agent = Agent().user()
    agent.push("Parser")
    agent.send("model.finished", context=90_000, window=100_000)
    assert (agent.last.reason, agent.last.applied) == ("context_overflow", False)
    assert agent.frame("Parser").status == "in_progress"


def test_the_scoring_tools_use_what_was_seen_and_take_overrides():
    agent = Agent(level="manual").user()
    assert "Should push: no" in agent.tool("should_push")
    assert "Should push: yes" in agent.tool("should_push", errorCount=20)
    assert "Suggested status: blocked" in agent.tool("should_pop", noProgressTurns=10)
    assert "Should pop: yes" in agent.tool("should_pop", tokenCount=95, contextLimit=100)
    assert "Should pop: no" in agent.tool("should_pop", successSignals=["done"] * 9)
    fail(agent, 3)
    assert "Should push: yes" in agent.tool("should_push")


def test_a_token_count_given_to_should_push_is_scored():
    agent = Agent().user()
    agent.send("model.finished", context=1000, window=100_000)
    assert "95%" in agent.tool("should_push", tokenCount=95_000)
