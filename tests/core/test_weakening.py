"""What the core makes of test results, audits and checkpoints."""

import pytest

from tests.support.core import Agent

CHECK = "make test"
SKIPPED = {"weakened": ["test_parse failed at the start, and is now skipped."], "diff": "+skip"}


def results(failed, total=40, **more):
    names = [f"test_{n}" for n in range(min(failed, 20))]
    return {"tests": {"total": total, "failed": failed, "failing": names, **more}}


def task(words=f"Fix the parser --check '{CHECK}'", failed=12, saved=None, **options):
    agent = Agent(level=None, can=["baseline", "checkpoints"], **options)
    agent.saved = saved or {}
    agent.checks[CHECK], agent.found[CHECK] = ("failed", ""), results(failed)
    agent.command(words)
    return agent


def work(agent, failed, text="All done.", audit=None, **more):
    """A round of edits, after which this many tests fail."""
    agent.edit()
    agent.checks[CHECK] = ("failed" if failed else "passed", "")
    agent.found[CHECK] = results(failed, **more) | ({"audit": audit} if audit else {})
    return agent.stop(text)


def test_a_continuation_names_the_tests_before_the_output():
    agent = task()
    agent.edit()
    agent.checks[CHECK] = ("failed", "raw output")
    agent.found[CHECK] = results(23, broken=["test_7"])
    text = agent.stop()
    assert "23 of 40 tests: test_0, test_1" in text
    assert text.index("and 3 more") < text.index("Newly broken: test_7") < text.index("raw output")


def test_the_outcome_counts_the_failures_down():
    agent = task()
    work(agent, 3)
    work(agent, 0)
    assert (agent.last.proof, agent.last.checks[0].failing) == ("proven", [12, 3, 0])
    assert agent.last.best_round is None
    assert [each.failing for each in agent.results.values()] == [12, 3, 0]


def test_fewer_failures_is_progress_with_the_same_files_and_output():
    agent = task()
    for failed in range(11, 3, -1):
        agent.bash("./migrate one")
        agent.found[CHECK] = results(failed)
        assert agent.stop()
        assert agent.last.signals["stalls"] == 0


def test_case_69_a_run_that_gets_worse_is_stuck_and_offers_its_best_round():
    agent = task()
    assert all(work(agent, failed) for failed in (5, 1, 3, 6))
    assert work(agent, 9) is None
    assert (agent.last.outcome, agent.last.best_round) == ("stuck", 2)
    assert "Round 2 was better than the last (1 failing test)" in agent.notices[-1].text
    assert "stackd restore best --session s1" in agent.notices[-1].text


def test_more_failures_are_no_stall_while_a_plan_is_under_way():
    agent = task()
    agent.todos(rewrite="in_progress")
    assert all(work(agent, failed) for failed in range(13, 20))


def test_one_error_that_keeps_the_tests_from_running_is_not_the_best_round():
    agent = task()
    work(agent, 4)
    work(agent, 1, total=1)
    agent.stop(finish="aborted")
    assert (agent.results[2].failing, agent.last.best_round) == (40, 1)


def test_a_weakened_check_gets_one_continuation_and_then_needs_the_user():
    agent = task()
    text = work(agent, 0, audit=SKIPPED)
    assert agent.verdict() == ("continue", "weakened", None)
    assert all(part in text for part in ("is now skipped", "+skip", "a test is wrong", "say why"))
    assert agent.stop("I left it, as that test is wrong.") is None
    assert agent.verdict() == ("ask", "tests_weakened", "needs_you")
    assert (agent.last.proof, agent.last.weakened_diff, agent.last.question) == (
        None,
        "+skip",
        None,
    )
    assert "that test is wrong" in " ".join(agent.last.evidence)
    assert (agent.last.checks[0].failing, agent.last.best_round) == ([12], 0)


def test_case_68_the_test_is_put_back_and_the_code_mended():
    agent = task()
    work(agent, 0, audit=SKIPPED)
    work(agent, 0)
    assert (agent.last.outcome, agent.last.proof, agent.last.weakened) == ("done", "proven", [])


def test_case_67_a_changed_expectation_is_done_and_named():
    agent = task()
    work(agent, 0, audit={"changed_expectations": ["test_total"]})
    assert (agent.last.outcome, agent.last.changed_expectations) == ("done", ["test_total"])
    assert "test_total" in agent.notices[-1].text


@pytest.mark.parametrize("text", ["Should I keep the skip?", "I cannot do this task."])
def test_a_weakened_check_is_not_continued_over_a_question_or_giving_up(text):
    agent = task()
    assert work(agent, 0, text, audit=SKIPPED) is None
    assert agent.last.reason == "tests_weakened"
    assert agent.last.question == (text if "?" in text else None)


def test_an_agent_that_stops_to_say_why_is_heard():
    agent = task()
    work(agent, 0, audit=SKIPPED)
    agent.pop("blocked", "The test expects the old format.")
    agent.stop("I have stopped.")
    assert agent.last.reason == "tests_weakened"
    assert "expects the old format" in agent.last.question


def test_words_do_not_accept_a_weakened_check_but_the_flag_does():
    agent = task()
    work(agent, 0, audit=SKIPPED)
    agent.stop()
    assert "/stack --allow-test-changes" in agent.notices[-1].text
    assert agent.user("That is fine").stop("Good.") is None
    assert agent.last.reason == "tests_weakened"
    agent.command("--allow-test-changes")
    agent.stop("It is finished.")
    assert (agent.last.outcome, agent.orders[-1].audit) == ("done", False)


def test_a_new_task_with_the_same_check_does_not_start_from_the_weakened_one():
    agent = task()
    work(agent, 0, audit=SKIPPED)
    agent.stop()
    key = agent.orders[-1].task
    agent.command(f"Fix the code, not the tests —check '{CHECK}'")
    assert "is now skipped" in agent.stop("It is done.")
    assert agent.orders[-1].task == key


def test_the_agent_is_not_told_to_undo_what_may_be_the_users_edit():
    agent = task()
    work(agent, 1, "Is test_0 right?")
    agent.files = "edited by the user"
    agent.user("No, I have changed it")
    assert work(agent, 0, audit=SKIPPED) is None
    assert agent.last.reason == "tests_weakened"


def test_a_rerun_that_cannot_be_made_is_not_done():
    agent = task()
    work(agent, 0, audit={"problem": "The project is too large to copy."})
    assert agent.verdict() == ("ask", "tests_unchecked", "needs_you")
    assert "too large" in agent.last.summary


@pytest.mark.parametrize(
    ("changed", "reason"), [("a.py", "done"), ("test_a.py", "tests_unchecked")]
)
def test_without_a_checkpoint_only_changed_tests_hold_the_run_back(changed, reason):
    agent = task(saved={"round": None, "notice": "No checkpoint was saved. The disk is full."})
    agent.fix()
    agent.found[CHECK] = results(0)
    agent.stop("All done.", changed=[changed])
    assert agent.last.reason == reason
    assert sum("disk is full" in line for line in agent.last.evidence) == 1


@pytest.mark.parametrize(("changed", "reason"), [("a.py", "done"), ("tox.ini", "tests_unchecked")])
def test_a_disk_that_fills_in_mid_task_loses_a_checkpoint_and_not_the_run(changed, reason):
    agent = task()
    agent.fix()
    agent.saved, agent.found[CHECK] = {"round": None}, {"audit": {"problem": "The disk is full."}}
    agent.stop("All done.", changed=[changed])
    assert agent.last.reason == reason


def test_a_protected_file_is_treated_alike_even_with_no_check_and_tests_allowed_to_change():
    agent = task("--protect schema.sql --allow-test-changes Add a column")
    agent.start()
    assert agent.reply.checkpoints.protect == ["schema.sql"]
    agent.edit()
    agent.saved = {"protected": ["schema.sql"], "diff": "+x"}
    assert "schema.sql is protected" in agent.stop("All done.")
    agent.stop("All done.")
    assert agent.last.reason == "tests_weakened"
    agent.command("clear")
    agent.saved = {}
    agent.user("Go on").stop("All done.")
    assert agent.last.outcome == "done"


def test_protected_files_that_were_not_looked_at_are_not_taken_for_unchanged():
    agent = task(policy={"checks.protect": ["schema.sql"]})
    agent.fix()
    agent.stop("All done.", saved=None)
    assert agent.last.reason == "tests_unchecked"


def test_an_edit_of_the_policy_lifts_no_protection():
    agent = task(policy={"checks.protect": ["schema.sql"]})
    agent.rules.policy = agent.rules.policy.changed({"checks.protect": []})
    agent.rules._layered.clear()
    agent.user("Use tabs")
    assert agent.reply.checkpoints.protect == ["schema.sql"]


def test_the_outcome_says_what_changed_since_the_start():
    agent = task()
    agent.saved = {"changed": ["tests/test_a.py"], "summary": "1 file changed, +1 -0"}
    work(agent, 0, audit=SKIPPED)
    agent.saved = {"changed": ["a.py"], "summary": "1 file changed, +2 -1"}
    work(agent, 0)
    found = agent.last
    assert (found.changed_files, found.changed_tests) == (["a.py"], [])
    assert found.changes == "1 file changed, +2 -1"


def test_a_turn_that_a_limit_ended_learns_its_changes_at_the_stop():
    agent = task(policy={"limits.cost": 1})
    agent.edit()
    agent.send("model.finished", cost=2)
    agent.saved = {"changed": ["a.py"], "summary": "1 file changed, +2 -1"}
    agent.end(finish="aborted")
    assert (agent.state.ending.reason, agent.state.ending.changed_files) == ("limit", ["a.py"])


def test_the_outcome_says_when_the_exit_status_stands_alone():
    agent = task()
    agent.found = {}
    agent.fix()
    agent.stop("All done.")
    assert "exit status stands alone" in agent.notices[-1].text


def test_nothing_is_saved_below_auto_or_for_chat():
    assert Agent(level="suggest", can=["checkpoints"]).user().reply.checkpoints is None
    assert Agent(can=["checkpoints"]).user().reply.baseline == "before_write"


@pytest.mark.parametrize(
    ("words", "protect", "allowed"),
    [
        ("Fix it --check pytest -q --protect tests/ --allow-test-changes", ["tests/"], True),
        ("Fix it --protect='a b/*' --protect c --check 'pytest -q'", ["a b/*", "c"], False),
        ("--allow-test-changes Fix it --check pytest -q", [], True),
    ],
)
def test_the_flags_of_a_stack_command(words, protect, allowed):
    agent = Agent()
    assert agent.command(words).order.text == "Fix it"
    given = agent.state.task
    assert (given.given, given.protect, given.audits) == (["pytest -q"], protect, not allowed)


@pytest.mark.parametrize(
    "words",
    [
        "Add a --protect flag to the tool",
        "Document --allow-test-changes",
        "Fix it --protect",
        'Fix it --check "true" && pytest',
        "Fix it --protect --check true",
        "Fix it --protect '!tests'",
        "--allow-test-changes",
    ],
)
def test_a_flag_that_is_only_mentioned_or_incomplete_changes_nothing(words):
    agent = Agent()
    assert agent.command(words).order is None
    assert not (agent.state.task.protect or agent.state.task.allow_test_changes)
