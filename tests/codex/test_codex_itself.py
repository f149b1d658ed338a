"""What only the real Codex can show, and no other host has."""

import json
import re
import sys

from stackd.host.codex import listing
from stackd.host.scripted import bash, call, error, say, subagent
from tests.support.codex import events, trust


def test_only_approved_hooks_run_and_stackds_run_once(make_host):
    host = make_host("codex", install=False)
    hooks, config = (host.home / ".codex" / name for name in ("hooks.json", "config.toml"))
    host.stackd("install", "--offline")
    settings = json.loads(hooks.read_text())
    for name in ("approved", "unapproved"):
        handler = {"type": "command", "command": f"echo {name} >> ~/ran"}
        settings["hooks"]["Stop"].append({"hooks": [handler]})
    hooks.write_text(json.dumps(settings))
    config.write_text(
        config.read_text().replace('"never"', '"on-request"')
        + f'\n[projects."{host.project}"]\ntrust_level = "trusted"\n'
    )
    listed = listing.ask(["codex"], host.project, host.env)["hooks"]
    trust(host, {h["key"]: h["currentHash"] for h in listed if "echo appr" in h.get("command", "")})
    assert "Codex skips 9 of stackd's 9 hooks" in host.stackd("doctor", check=False).stdout

    # A run needs no approval of stackd's hooks, and gives none to another hook or to a command.
    before = config.read_bytes()
    escalated = bash("touch escalated", sandbox_permissions="require_escalated")
    script = host.model.script([escalated, bash("touch .git/outside"), "Done."])
    result = host.json("run", "Try", check=False)
    assert (result["outcome"], result["cost"]) == ("needs_you", None)
    assert result["refused"] == ["Codex did not allow bash: touch escalated"]
    assert not list(host.project.rglob("escalated")) + list(host.project.rglob("outside"))
    assert "stack_status" in script.requests[0].tools
    assert (host.home / "ran").read_text() == "approved\n"
    assert config.read_bytes() == before

    host.stackd("install", "--offline", "--project")
    ours, _ = listing.ours("codex", host.project, env=host.env)
    assert len(ours) == 18
    trust(host, {hook.key: hook.hash for hook in ours})
    host.model.script([subagent("Look"), error(429)])
    host.model.script(["Seen."], when="Look")
    host.run("Hi", check=False)

    # No hook can end a turn, so the run has to.
    host.model.script(lambda _: bash("true"), when="Never stop")
    result = host.json("run", "--continue", "Never stop", "--max-tokens", "30000", check=False)
    assert result["outcome"] == "limit"
    said = [(e["text"], e["session"] == result["session"]) for e in events(host, "user.message")]
    assert said == [("Try", False), ("Hi", True), ("Look", False), ("Never stop", True)]
    assert [turn.get("finish") for turn in events(host, "turn.ended")] == [None, None, "error"]

    for file in (config, host.project / ".codex" / "config.toml"):
        file.write_text(file.read_text().replace(sys.executable, "/deleted/python"))
    host.model.script(["Hello without stackd."])
    assert "Hello without stackd." in host.run("Hi").stdout

    # The user's hook moves up, and its approval with it.
    host.stackd("uninstall")
    listed = listing.ask(["codex"], host.project, host.env)["hooks"]
    assert [h["trustStatus"] for h in listed if h["source"] == "user"] == ["trusted", "untrusted"]


def test_a_task_is_followed_through_what_has_no_hook_and_into_a_fork(make_host):
    host = make_host("codex-code", level=None)
    host.model.script([bash("sleep 1; touch second"), "Made it."], when="Make the second")
    script = host.model.script(
        [
            call("stack_frame_push", title="Make both", successCriteria="They exist"),
            call("todowrite", todos=[{"content": "Paint", "status": "completed"}]),
            call("edit", filePath="README.md", oldString="absent", newString="x"),
            bash("true").but(input_tokens=900_000, cached_tokens=50_000),
            call("stack_frame_pop", status="completed", results="Begun"),
            bash("sleep 1; touch first; exit 4", background=True),
            subagent("Make the second", background=True),
            "Both are on their way.",
            call("request_user_input_async", questions=[{"title": "Red?", "options": ["Yes"]}]),
            say("I will wait."),
        ]
    )
    check = "ls first second $ONLY_IN_MY_SHELL"
    out = host.run(f"stackd: Make them --check '{check}'", env={"ONLY_IN_MY_SHELL": "third"}).stdout
    thread = re.search('"thread_id":"(.*?)"', out)[1]

    assert "Make both" in script.requests[4].said[-1], "the frame follows the compaction"
    assert [event["exit"] for event in events(host, "check.finished")] == [2, 2]
    missing = re.findall(r"cannot access '(\w+)'", events(host, "check.finished")[-1]["output"])
    assert missing == ["third"], "the check waited for the background, and has my variables"
    steps = [
        (step["tool"], step.get("exit"), "error" in step) for step in events(host, "step.finished")
    ]
    assert ("edit", None, True) in steps and ("bash", 4, False) in steps
    assert {"tokens": 900_010, "context": 950_010}.items() <= next(
        usage for usage in events(host, "model.finished") if usage["tokens"] > 500_000
    ).items()
    assert events(host, "todos.updated")[0]["todos"] == [{"text": "Paint", "status": "completed"}]
    asked = host.decisions(thread)[-1]
    assert asked["outcome"] == "needs_you" and "Red?" in asked["question"]

    host.model.script(["Done.", bash("touch third"), "Done."], when="Go on")
    host.run("fork", thread, "Go on", env={"ONLY_IN_MY_SHELL": "third"})
    ending = host.decisions()[-1]
    assert ending["session"] != thread and ending["proof"] == "proven"
