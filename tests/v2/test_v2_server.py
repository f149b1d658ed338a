"""What a person does to a live OpenCode 2, through the API that its TUI uses."""

import json
import os
import signal

from stackd.host.scripted import bash, call, error, together
from tests.support.host import alive, wait_for
from tests.support.work import pid_in

QUESTION = {
    "question": "Which?",
    "header": "Choice",
    "options": [{"label": name, "description": name} for name in ("One", "Two")],
}
SUMMARY = "## Objective\n- Go on with the work."


def push(title="Work", **more):
    return call("stack_frame_push", title=title, successCriteria=f"{title} is done", **more)


def pop():
    return call("stack_frame_pop", status="completed", results="Finished.")


def test_slash_stack_sets_a_goal_and_shows_it_without_the_model(session):
    script = session.script(["Nothing to do.", bash("touch made"), "Made."])
    session.command("stack", f'Make it {session.id} --check "test -f made"')
    assert session.outcome()["outcome"] == "done"
    assert script.requests[0].said[0].startswith(f"Make it {session.id}")
    assert "--check" not in script.requests[0].said[0]

    assert "Paused" in session.answer_to("pause")
    assert "auto, paused" in session.answer_to("")
    assert len(script.requests) == 3


def test_a_wait_passes_or_is_cancelled_by_a_message_or_escape(session):
    def wait(name):
        return call("stack_wait", command=f"echo $$ > {name}; sleep 600")

    passing = call("stack_wait", command="test -f tried || touch tried no/such", seconds=10)
    script = session.script([push(), passing, wait("first"), wait("second")])
    session.send(session.id)
    first = pid_in(session.project / "first")
    assert "passes" in script.requests[2].last
    session.send("Use the other one")
    second = pid_in(session.project / "second")
    assert "Cancelled" in script.requests[3].last
    assert "Use the other one" in script.requests[3].last
    session.abort()

    assert session.outcome()["reason"] == "aborted"
    wait_for(lambda: not alive(first) and not alive(second), "the commands to be killed")
    assert len(script.requests) == 4


def test_an_agents_command_obeys_deny_and_ask(session):
    script = session.script(
        [
            together(
                push("Denied", check="echo hi && rm README.md"),
                call("stack_wait", command="rm README.md"),
                call("stack_wait", command="touch ../outside"),
            ),
            push("Allowed", check="touch asked-once"),
            pop(),
            push("Declined", check="touch asked-twice"),
        ],
    )
    session.send(session.id)
    for decision, command in (("once", "touch asked-once"), ("reject", "touch asked-twice")):
        [asked] = wait_for(lambda: session.pending("permission"), "a permission request")
        assert (asked["action"], asked["resources"]) == ("shell", [command])
        wait_for(lambda text=command: session.shown() == ("needs_you", f"Allow shell: {text}"))
        assert not (session.project / command.split()[1]).exists()
        session.request("POST", f"/permission/{asked['id']}/reply", {"decision": decision})

    assert session.outcome()["reason"] == "refused"
    denied = [text.rpartition("Permission denied: ")[2] for text in script.requests[1].results]
    assert denied == ["shell", "shell", "external_directory"]
    assert not (session.project.parent / "outside").exists()
    files = {file.name for file in session.project.iterdir()}
    assert files - {".git", ".opencode"} == {"README.md", "asked-once"}
    assert len(script.requests) == 4


def test_a_dismissed_question_and_a_provider_error_end_supervision(session):
    script = session.script([push(), call("question", questions=[QUESTION]), error(401)])
    session.send(session.id)
    [form] = wait_for(lambda: session.pending("form"), "the question")
    wait_for(lambda: session.shown()[0] == "needs_you")
    assert QUESTION["question"] in session.shown()[1]
    assert all(f"- {option['label']}" in session.shown()[1] for option in QUESTION["options"])
    session.request("DELETE", f"/form/{form['id']}")
    assert session.outcome()["reason"] == "dismissed"

    session.prompt("Go on")
    assert session.outcome(2)["reason"] == "provider_error"
    assert len(script.requests) == 3


def test_the_plan_agent_is_never_continued(server):
    session = server.session(agent="plan")
    script = session.script([push(), "Here is the outline."])
    session.prompt(session.id)
    assert session.outcome()["reason"] == "read_only"
    assert len(script.requests) == 2


def test_background_work_is_waited_for(session):
    job = bash("until test -f go; do sleep 0.1; done; echo job over", background=True)
    script = session.script([push(), job, "It is running.", pop(), "Finished."])
    session.send(session.id)
    wait_for(lambda: session.reasons() == ["background"], "the wait")
    (session.project / "go").touch()

    assert session.outcome()["outcome"] == "done"
    assert session.reasons() == ["background", "done"]
    assert "job over" in script.requests[3].last
    assert "[stackd]" not in script.requests[3].last


def test_the_hosts_own_goal_is_left_to_drive(session):
    verdict = json.dumps({"verdict": "done", "reason": "It is met."})
    script = session.script([push(), "That is part of it.", verdict])
    session.command("goal", session.id)
    assert session.outcome()["reason"] == "rival_loop"
    assert len(script.requests) == 3


def test_undo_drops_a_turns_frames_and_redo_brings_them_back(session):
    session.script([push("Mistake"), "Postgres or SQLite for this?"])
    message = session.prompt(session.id)

    def status():
        tree = session.server.host.json("tree", cwd=session.project)
        return next(frame["status"] for frame in tree if frame["title"] == "Mistake")

    session.request("POST", "/revert/stage", {"messageID": message})
    wait_for(lambda: status() == "invalidated", "the undo")
    session.request("DELETE", "/revert")
    wait_for(lambda: status() == "in_progress", "the redo")


def test_frames_outlive_a_compaction(session):
    question = "Postgres or SQLite for this?"
    summary = f"{SUMMARY} {session.id}"
    script = session.script([push("Migrate"), question, summary, pop(), "Finished."])
    session.prompt(session.id)
    session.compact()
    session.prompt("SQLite")

    before, summarising, after = script.requests[1:4]
    assert "Migrate is done" in summarising.last
    assert summarising.system == before.system
    assert SUMMARY in after.text
    assert "<stack-context" in after.last
    assert "Migrate is done" in after.last
    assert session.outcome(2)["outcome"] == "done"


def test_a_rate_limit_is_waited_out(session):
    limited = error(429, retry_after=0.01)
    steps = iter([pop(), "Finished."])

    def answer(request):
        if not request.results:
            return push()
        return next(steps) if "rate limit" in request.text else limited

    session.script(answer)
    session.send(session.id)
    assert session.outcome()["outcome"] == "done"
    assert session.reasons() == ["rate_limit", "rate_limit_over", "done"]


def test_failures_and_a_full_window_reach_the_heuristics(session):
    failing = [bash(f"echo try {n}; exit 2") for n in range(3)]
    full = bash("true").but(input_tokens=2000, cached_tokens=170_000)
    script = session.script(
        [*failing, full, f"{SUMMARY} {session.id}", "Postgres or SQLite for this?"]
    )
    session.prompt(session.id)

    assert session.reasons()[0] == "failure_boundary"
    assert "context_overflow" in session.reasons()
    role, note = script.requests[3].entries[-1]
    assert (role, note[:8]) == ("user", "[stackd]")
    assert not any("stackd" in result for result in script.requests[3].results)


def test_a_killed_daemon_is_started_again(session):
    def kill(_request):
        os.kill(session.server.host.daemon_pid(), signal.SIGKILL)
        return bash("touch one")

    def once_it_is_back(_request):
        wait_for(session.server.host.daemon_pid, "a new daemon")
        return "The first part is in."

    script = session.script([push(), kill, once_it_is_back, pop(), "Finished."])
    session.send(session.id)
    assert session.outcome()["outcome"] == "done"
    assert script.requests[3].last.startswith("[stackd]")
