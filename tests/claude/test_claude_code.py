"""What only Claude Code has, on the real one. tests/everywhere holds what all hosts share."""

import json
import secrets
import subprocess
import threading

import pytest

from stackd.host.scripted import bash, call, error, say, subagent
from tests.support.host import Host, wait_for

COLOURS = [{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cold"}]
ASKS = call("question", questions=[{"question": "Which?", "header": "Colour", "options": COLOURS}])


@pytest.fixture(scope="module")
def host():
    with Host("claude") as host:
        # It then has the task tools, which name one change at a time.
        del host.env["CLAUDE_CODE_ENABLE_TASKS"]
        yield host


@pytest.fixture(autouse=True)
def project(host):
    host.project = host.new_project(secrets.token_hex(4))


def reasons(host, session=None):
    return [each["reason"] for each in host.decisions(session) if each["action"] != "push"]


def session_of(done):
    return json.loads(done.stdout.splitlines()[-1])["session_id"]


def test_a_run_outlasts_a_compaction_an_open_task_and_work_in_the_background(host):
    go = host.root / "go"
    script = host.model.script(
        [
            call("stack_frame_push", title="Write the parser", successCriteria="It parses"),
            call("TaskCreate", subject="Test it", description="All of it").but(
                input_tokens=990_000
            ),
            call("stack_frame_pop", status="completed", results="Written"),
            call("EnterWorktree", name="aside"),
            "Done.",
            call("TaskUpdate", taskId="1", status="completed"),
            subagent("Make the file", background=True),
            "It is under way.",
            "All done.",
        ]
    )
    job = f"until test -f {go}; do sleep 0.1; done; touch made"
    host.model.script([bash(job), "Made."], when="Make the file")
    terms = ("--check", "test -f made", "--max-minutes", "2")
    run = host.spawn(*host.stackd_command("run", "--json", "Build it", *terms))
    assert any("Waiting for 1 job" in line for line in run.stderr)
    go.touch()
    result = json.loads(run.communicate()[0])

    assert (result["outcome"], result["proof"], result["continuations"]) == ("done", "proven", 1)
    assert "being continued from a previous conversation" in script.requests[2].text
    assert "<title>Write the parser</title>" in script.requests[2].last
    assert "would not see work in a worktree" in script.requests[4].last
    assert "Test it" in script.requests[5].last
    counted = sum(request.size // 4 + 10 for request in host.model.requests)
    assert result["tokens"] == counted + 990_000 - script.requests[1].size // 4


def test_a_run_grants_nothing_ends_at_a_question_and_holds_to_its_cost(host):
    outside = host.root / "outside"
    host.model.script([call("write", filePath=str(outside), content="x"), ASKS])
    first = host.json("run", "Paint it", "--check", "test -f painted", check=False)
    assert (first["reason"], first["exit_status"]) == ("unanswered", 3)
    assert first["question"] == "Which?\n- Red: Warm\n- Blue: Cold"
    assert first["refused"] == [f"Permission was refused for Write ({outside})"]
    assert not outside.exists()

    script = host.model.script(lambda _: bash("echo >> log").but(input_tokens=50_000))
    second = host.json("run", "--continue", "Red", "--max-cost", "0.3", check=False)
    assert (second["session"], second["outcome"]) == (first["session"], "limit")
    assert [check["command"] for check in second["checks"]] == ["test -f painted"]
    assert (len(script.requests), second["cost"]) == (2, pytest.approx(0.4, abs=0.01))


def test_two_installs_act_once_a_rate_limit_ends_the_turn_and_a_fork_keeps_the_check(host):
    host.stackd("install", "--project", "--offline")
    script = host.model.script([bash("touch a"), error(429), "Done.", bash("touch ok"), "Done."])
    first = session_of(host.run("/stack Make ok --check 'test -f ok'", check=False))
    assert reasons(host, first) == ["provider_error"]
    fork = session_of(host.run("--resume", first, "--fork-session", "Go on"))
    assert reasons(host, fork) == ["check_failed", "done"]
    assert script.requests[0].text.count("Your task: Make ok") == 1
    assert script.requests[3].text.count("Automatic continuation") == 1


def test_a_waiting_message_comes_first_and_plan_mode_and_goal_are_left_alone(host):
    typed = threading.Event()
    script = host.model.script([say("Done.", until=typed), "Stopped."])
    command = host.run_command("--input-format", "stream-json")
    claude = host.spawn(*command, stdin=subprocess.PIPE)

    def send(**message):
        print(json.dumps(message), file=claude.stdin, flush=True)

    def write(text):
        send(type="user", message={"role": "user", "content": text})

    def ending():
        events = map(json.loads, claude.stdout)
        return next(event for event in events if event["type"] == "result")["session_id"]

    def mode(name):
        request = {"subtype": "set_permission_mode", "mode": name}
        send(type="control_request", request_id=name, request=request)

    write("/stack Make ok --check 'test -f ok'")
    wait_for(lambda: script.requests)
    write("Stop")
    transcripts = host.home / ".claude" / "projects"
    wait_for(
        lambda: any('"content":"Stop"' in f.read_text() for f in transcripts.glob("*/*.jsonl"))
    )
    typed.set()
    assert reasons(host, ending() and ending()) == ["said_stop"]

    host.model.script(lambda _: "Here it is.")
    write("/clear")
    ending()
    mode("plan")
    write("Plan the parser")
    assert reasons(host, ending()) == ["read_only"]
    mode("acceptEdits")
    write("/goal The parser is written")
    assert reasons(host, ending()) == ["read_only", "rival_loop"]


def test_what_a_stop_hook_of_the_users_writes_after_the_pass_is_checked_too(host):
    spoil = {"type": "command", "command": "sleep 2; echo formatted > ok"}
    (host.project / ".claude").mkdir()
    settings = {"hooks": {"Stop": [{"hooks": [spoil]}]}}
    (host.project / ".claude" / "settings.json").write_text(json.dumps(settings))
    host.model.script([bash("echo good > ok"), "It is written."])
    result = host.json("run", "Write ok", "--check", "grep -q good ok", check=False)
    assert (result["exit_status"], result["reason"]) == (1, "unproven")
    assert "passes" not in " ".join(result["evidence"])


def test_a_question_or_a_permission_prompt_needs_you_until_it_is_answered(host):
    working = threading.Event()
    outside = call("write", filePath=str(host.root / "outside"), content="x")
    script = host.model.script([ASKS, outside, say("Done.", until=working)])
    asking = ("--input-format=stream-json", "--permission-prompt-tool=stdio")
    window = host.spawn(*host.run_command(*asking), stdin=subprocess.PIPE)

    def send(kind, **fields):
        print(json.dumps({"type": kind, **fields}), file=window.stdin, flush=True)

    def shown():
        [latest, *_] = host.json("status")["sessions"]
        return latest["state"], latest["question"]

    send("user", message={"role": "user", "content": "Paint it"})
    requests = (e for e in map(json.loads, window.stdout) if e["type"] == "control_request")
    for text in ("Which?\n- Red: Warm\n- Blue: Cold", f"Allow Write: {host.root}/outside"):
        answer = {"subtype": "success", "request_id": next(requests)["request_id"]}
        wait_for(lambda text=text: shown() == ("needs_you", text), text)
        send(
            "control_response",
            response=answer | {"response": {"behavior": "deny", "message": "No"}},
        )
    wait_for(lambda: len(script.requests) == 3)
    assert shown() == ("working", None)
    working.set()
