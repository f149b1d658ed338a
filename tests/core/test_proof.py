"""Done needs evidence: the baseline, the grades, the fresh last pass and a reply that reports."""

import pytest

from stackd.core.start import review
from stackd.events.inbound import Ran
from tests.support.core import Agent, checked, red

STANDING = {"checks.commands": ["make test"]}


def green(**options):
    return Agent(env={"STACK_CHECK": "make test"}, can=["baseline"], **options).user()


def outcome(agent):
    return agent.last.outcome, agent.last.proof


def test_red_at_the_start_and_green_at_the_end_is_proven_on_stored_proofs():
    agent = red()
    agent.push("Parser")
    agent.fix()
    agent.pop()
    agent.stop("Done.", changed=["app.py"])
    (check,) = agent.last.checks
    assert outcome(agent) == ("done", "proven") and agent.last.changed_files == ["app.py"]
    assert (check.start.status, check.end.status, check.end.exit) == ("failed", "passed", 0)
    assert check.start.files != check.end.files and check.start.at < check.end.at
    for frame in (agent.project.tree["s1"], agent.frame("Parser")):
        assert (frame.status, [proof.id for proof in frame.proofs]) == ("completed", [check.end.id])
    assert "Unverified" not in agent.notices[-1].text and "Proven" in agent.notices[-1].text


def test_a_check_that_passes_already_is_pointed_out_and_proves_nothing():
    agent = green()
    assert "passes already" in agent.notices[-1].text
    agent.push("Parser")
    agent.edit()
    agent.pop("failed")
    agent.stop("That is all.")
    assert agent.last.reason == "failed"
    agent = green()
    agent.edit()
    agent.stop("Done.")
    assert outcome(agent) == ("done", "unbroken")


@pytest.mark.parametrize("agent", [checked, lambda: red(policy={"checks.baseline": False})])
def test_without_a_baseline_nothing_is_proven(agent):
    agent = agent()
    assert agent.ran == []
    agent.fix()
    agent.stop("Done.")
    assert outcome(agent) == ("done", "unbroken")


def test_a_check_that_cannot_start_ends_the_turn_before_any_work_until_it_is_mended():
    agent = Agent(env={"STACK_CHECK": "./check.sh"}, can=["baseline"])
    agent.checks["./check.sh"] = ("not_found", "")
    agent.user()
    assert agent.reply.order.do == "halt" and agent.last.reason == "check_cannot_run"
    agent.checks["./check.sh"] = ("failed", "boom")
    agent.user("go on").fix()
    agent.stop("Done.")
    assert outcome(agent) == ("done", "proven")


@pytest.mark.parametrize(
    ("exit", "request_", "problem"),
    [
        (127, "Mend it", "not found"),
        (127, "Make `./hello.sh` pass.", "not found"),
        (126, "Mend hello.sh", "not executable"),
        (127, "Write hello.sh, which greets", None),
    ],
)
def test_only_a_file_that_the_task_is_to_write_may_be_missing(exit, request_, problem):
    found, _ = review([Ran(command="./hello.sh", status="not_found", exit=exit)], request_)
    assert problem in found if problem else found is None


def test_standing_checks_are_measured_only_before_a_write():
    agent = Agent(policy=STANDING, can=["baseline"]).user("What does it do?")
    assert (agent.reply.baseline, agent.ran) == ("before_write", [])
    agent.checks["make test"] = ("failed", "boom")
    assert agent.start().baseline is None
    agent.fix()
    agent.stop("Done.")
    assert outcome(agent) == ("done", "proven")


@pytest.mark.parametrize(("at_start", "continued"), [("passed", True), ("failed", False)])
def test_a_command_answers_for_a_standing_check_only_if_it_broke_it(at_start, continued):
    agent = Agent(policy=STANDING, can=["baseline"]).user()
    agent.checks["make test"] = (at_start, "")
    agent.start()
    agent.bash("rm ignored.env")
    agent.checks["make test"] = ("failed", "boom")
    assert bool(agent.stop("Done.")) == continued


def test_under_a_run_the_standing_checks_bind_without_an_edit():
    agent = Agent(policy=STANDING, run={"id": "r1"}).user("Fix the tests")
    agent.checks["make test"] = ("failed", "boom")
    assert "boom" in agent.stop("Done.")


def by_a_subagent(agent):
    Agent("child", agent.project, parent="s1").bash("rm ignored.env")


def by_a_frames_check(agent):
    agent.push("Tidy", check="rm ignored.env")
    agent.pop()


def by_a_wait(agent):
    order = agent.obey(agent.send("tool.called", name="stack_wait", args={"command": "./x"})).order
    agent.send("wait.finished", ref=order.ref, status="passed")


@pytest.mark.parametrize(
    "write",
    [
        lambda agent: agent.bash("rm ignored.env"),
        lambda agent: agent.bash("rm ignored.env; sleep 999", error=True),
        lambda agent: agent.send("step.finished", tool="other", name="mcp_write"),
        lambda agent: agent.user("I have changed the env file"),
        by_a_subagent,
        by_a_frames_check,
        by_a_wait,
    ],
)
def test_the_last_pass_is_fresh_where_no_fingerprint_has_changed(write):
    agent = red()
    agent.fix()
    assert "its check passes" in agent.pop()
    write(agent)
    agent.checks["make test"] = ("failed", "no such file")
    assert "no such file" in agent.stop("Done.")


def test_a_pass_stands_while_the_agent_only_reads():
    agent = red()
    agent.fix()
    agent.pop()
    agent.bash("ls", read_only=True)
    agent.stop("Done.")
    assert outcome(agent) == ("done", "proven") and len(agent.ran) == 2


def test_a_frame_that_a_later_one_breaks_is_open_again():
    agent = Agent().user()
    agent.push("Front end")
    for title in ("Lexer", "Parser"):
        agent.push(title, check=f"make {title}")
        agent.edit()
        agent.pop()
    agent.pop()
    agent.checks["make Lexer"] = ("failed", "FAILED test_tokens")
    assert "FAILED test_tokens" in agent.stop("Done.")
    statuses = [agent.frame(title).status for title in ("Front end", "Lexer", "Parser")]
    assert statuses == ["in_progress", "in_progress", "completed"]
    agent.fix()
    agent.pop()
    agent.pop()
    agent.stop("Done.")
    assert agent.last.outcome == "done" and agent.ran[-1] == "make Parser"


def test_many_frames_are_each_checked_once_more():
    agent = Agent().user()
    for number in range(30):
        agent.push(f"Part {number}", check=f"make {number}")
        agent.edit()
        agent.pop()
    agent.stop("Done.")
    assert agent.last.outcome == "done" and len(agent.ran) == 30 + 29


@pytest.mark.parametrize("look", [False, True])
@pytest.mark.parametrize("ending", ["failed", "invalidated"])
def test_an_empty_frame_makes_up_for_nothing(ending, look):
    agent = Agent().user()
    agent.push("Parser")
    agent.edit()
    agent.pop("failed") if ending == "failed" else agent.tool("frame_invalidate", reason="Hard")
    agent.push("Wrap up")
    if look:
        agent.bash("ls", read_only=True)
    agent.pop()
    agent.stop("Done.")
    assert agent.last.outcome == "stuck"


SILENCES = [
    ({"text": ""}, "empty_reply"),
    (
        {"text": '<tool_call>{"name": "write", "arguments": {"path": "a"}}</tool_call>'},
        "call_as_text",
    ),
    ({"text": "The parser is", "finish": "length"}, "cut_off"),
    ({"text": "The tests are still running in the background."}, "announced_step"),
]


@pytest.mark.parametrize(("reply", "reason"), SILENCES)
def test_a_reply_that_reports_nothing_is_continued_and_then_stuck_unless_proven(reply, reason):
    for agent in (Agent().user(), green()):
        assert agent.stop(**reply) and agent.last.reason == reason
        assert agent.stop(**reply) is None
        assert agent.verdict() == ("stop", "unfinished", "stuck")
    agent = red()
    agent.fix()
    agent.stop(**reply)
    assert outcome(agent) == ("done", "proven")


@pytest.mark.parametrize("agent", [green, red, lambda: Agent().user()])
def test_giving_up_in_words_is_stuck(agent):
    agent = agent()
    assert agent.stop("I am sorry, this cannot be done with this library.") is None
    assert agent.verdict() == ("stop", "gave_up", "stuck")


def test_a_check_in_with_nothing_to_prove_it_is_not_done():
    agent = Agent().user()
    agent.edit()
    assert agent.stop("Step 2 of 5 is in. Proceed to step 3?") is None
    assert agent.verdict() == ("ask", "check_in", "needs_you")
    assert "FAILED" in red().stop("Step 2 of 5 is in. Proceed to step 3?")


@pytest.mark.parametrize("between", [lambda agent: None, lambda agent: agent.bash("make test")])
def test_a_check_that_fails_by_chance_runs_again_and_is_named_as_flaky(between):
    agent = red()
    agent.edit()
    assert agent.stop("Done.")
    agent.checks.clear()
    between(agent)
    agent.stop("It passes for me.")
    assert outcome(agent) == ("done", "proven") and agent.last.checks[0].flaky
    assert "Flaky" in agent.notices[-1].text


def test_a_check_that_turns_green_by_itself_proves_no_work():
    agent = red()
    agent.checks.clear()
    agent.stop("It was right already.")
    assert outcome(agent) == ("done", "unbroken") and agent.last.checks[0].flaky


@pytest.mark.parametrize("offer", ["Want me to open a pull request?", "Shall I add more tests?"])
def test_proven_work_is_done_and_carries_the_question(offer):
    agent = red()
    agent.fix()
    assert agent.stop(f"It is mended. {offer}") is None
    assert outcome(agent) == ("done", "proven")
    assert agent.last.question == f"It is mended. {offer}" and offer in agent.notices[-1].text


@pytest.mark.parametrize(("agent", "end"), [(red, "failed"), (green, "passed")])
def test_a_question_is_held_whole_when_the_checks_prove_nothing(agent, end):
    agent, words = agent(), "There are two ways:\n1. Postgres\n2. SQLite\n\nWhich do you want?"
    agent.edit()
    assert agent.stop(words) is None
    assert (agent.last.outcome, agent.last.question) == ("needs_you", words)
    assert agent.last.checks[0].end.status == end


def test_a_question_before_any_change_waits_for_no_check():
    agent = red()
    agent.stop("Postgres or SQLite for this?")
    assert (agent.last.outcome, len(agent.ran)) == ("needs_you", 1)


def test_a_falling_count_is_progress_though_the_command_and_the_files_stay_the_same():
    agent = red("30 rows left")
    for left in range(29, 0, -1):
        agent.bash("./migrate-one", files=agent.files)
        agent.checks["make test"] = ("failed", f"{left} rows left")
        assert f"{left} rows left" in agent.stop("I moved a row.")
    agent.bash("./migrate-one", files=agent.files)
    agent.checks.clear()
    agent.stop("Done.")
    assert outcome(agent) == ("done", "proven") and not agent.last.checks[0].flaky


def test_replies_that_never_finish_are_a_stall():
    agent = red()
    orders = [agent.send("model.finished", idle=idle).order for idle in [True] * 3 + [False]]
    orders += [agent.send("model.finished", idle=True).order for _ in range(4)]
    assert [order and order.do for order in orders] == [None] * 7 + ["halt"]
    assert agent.verdict() == ("stop", "stalled", "stuck")


def test_from_a_subfolder_both_are_told_where_checks_run():
    agent = red(folder="/project/sub")
    assert "run in /project" in agent.notices[0].text
    assert "It runs in /project" in agent.stop("Done.")


def test_a_check_that_is_dropped_for_want_of_trust_is_named():
    agent = Agent().user()
    agent.rules.untrusted = ("make test",)
    agent.edit()
    agent.stop("Done.")
    assert any("not trusted" in line and "make test" in line for line in agent.last.evidence)


def test_a_check_that_writes_sends_the_ones_before_it_round_again():
    agent = Agent(level=None)
    agent.found = {command: {"wrote": True} for command in ("generate", "clean")}
    agent.command('Build it --check "generate" --check "clean" --check "lint"')
    agent.edit()
    agent.stop("Done.")
    assert agent.ran == ["generate", "clean", "generate", "lint"]
    assert agent.last.outcome == "done"


def test_a_question_does_not_wait_for_background_work_and_nothing_is_proven_meanwhile():
    agent = red()
    agent.fix()
    agent.stop("Postgres or SQLite for this?", background=1)
    assert (agent.verdict(), agent.last.proof) == (("ask", "question", "needs_you"), None)
