import gzip
import json
import os
from pathlib import Path

import pytest

from stackd.assets import ASSETS
from tests.support.runs import bash, run, write

RUNS = [run("fine"), run("loop", repeats=9), run("broken", failures=3)]
EXPECTED = [
    ("loop", 8, "pop", "stagnation", False),
    ("broken", 5, "push", "failure_boundary", False),
]


def brief(decisions):
    return [
        tuple(d[k] for k in ("session", "step", "action", "reason", "applied")) for d in decisions
    ]


def test_each_run_is_a_session_of_its_own(stackd):
    assert brief(stackd.decisions(write("runs.jsonl", RUNS))) == EXPECTED
    assert brief(stackd.decisions("runs.jsonl", "runs.jsonl")) == EXPECTED * 2
    assert brief(stackd.decisions("runs.jsonl", "--session", "broken")) == EXPECTED[1:]


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress,
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n"),
        lambda data: data.replace(b'"exit": 2', b'"exit": "2"').replace(b'"bash"', b'"Bash"'),
        lambda data: data.replace(b"file 0", rb"half an emoji \ud83d").rstrip(),
    ],
)
def test_the_way_a_file_was_saved_makes_no_difference(stackd, saved):
    Path("saved").write_bytes(saved(Path(write("runs.jsonl", RUNS)).read_bytes()))
    assert brief(stackd.decisions("saved")) == EXPECTED


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "not JSON"),
        ("[]", "expected one JSON object"),
        ('{"id": "x", "task": "t"}', "steps: Field required"),
        ('{"id": "x", "task": "t", "steps": [{"tool": "bash"}, {"tool": "bash"}]}', "no step has"),
        ('{"type": "user", "sessionId": "s", "message": {}}', "this looks like a transcript"),
        ('{"type": "session_meta", "payload": {}}', "this looks like a transcript"),
        ('{"id": "x", "task": "t", "steps": [{"tool": "bash", "exit": "no"}]}', "steps.0.exit"),
        ('{"hello": 1}', "neither an event"),
        (
            '{"type": "user.message", "id": "1", "project": "/p", "session": "s"}',
            "user.message.text",
        ),
        ('{"type": "policy", "policy": {"limits": {"cots": 1}}}', "limits.cots"),
    ],
)
def test_a_bad_line_is_named_by_its_number(stackd, line, cause):
    Path("bad.jsonl").write_text(f"{json.dumps(RUNS[0])}\n\n{line}\n")
    assert f"bad.jsonl, line 3: {cause}" in stackd("replay", "bad.jsonl", status=1)


def test_a_file_that_cannot_be_read_is_named(stackd):
    Path("cut.gz").write_bytes(gzip.compress(Path(write("r", RUNS)).read_bytes())[:60])
    assert "damaged or cut short" in stackd("replay", "cut.gz", status=1)
    for content, cause in (("", "the file is empty"), (json.dumps(RUNS), "a JSON array")):
        Path("odd").write_text(content)
        assert cause in stackd("replay", "odd", status=1)
    assert "missing: No such file" in stackd("replay", "missing", status=1)


def test_a_policy_shows_what_would_change(stackd):
    write("runs.jsonl", RUNS)
    Path("p.toml").write_text("[heuristics.stagnation]\nrepeats = 9\n")
    lines = stackd("replay", "runs.jsonl", "--policy", "p.toml").splitlines()
    assert [line.split()[:4] for line in lines[:3]] == [
        ["loop"],
        ["-", "step", "8", "pop"],
        ["+", "step", "10", "pop"],
    ]
    assert lines[3:] == ["Of 2 decisions, 1 would go (-) and 1 come (+)."]
    assert [d["step"] for d in stackd.decisions("runs.jsonl", "--policy", "p.toml")] == [10, 5]
    Path("p.toml").write_text("[limits]\ncost = 3\n")
    assert stackd("replay", "runs.jsonl", "--policy", "p.toml").startswith("No decision would")


def test_runs_are_judged_as_a_session_started_here_would_be(stackd, monkeypatch):
    monkeypatch.setenv("STACK_AUTONOMY_LEVEL", "auto")
    assert stackd.decisions(write("runs.jsonl", RUNS[2:]))[0]["applied"]


def test_secrets_and_escapes_do_not_reach_the_output(stackd):
    steps = [bash("psql postgres://me:hunter2x@db \x1b]0;title\x07")] * 9
    write("runs.jsonl", [{"id": "s", "task": "Look", "steps": steps}])
    for output in (stackd("replay", "runs.jsonl"), stackd("replay", "runs.jsonl", "--json")):
        assert "psql postgres://me:[REDACTED]@db" in output
        assert "\x1b" not in output


@pytest.fixture
def data():
    found = ASSETS.parent / "shared" / "data"
    if not found.exists() and not os.environ.get("CI"):
        pytest.skip("../shared/data is absent")
    return found


def test_real_stuck_runs_are_caught_and_others_left_alone(stackd, data):
    found = json.loads(
        stackd("tune", data / "long-runs.jsonl.gz", "--key", "autonomy.pop_threshold=80", "--json")
    )
    (row,) = found["sweeps"]["autonomy.pop_threshold"]
    assert row["stuck_caught"] >= 0.92 * found["stuck"] > 0
    assert row["steps_late"] <= 5
    assert row["good_flagged"] == row["moving_flagged"] == 0


@pytest.mark.parametrize(
    ("name", "stops"), [("short", [2]), ("patches", [15]), ("todos", [42, 51, 71])]
)
def test_real_opencode_exports_replay(stackd, data, name, stops):
    decided = stackd.decisions(data / "opencode-exports" / f"{name}.json.gz")
    assert [d["step"] for d in decided if d["outcome"] == "done"] == stops
