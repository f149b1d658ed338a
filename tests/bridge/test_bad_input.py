"""Whatever goes wrong, the agent goes on."""

import json
import os
import signal
import subprocess
import sys
import threading

from stackd.host.bridge import commands
from stackd.host.bridge.project import Project
from stackd.host.bridge.transcript import Transcript
from stackd.workspace.fingerprint import Fingerprint
from tests.support.daemon import Daemon
from tests.support.host import wait_for

DEEP = b"[" * 100_000 + b"]" * 100_000


def command_hook(daemon, given, command=None):
    command = command or commands.command_hook("claude")["command"]
    done = subprocess.run(command, shell=True, input=given, env=daemon.env, capture_output=True)
    return done.returncode, done.stdout


def notices(answers):
    return "\n".join(answer.get("systemMessage", "") for answer in answers)


def test_malformed_huge_and_unknown_input_changes_nothing(client):
    client.say("/stack Make it --check 'test -e made'")
    for line in (b"", b"{", b"\xff\xfe", b"[]", b"null", b'{"id": {}, "method": 1}', DEEP):
        client.write(line)
    client.write(b'{"jsonrpc":"2.0","id":900,"method":"tools/call","params":' + DEEP + b"}")
    assert "error" in client.answer(900)

    for event in ("", "Unheard", "Outage", "stop", None, ["Stop"]):
        assert client.hook(event) == {}
    for session in ("", None, 7, "x" * 10_000):
        assert client.stop(session_id=session) == {}
    assert client.hook("Stop", session_id="new", cwd="/no\0where") == {}
    for given in (None, 7, [[]], "{", "\ud83d", json.dumps({"command": "x" * 20_000_000})):
        fields = {"tool_name": "Bash", "tool_input": given, "tool_response": given}
        assert client.hook("PreToolUse", **fields) == client.hook("PostToolUse", **fields) == {}
    assert "did not answer" in client.tool("stack_add_decision", {"decision": "x" * 9_000_000})
    assert "Refused" in client.tool("stack_frame_push", "no object")

    stop = client.stop("All done. \ud83d")
    assert "test -e made" in stop["hookSpecificOutput"]["additionalContext"]
    assert "does not answer" not in stop["systemMessage"]


def test_the_command_entry_exits_0_whatever_it_is_given(daemon):
    for given in (b"", b"\xff{", b"[]", DEEP, b'{"hook_event_name": "Unheard"}'):
        assert command_hook(daemon, given) == (0, b"")
    command = commands.command_hook("claude")["command"]
    for broken in (
        command.replace(sys.executable, "/moved/python"),
        command.replace(" -I", " --bad"),
    ):
        assert command_hook(daemon, b"{}", broken) == (0, b"")
    assert command_hook(daemon, b"{}", commands.command_hook("unheard")["command"]) == (0, b"")


def test_a_projects_python_path_reaches_only_its_checks_and_the_daemon_may_die_or_freeze(
    tmp_path, connect
):
    shadow = tmp_path / "src"
    shadow.mkdir()
    for module in ("json", "pydantic", "stackd", "sitecustomize"):
        (shadow / f"{module}.py").write_text("raise SystemExit('shadowed')")
    daemon = Daemon(tmp_path)
    client = connect(daemon, {"PYTHONPATH": str(shadow), "PYTHONHOME": str(shadow)})
    try:
        assert client.ask("tools/list")["result"]["tools"]
        client.say("/stack Make it --check 'echo $PYTHONPATH; false'")
        os.kill(first := daemon.answers()["pid"], signal.SIGKILL)
        client.touch("one")
        second = wait_for(daemon.answers, "a new daemon")["pid"]
        wait_for(lambda: "did not answer" not in client.tool("stack_status"), "the queue")
        assert second != first
        assert str(shadow) in client.stop()["hookSpecificOutput"]["additionalContext"]

        os.kill(second, signal.SIGSTOP)
        answers = [*client.touch("two"), *client.touch("three"), client.stop()]
        assert notices(answers).count("does not answer") == 1
        assert {key for answer in answers for key in answer} == {"systemMessage"}
        start = {"hook_event_name": "SessionStart", "session_id": "s", "source": "compact"}
        assert command_hook(daemon, json.dumps(start).encode()) == (0, b"")

        os.kill(second, signal.SIGCONT)
        wait_for(lambda: "did not answer" not in client.tool("stack_status"), "the queue")
        assert "done" not in client.reasons()
    finally:
        client.close()
        daemon.stop()


def test_a_transcript_in_an_unknown_form_costs_the_count_with_one_notice(client):
    answers = [client.say("/stack Make it --check 'test -e made'")]
    lines = [b"\xff", b"[]", DEEP, b'{"type": "assistant", "message": 7}', b'{"new": "form"}', b""]
    client.transcript.write_bytes(b"\n".join(lines))
    answers += [*client.touch("other"), client.stop(), *client.touch("made"), client.stop()]

    assert notices(answers).count("tokens are not counted") == 1
    assert client.reasons()[-1] == "done"


def test_a_transcript_is_read_on_from_its_last_whole_line(tmp_path):
    file = tmp_path / "lines"
    file.write_text('{"counted": "before"}\n')
    transcript = Transcript(str(file))
    with file.open("a") as more:
        print('{"n": 1}\r\n{"n"', end="", file=more, flush=True)
        assert list(transcript.new()) == [{"n": 1}]
        print(": 2}", file=more, flush=True)
        assert list(transcript.new()) == [{"n": 2}]
    file.write_text('{"n": 1}\n')
    assert list(transcript.new()) == []
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path / "pipe", tmp_path / "missing", tmp_path, "\0"):
        assert list(Transcript(str(path)).new()) == []


def test_files_that_hang_are_waited_for_once_and_no_check_passes(tmp_path, monkeypatch):
    back, warnings = threading.Event(), []
    monkeypatch.setattr(Fingerprint, "scan", lambda _: back.wait() and "files")
    project = Project(str(tmp_path), warnings.append, patience=0.05)

    assert project.scan("s") == project.scan("s") == {}
    ran = project.check({"command": "true", "timeout_s": 1}, threading.Event())
    assert (ran["status"], len(warnings)) == ("not_found", 1)
    back.set()
    wait_for(lambda: project.scan("s") == {"files": "files"})
