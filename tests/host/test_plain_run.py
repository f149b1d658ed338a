"""Plain `opencode run`, which exits as soon as the agent stops unless it is held."""

import json

from tests.support.work import actions, write


def test_a_slow_check_that_fails_once_holds_the_run_and_only_json_is_printed(make_host):
    host = make_host(level=None)
    claim = "All done, tests pass."
    script = host.model.script([write("a.txt"), claim, write("b.txt"), "Now it is finished."])
    slow = "sleep 10; echo no b.txt >&2; exit 1"
    check = f"echo on-stdout; test -e a.txt && {{ test -e b.txt || {{ {slow}; }}; }}"
    printed = host.run("--format", "json", "Make the files", env={"STACK_CHECK": check}).stdout

    events = [json.loads(line) for line in printed.splitlines()]
    texts = [event["part"]["text"] for event in events if event["type"] == "text"]
    assert texts == [claim, "Now it is finished."]
    assert "error" not in {event["type"] for event in events}
    assert "no b.txt" in script.requests[2].last
    assert len(script.requests) == 4
    assert actions(host.decisions()) == ["continue", "done"]
