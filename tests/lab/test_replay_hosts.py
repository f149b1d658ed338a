"""For OpenCode 1, see tests/frames/test_autopilot.py and test_replay_opencode.py."""

import json

import pytest

from stackd.host.scripted import bash


@pytest.mark.long
def test_an_opencode_2_session_replays_from_both_kinds_of_export(make_host):
    host = make_host(version=2)
    failing = [bash(f"echo no {n}; exit 1") for n in range(3)]
    host.model.script([*failing, bash("true"), "Made it.", bash("touch made"), "Made it now."])
    host.run("Make a file", env={"STACK_CHECK": "test -f made"})
    live = host.decisions()
    reasons = ["failure_boundary", "failure_cleared", "check_failed", "done"]
    assert [d["reason"] for d in live] == reasons

    def replayed(text):
        (host.root / "exported").write_text(text)
        lines = host.stackd("replay", host.root / "exported", "--json").stdout.splitlines()
        return [json.loads(line) for line in lines]

    assert replayed(host.stackd("export").stdout) == live
    export = ["session", "export", "--standalone"]
    theirs = replayed(host.execute("opencode", *export, live[0]["session"]).stdout)
    hidden = host.execute("opencode", *export, "--sanitize", live[0]["session"]).stdout
    (host.root / "sanitized").write_text(hidden)
    assert (
        "without --sanitize" in host.stackd("replay", host.root / "sanitized", check=False).stderr
    )
    # OpenCode's own export knows nothing of the check.
    assert [d["reason"] for d in theirs] == [*reasons[:2], "done", "done"]
    assert [d["step"] for d in theirs] == [d["step"] for d in live]
