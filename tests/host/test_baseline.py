"""The checks run once before the agent's first change. tests/v2 runs the class on OpenCode 2."""

import json

from stackd.host.scripted import bash, call, subagent, together
from tests.support.host import alive, wait_for
from tests.support.work import CLAIM, pid_in, standing_check, write

HANGS_ONCE = "test -f .git/pid || { echo $$ > .git/pid; exec sleep 600; }; test -f made"


class TestBaseline:
    def test_red_at_the_start_is_proven_even_if_the_agent_ends_on_a_question(self, session):
        question = "Want me to open a pull request?"
        script = session.script([write("made"), f"The file is there. {question}"])
        session.goal(f"{session.id} --check 'test -f made'")
        session.outcome()

        last = json.loads(session.stackd("why", "--all", "--json"))[-1]
        assert (last["outcome"], last["proof"]) == ("done", "proven")
        [check] = last["checks"]
        assert (check["start"]["status"], check["end"]["status"]) == ("failed", "passed")
        assert question in last["question"]
        assert len(script.requests) == 2

    def test_a_check_that_cannot_run_costs_no_step_and_can_be_mended(self, session):
        script = session.script([write("made"), CLAIM])
        session.goal(f"{session.id} --check 'no-such-program -q'")
        assert session.ending()["reason"] == "check_cannot_run"
        assert script.requests == []

        session.goal("Once more --check 'test -f made'")
        assert session.outcome(2)["proof"] == "proven"

    def test_esc_ends_it_before_any_step_and_the_next_message_starts_it_again(self, session):
        script = session.script([write("made"), CLAIM])
        session.goal(f"{session.id} --check '{HANGS_ONCE}'")
        pid = pid_in(session.project / ".git/pid")
        session.abort()
        assert session.ending()["reason"] == "aborted"
        wait_for(lambda: not alive(pid))
        assert script.requests == []

        session.send("go on")
        assert session.outcome(2)["proof"] == "proven"

    def test_a_message_cancels_it_and_it_still_comes_before_the_first_change(self, session):
        session.script([write("made"), CLAIM])
        session.goal(f"{session.id} --check '{HANGS_ONCE}'")
        pid = pid_in(session.project / ".git/pid")
        session.send("Use tabs")

        assert session.outcome()["proof"] == "proven"
        assert not alive(pid)

    def test_a_standing_check_waits_for_a_write_and_runs_once_for_parallel_calls(self, session):
        runs = session.project / ".git/runs"
        standing_check(session, "sleep 0.3; echo [$(ls | grep -x '[ab]')] >> .git/runs; test -f a")

        def write_both(_request):
            both = together(write("a"), subagent(f"Write {runs}"))
            return "It ran too early." if runs.exists() else both

        session.server.host.model.script([bash("touch b"), "Written."], when=f"Write {runs}")
        looking = together(bash("git status"), call("read", filePath="README.md"))
        session.script([looking, write_both, CLAIM])
        session.send(session.id)

        assert session.outcome()["proof"] == "proven"
        assert runs.read_text().splitlines() == ["[]", "[a b]"]

    def test_esc_also_stops_the_write_that_waits_for_it(self, session):
        standing_check(session, HANGS_ONCE)
        session.script([together(write("made"), bash("touch too")), "It is 4."])
        session.send(session.id)
        pid = pid_in(session.project / ".git/pid")
        session.abort()
        assert session.ending()["reason"] == "aborted"
        wait_for(lambda: not alive(pid))

        session.prompt("What is 2 + 2?")
        assert not {"made", "too"} & {file.name for file in session.project.iterdir()}

    def test_a_variable_that_a_plugin_gives_the_agents_shell_does_not_reach_a_check(self, session):
        session.script([bash("echo [$ADDED] > agent"), CLAIM])
        session.goal(f"{session.id} --check 'echo [$ADDED] >> .git/check; test -f agent'")

        assert session.outcome()["proof"] == "proven"
        assert (session.project / "agent").read_text() == "[1]\n"
        assert (session.project / ".git/check").read_text().split() == ["[]", "[]"]
