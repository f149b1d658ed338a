"""`/stack`, `stack_wait` and permissions, on OpenCode 1."""

import pytest

from stackd.host.scripted import bash, call
from tests.support.host import Host, alive, wait_for
from tests.support.work import actions, write

SLOW = "echo $$ > pid.new; mv pid.new pid; exec sleep 600"


@pytest.fixture(scope="module")
def server():
    with Host(level=None) as host:
        yield host.serve()


@pytest.fixture
def session(server, request):
    return server.session(server.host.new_project(request.node.name))


def shown(session):
    return session.messages()[-1]["parts"][0]["text"]


def running_pid(session):
    wait_for((session.project / "pid").exists)
    return int((session.project / "pid").read_text())


def test_subcommands_ask_no_model_and_stay_out_of_requests(session):
    script = session.server.host.model.script(["Hello.", "Hello again."])
    session.command("stack", "manual")
    session.prompt("Say hello")
    session.command("stack", "pause")
    assert "Paused" in shown(session)
    session.command("stack")
    assert "manual, paused" in shown(session)
    assert len(script.requests) == 1
    session.prompt("Once more")
    assert script.requests[1].said == ["Say hello", "Once more"]


def test_a_goal_is_held_to_its_check(session):
    script = session.server.host.model.script(["All done.", write("made"), "Now it is done."])
    session.command("stack", "pause the job --check 'test -f made'")
    assert session.outcome()["outcome"] == "done"
    assert actions(session.decisions()) == ["continue", "done"]
    assert script.requests[0].last.startswith("pause the job")
    assert "--check" not in script.requests[0].last


def test_looking_leaves_a_check_running_and_esc_kills_it(session):
    script = session.server.host.model.script([write("made"), "All done."])
    session.command("stack", f"Do it --check 'test -f made || exit 1; {SLOW}'")
    pid = running_pid(session)
    session.command("stack", "status")
    assert alive(pid)
    session.abort()
    assert session.outcome()["outcome"] == "stopped"
    wait_for(lambda: not alive(pid))
    assert len(script.requests) == 2


def test_waiting_for_a_command_costs_no_request(session):
    poll = "touch polled; until test -f green; do sleep 0.1; done; echo CI is green"
    (session.project / "ci").write_text(poll)
    script = session.server.host.model.script([call("stack_wait", command="sh ci"), "It is green."])
    session.send("Wait for CI")
    wait_for((session.project / "polled").exists)
    assert len(script.requests) == 1
    (session.project / "green").touch()
    session.outcome()
    assert "CI is green" in script.requests[1].results[-1]


def test_a_message_cancels_a_wait(session):
    (session.project / "ci").write_text(SLOW)
    script = session.server.host.model.script([call("stack_wait", command="sh ci"), "All right."])
    session.send("Wait for CI")
    pid = running_pid(session)
    session.prompt("What time is it?")
    assert not alive(pid)
    assert "Cancelled" in script.requests[1].results[-1]


def test_esc_cancels_a_wait(session):
    (session.project / "ci").write_text(SLOW)
    session.server.host.model.script([call("stack_wait", command="sh ci")])
    session.send("Wait for CI")
    pid = running_pid(session)
    session.abort()
    wait_for(lambda: not alive(pid))
    assert session.outcome()["outcome"] == "stopped"


def test_under_plain_run_words_are_unquoted_and_answers_go_to_stderr(make_host):
    host = make_host(level=None)
    script = host.model.script(["All done.", write("made"), "Now it is done."])
    host.run("--command", "stack", 'Make the "made" file --check "test -f made"')
    assert script.requests[0].last.startswith('Make the "made" file')
    result = host.run("--continue", "--command", "stack", "status")
    assert (result.stdout, len(script.requests)) == ("", 3)
    assert "Level: auto" in result.stderr


def test_each_command_of_an_agents_check_needs_the_shells_permission(make_host):
    permission = {"bash": {"*": "deny", "echo *": "allow", "cat *": "allow"}}
    host = make_host(config={"permission": permission | {"external_directory": "deny"}})
    refused = ["echo hi && touch made", "echo $(touch made)", f"cat {host.home}/notes"]
    pushes = [
        call("stack_frame_push", title=f"Frame {number}", successCriteria="Done", check=check)
        for number, check in enumerate([*refused, f"echo hi && cat {host.project}/README.md"])
    ]
    pop = call("stack_frame_pop", status="completed", results="Done")
    wait = call("stack_wait", command="echo hi; touch made")
    script = host.model.script([*pushes, pop, wait, bash("echo end"), "Finished."])
    host.run("Work")
    results = script.requests[-1].results
    assert [r.startswith("Refused") for r in results[:6]] == [True] * 3 + [False, False, True]
    assert not (host.project / "made").exists()
