"""With work open and the level `auto`, stackd still never talks over the person."""

import threading

from stackd.host.scripted import bash, say
from tests.support.host import wait_for
from tests.support.work import EARLY_STOP, QUESTION, actions, finish_todos, todos, write


def test_after_esc_nothing_happens_until_the_user_writes_again(case):
    hang = say("Never sent.", until=threading.Event())
    session, script = case.start([todos("pending"), hang, EARLY_STOP, *finish_todos()])
    wait_for(lambda: len(script.requests) == 2)
    session.abort()
    assert session.outcome()["outcome"] == "stopped"

    session.send("go on")
    session.outcome(2)
    assert session.said()[1] == "go on"
    assert actions(session.decisions()) == ["stopped", "continue", "done"]


def test_esc_during_a_command_is_not_undone_by_its_late_result(case):
    started = case.project / "started"
    session, _ = case.start([todos("pending"), bash("touch started; sleep 100"), "It is 4."])
    wait_for(started.exists)
    session.abort()
    assert session.outcome()["outcome"] == "stopped"

    session.prompt("What is 2 + 2?")
    session.outcome(2)
    assert session.said()[1:] == ["What is 2 + 2?"]
    assert "continue" not in actions(session.decisions())


def test_a_pause_that_arrives_while_a_check_runs_holds(case):
    started, go = case.outside / "started", case.outside / "go"
    slow = f"touch {started}; until [ -e {go} ]; do sleep 0.1; done; exit 1"
    case.check(f"test -e made.txt || exit 1; {slow}")
    session, script = case.start([write("made.txt"), "It is finished."])
    wait_for(started.exists)
    case.stackd("pause")
    go.touch()

    assert session.outcome()["outcome"] == "stopped"
    assert actions(session.decisions()) == ["stopped"]
    assert len(session.said()) == 1
    assert len(script.requests) == 2


def test_a_pause_by_command_or_by_words_lasts_through_restarts(host):
    server = host.serve()
    by_command, by_words = server.session(), server.session()
    asked = threading.Event()
    for task, session in (("Build a shed", by_command), ("Build a barn", by_words)):
        steps = [todos("pending"), say("Which wood do you want, oak or pine?", until=asked)]
        steps += ["Good night."] if session is by_words else []
        host.model.script([*steps, write(f"{session.id}.txt"), EARLY_STOP, *finish_todos()], task)
        session.send(task)
    wait_for(lambda: len(host.model.requests) == 4)
    host.stackd("pause", "--session", by_command.id)
    asked.set()
    by_command.outcome()
    by_words.outcome()
    by_words.send("that's enough for today")
    assert by_words.outcome(2)["outcome"] == "stopped"

    server.process.terminate()
    server.process.wait()
    host.stackd("stop")
    by_command.server = by_words.server = host.serve()
    for session, earlier in ((by_command, 1), (by_words, 2)):
        session.send("Please add a note about the roof")
        assert session.outcome(earlier + 1)["outcome"] == "stopped"
        assert "continue" not in actions(session.decisions())


def test_an_open_or_dismissed_question_is_not_continued(case):
    session, script = case.start([todos("pending"), QUESTION])
    [question] = wait_for(lambda: session.pending("question"))
    wait_for(lambda: session.shown() == ("needs_you", "Which database?\n- Postgres\n- SQLite"))
    assert actions(session.decisions()) == []

    case.server.request("POST", f"/question/{question['id']}/reject", {}, case.project)
    assert session.outcome()["outcome"] == "stopped"
    assert len(session.said()) == 1
    assert len(script.requests) == 2


def test_a_refused_permission_is_not_continued(case):
    case.configure(permission={"bash": {"rm *": "ask"}})
    session, _ = case.start([todos("pending"), bash("rm README.md")])
    [asked] = wait_for(lambda: session.pending("permission"))
    wait_for(lambda: session.shown() == ("needs_you", "Allow bash: rm README.md"))
    reply = f"/permission/{asked['id']}/reply"
    case.server.request("POST", reply, {"reply": "reject"}, case.project)

    assert session.outcome()["outcome"] == "stopped"
    assert len(session.said()) == 1


def test_a_pasted_continuation_is_the_users_own_message(case):
    case.policy("[limits]\ncontinuations = 1\n")
    steps = [todos("pending"), EARLY_STOP, write("a"), EARLY_STOP]
    session, _ = case.start([*steps, write("b"), EARLY_STOP, *finish_todos()])
    assert session.outcome()["outcome"] == "limit"

    # Only the user's own message renews a limit.
    session.send(session.said()[1])
    session.outcome(2)
    assert actions(session.decisions())[:3] == ["continue", "limit", "continue"]
