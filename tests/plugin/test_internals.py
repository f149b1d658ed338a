"""What the plugin takes from OpenCode 1 beyond its published interface."""

import json
import os
import pty
import re
import termios
import threading
import time
from contextlib import suppress

from stackd.host.scripted import say, subagent
from stackd.tools.catalog import TOOLS, parameters
from tests.support.host import alive, wait_for
from tests.support.work import actions, finish_todos, todos, write


def stored_messages(host, decisions):
    return json.loads(host.execute("opencode", "export", decisions[0]["session"]).stdout)[
        "messages"
    ]


def latches(messages):
    parts = [part for message in messages for part in message["parts"]]
    return [part["state"]["status"] for part in parts if part.get("tool") == "stackd"]


def test_the_latch_holds_an_empty_reply_and_background_work_and_leaves_no_litter(make_host):
    host = make_host(env={"OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS": "true"})
    waited_for = threading.Event()
    host.model.script([say("The report.", until=waited_for)], when="Look into it")
    delegate = subagent("Look into it", background=True)
    steps = [todos("pending"), say(""), delegate, "It has started.", *finish_todos()]
    script = host.model.script(steps, when="Make the file")
    run = host.spawn(*host.run_command("Make the file"))
    assert any("Waiting for" in line for line in run.stderr)
    waited_for.set()
    assert "It is finished." in run.communicate(timeout=60)[0]

    decisions = host.decisions()
    assert actions(decisions) == ["continue", "wait", "done"]
    assert script.requests[-1].text.count("The report.") == 1
    for before, after in zip(script.requests, script.requests[1:], strict=False):
        assert after.entries[: len(before.entries)] == before.entries
        assert {name: after.tools[name] for name in TOOLS} == {n: parameters(n) for n in TOOLS}
        assert after.tools == before.tools
    stored = stored_messages(host, decisions)
    assert latches(stored) == ["completed"] * 2
    assert all(message["parts"] for message in stored)


def test_every_instant_empty_reply_is_held_and_no_checkpoint_holds_the_next_rounds_edit(make_host):
    host = make_host()
    # The slow reply gets its latch while the model thinks, and the others only as they finish.
    rounds = [step for number in range(6) for step in (write(f"{number}.txt"), say(""))]
    thought = threading.Event()

    def think(_request):
        threading.Timer(0.4, thought.set).start()
        return todos("pending").but(until=thought)

    host.model.script([think, *rounds, *finish_todos()])
    host.run("Make the files")

    decisions = host.decisions()
    assert actions(decisions) == [*["continue"] * 6, "done"]
    assert decisions[-1]["changes"] == "7 files changed, +7 -0"
    listed = host.stackd("checkpoints").stdout
    assert re.findall(r"(\d) files? changed", listed) == list("1234567")
    assert latches(stored_messages(host, decisions)) == ["completed"] * 6


def drain(terminal):
    with suppress(OSError):
        while os.read(terminal, 65536):
            pass


def test_esc_in_the_tui_ends_a_check(make_host):
    check = "test -f made || exit 1; echo $$ > pid.new; mv pid.new pid; exec sleep 600"
    host = make_host(env={"STACK_CHECK": check, "TERM": "xterm-256color"})
    script = host.model.script([write("made"), "All done."])
    keyboard, screen = pty.openpty()
    termios.tcsetwinsize(screen, (40, 120))
    host.spawn("opencode", "--prompt", "Do it", stdin=screen, stdout=screen, stderr=screen)
    os.close(screen)
    threading.Thread(target=drain, args=[keyboard], daemon=True).start()
    wait_for((host.project / "pid").exists, "the check", seconds=120)
    pid = int((host.project / "pid").read_text())

    def ended_by_esc():
        os.write(keyboard, b"\x1b")
        time.sleep(0.3)  # A lone Esc, not the start of a sequence.
        return not alive(pid)

    wait_for(ended_by_esc)
    assert wait_for(host.decisions)[-1]["outcome"] == "stopped"
    assert len(script.requests) == 2
