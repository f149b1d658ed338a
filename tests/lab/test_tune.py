import json
from pathlib import Path

import pytest

from stackd import paths
from stackd.config import policy_file
from stackd.lab.tuning import editing
from tests.support.runs import run, write

REPEATS = "heuristics.stagnation.repeats"
FAILURES = "heuristics.failure_boundary.failures"


def good(count, **shape):
    return [run(f"good {shape} {n}", resolved=True, **shape) for n in range(count)]


def stuck(count, repeats):
    return [run(f"stuck {n}", repeats, resolved=False, stuck_from=3) for n in range(count)]


def tuned(stackd, rows, *keys):
    options = [word for key in keys for word in ("--key", key)]
    return json.loads(stackd("tune", write("runs.jsonl", rows), "--json", *options))


def test_false_alarms_bring_the_smallest_change_that_ends_them(stackd):
    rows = good(14) + good(3, repeats=6) + good(5, failures=3)
    found = tuned(stackd, rows, REPEATS, FAILURES)
    assert found["proposed"] == {REPEATS: 8, FAILURES: 4}
    assert [row["good_flagged"] for row in found["sweeps"][REPEATS]] == [3, 3, 3, 0, 0]
    assert any("too little data to tell what stagnation misses" in n for n in found["notes"])
    assert not paths.user_policy().exists()


def test_missed_loops_lower_the_mark_as_far_as_good_runs_allow(stackd):
    found = tuned(stackd, good(20, repeats=4) + stuck(10, repeats=5), f"{REPEATS}=3,4,5,6")
    assert found["proposed"] == {REPEATS: 6}


def test_nothing_is_proposed_on_little_data_or_for_one_session(stackd):
    few = tuned(stackd, good(19, repeats=6), REPEATS)
    assert few["proposed"] == {}
    assert "too little data to propose a change: 19 sessions" in few["notes"][0]
    assert tuned(stackd, good(20) + good(1, repeats=6), REPEATS)["proposed"] == {}


def test_it_draws_and_writes_only_when_asked(stackd):
    write("runs.jsonl", good(20, repeats=6))
    mine, text = Path("mine.toml"), "# Mine.\n[heuristics.stagnation]\nrepeats = 7  # Why.\n"
    Path("real.toml").write_text(text)
    mine.symlink_to("real.toml")
    command = ("tune", "runs.jsonl", "--key", f"{REPEATS}=8", "--policy", mine)
    shown = stackd(*command)
    assert f"7 *  {'░' * 24}│{'█' * 24}\n" in shown
    assert "-repeats = 7  # Why.\n+repeats = 8  # Why." in shown
    assert mine.read_text() == text
    stackd(*command, "--write")
    assert mine.is_symlink()
    assert mine.read_text() == text.replace("7", "8")
    assert "No change is proposed" in stackd(*command)


def test_recorded_sessions_that_ended_done_count_as_good(stackd, live):
    for n in range(21):
        live.send("user.message", f"s{n}", text="Fix the build")
        for command in "abc":
            live.send("step.finished", f"s{n}", tool="bash", input=command, exit=1)
        live.send("turn.ended", f"s{n}", turn="t", text="Fixed.", finish="stop" if n else "aborted")
    assert "21 sessions: 20 good" in stackd("tune", "--write")
    assert policy_file.values(paths.user_policy()) == {FAILURES: 4}


def test_any_number_can_be_swept_but_is_not_judged(stackd, live):
    live.begin_work()
    for n in range(3):
        live.send("turn.ended", turn=str(n), text="I looked.")
    found = json.loads(stackd("tune", "--key", "limits.stalls=1,2", "--json"))
    assert [row["continues"] for row in found["sweeps"]["limits.stalls"]] == [1, 2, 3]
    assert found["proposed"] == {}


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("limits.stall", "The nearest is limits.stalls"),
        ("autonomy.level", "neither a number nor a switch"),
        ("autonomy.pop_threshold=80,101", "less than or equal to 100"),
        ("limits.cost=" + ",".join(map(str, range(1, 99))), "60 values at most"),
    ],
)
def test_a_bad_key_is_explained(stackd, key, message):
    assert message in stackd("tune", "--key", key, status=1)


@pytest.mark.parametrize(
    "before",
    [
        b"",
        b"\xef\xbb\xbf# Note.\r\n[Heuristics.Stagnation]\r\nRepeats = '7'\r\n",
        b"# Note.\nheuristics.duration.steps = 9\n[limits]\ncost = 1\n",
        b"# Note.\nheuristics = { duration = { steps = 9 } }\n",
        b"[heuristics.duration]\nsteps = 9\n[limits]\ncost = 1 # Note.\n[heuristics.complexity]\n",
    ],
)
def test_any_layout_is_edited_and_keeps_the_rest(before):
    path = Path("policy.toml")
    after = editing.edited(path, before, {REPEATS: 8})
    assert policy_file.parse(path, after) == policy_file.parse(path, before) | {REPEATS: 8}
    for mark in (b"# Note.", b"\r\n", b"\xef\xbb\xbf"):
        assert (mark in after) == (mark in before)
