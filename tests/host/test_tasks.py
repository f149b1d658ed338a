"""A task keeps its checks, and done needs evidence. tests/v2 runs the class on OpenCode 2."""

import threading

import pytest

from stackd.host.scripted import bash, call, say
from tests.support.host import wait_for
from tests.support.work import ASKS, CLAIM, actions, do_frame, plan, write

CHECK = "test -f made"


def start(session, steps, check=CHECK):
    script = session.script(steps)
    session.goal(f"{session.id} --check '{check}'")
    return script


def interject(session, text, steps):
    """Start a task, and write `text` while the model is at its first reply."""
    written = threading.Event()
    script = start(session, [write("other").but(until=written), *steps])
    wait_for(lambda: script.requests)
    session.send(text)
    wait_for(lambda: text in session.stackd("export"), "the daemon to hear the message")
    written.set()
    return script


class TestTasks:
    def test_the_check_still_decides_after_a_remark_in_mid_turn(self, session):
        script = interject(session, "use tabs in that file", [CLAIM, write("made"), CLAIM])

        assert session.outcome()["proof"] == "proven"
        assert actions(session.decisions()) == ["continue", "done"]
        assert "use tabs" in script.requests[1].last

    def test_told_to_stop_in_mid_turn_it_is_neither_continued_nor_done(self, session):
        script = interject(session, "Stop. That is not what I asked for.", ["Understood."])

        assert session.ending()["reason"] == "said_stop"
        assert len(script.requests) == 2

    def test_after_esc_a_question_sets_the_task_aside_and_a_go_on_takes_it_up(self, session):
        steps = [say("Let me", hang=True), call("read", filePath="README.md"), "It parses dates."]
        script = start(session, [*steps, CLAIM, write("made"), CLAIM])
        wait_for(lambda: script.requests)
        session.abort()
        assert session.ending()["reason"] == "aborted"

        session.send("What does parse() do?")
        aside = session.ending(2)
        assert aside["reason"] == "set_aside"
        assert CHECK in aside["summary"] + "".join(aside["evidence"])

        session.send("continue with the parser")
        assert session.outcome(3)["proof"] == "proven"
        assert actions(session.decisions()) == ["stopped", "stopped", "continue", "done"]

    def test_a_pass_does_not_outlast_a_command_that_breaks_an_ignored_file(self, session):
        (session.project / ".gitignore").write_text("made\n")
        push = call("stack_frame_push", title="Make", successCriteria="Made", check=CHECK)
        pop = call("stack_frame_pop", status="completed", results="Made")
        mend = [bash("touch made"), pop, CLAIM]
        script = start(session, [push, bash("touch made"), pop, bash("mv made .git"), CLAIM, *mend])

        assert session.outcome()["outcome"] == "done"
        assert actions(session.decisions()) == ["continue", "done"]
        assert CHECK in script.requests[5].last

    def test_the_plan_and_the_mirror_outlive_git_clean(self, session):
        state = session.project / ".opencode/stack/state.json"

        def clean(_request):
            wait_for(lambda: state.exists() and "shed" in state.read_text(), "the mirror")
            return bash("git clean -fdx")

        def claim(_request):
            wait_for(lambda: state.exists() and "shed" in state.read_text(), "the mirror again")
            return CLAIM

        script = session.script([plan("shed"), clean, claim, *do_frame("shed"), CLAIM])
        session.send(session.id)

        assert session.outcome()["outcome"] == "done"
        assert "Removing .opencode" in script.requests[2].results[-1]
        assert actions(session.decisions()) == ["continue", "done"]

    @pytest.mark.parametrize(
        ("text", "reason"),
        [("", "empty_reply"), ('<tool_call>{"name": "bash"}</tool_call>', "call_as_text")],
    )
    def test_a_reply_that_reports_nothing_is_continued_and_then_stuck(self, session, text, reason):
        session.script(lambda _request: text)
        session.send(session.id)

        assert session.outcome()["outcome"] == "stuck"
        assert session.reasons()[0] == reason

    @pytest.mark.parametrize("text", ["", CLAIM])
    def test_replies_with_an_unknown_finish_reason_are_a_stall(self, session, text):
        script = session.script(lambda _request: say(text, finish="unheard_of"))
        session.send(session.id)

        assert session.ending()["reason"] == "stalled"
        assert actions(session.decisions()) == ["stuck"]
        assert len(script.requests) == 4

    def test_a_long_request_is_whole_again_after_a_compaction(self, session):
        request = " ".join(f"Rule {number} holds." for number in range(200))
        summary = f"## Objective\n- Go on with the work. {session.id}"
        script = session.script([ASKS, *[summary] * (session.server.host.version - 1), ASKS])
        session.goal(f"{session.id} {request} --check '{CHECK}'")
        session.ending()
        session.compact()
        session.prompt("SQLite")

        assert len(request) > 3000
        assert request in script.requests[-1].last

    def test_a_mistyped_word_and_prose_about_check_change_and_run_nothing(self, session):
        script = start(session, [ASKS, CLAIM, write("made"), CLAIM])
        session.ending()
        assert "Did you mean status?" in session.answer_to("stauts")
        assert "quote" in session.answer_to("Explain why --check touch oops is slow")
        assert len(script.requests) == 1

        session.send("SQLite")
        assert session.outcome(2)["proof"] == "proven"
        assert not (session.project / "oops").exists()

    def test_a_session_that_the_daemon_loses_is_opened_again_and_is_not_done(self, session):
        def forget(_request):
            session.stackd("forget", "--session", session.id, "--yes")
            return write("other")

        script = start(session, [forget, CLAIM])
        wait_for(lambda: len(script.requests) == 2)

        assert session.outcome()["reason"] == "record_lost"
        assert '"session.opened"' in session.stackd("export")
