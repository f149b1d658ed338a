import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.scenes import Scene


def continued(work):
    work.edit()
    return "order" in work.stop()


def test_a_pause_starts_the_daemon_and_holds_until_resume(stackd, daemon):
    assert "Paused every session" in stackd("pause")
    one, other = Scene(daemon.send, "one"), Scene(daemon.send, "other")
    for work in (one, other):
        work.plan("Parse")
    assert not continued(one)
    assert ", paused" in stackd("why")

    assert "Resumed" in stackd("resume")
    assert continued(one)

    assert "stackd resume --session one" in stackd("pause", "--session", "one")
    assert not continued(one)
    assert continued(other)


def test_a_person_has_as_much_say_over_frames_as_the_agent(stackd, daemon):
    def frames():
        return {frame["title"]: frame for frame in json.loads(stackd("tree", "--json"))}

    assert "no sessions yet" in stackd("frame", "plan", "Parse", status=1)
    daemon.start()
    work = Scene(daemon.send)
    said = [
        stackd("frame", "plan", "Parse", "--criteria", "It reads CSV"),
        stackd("frame", "plan", "Quote", "--parent", "Parse"),
        stackd("frame", "pop", "Parse", status=1),
        stackd("frame", "pop", "Nothing", status=1),
        stackd("frame", "push", " ", status=1),
    ]
    assert "has not started. Run `stackd frame activate`" in said[2]
    assert frames()["Parse"]["criteria"] == "It reads CSV"
    assert frames()["Quote"]["parent"] == frames()["Parse"]["id"]
    assert "Parse" in work.stop()["order"]["text"]

    said += [
        stackd("frame", "activate", "parse"),
        stackd("frame", "push", "Look it up"),
        stackd("frame", "pop", "--status", "Blocked", "--results", "No access"),
    ]
    assert frames()["Look it up"].items() >= {"status": "blocked", "results": "No access"}.items()
    assert frames()["Parse"]["active"]

    # An id finds its own session, though another is now the latest.
    Scene(daemon.send, "later")
    said.append(stackd("frame", "invalidate", frames()["Quote"]["id"], "--reason", "Not needed"))
    assert frames()["Quote"].items() >= {"status": "invalidated", "reason": "Not needed"}.items()
    assert not [text for text in said if "stack_" in text or "successCriteria" in text]


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_completion_is_written_for_each_shell(stackd, shell):
    assert f"_STACKD_COMPLETE={shell}_complete" in stackd("completion", shell)


def test_bash_completes_a_subcommand(stackd):
    script = stackd("completion", "bash")
    typed = (
        'COMP_WORDS=(stackd frame inv); COMP_CWORD=2; _stackd_completion stackd; echo "$COMPREPLY"'
    )
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", f"{script}\n{typed}"], capture_output=True, env=env)
    assert done.stdout == b"invalidate\n", done.stderr
