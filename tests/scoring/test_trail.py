from itertools import count, cycle, islice

import pytest
from pydantic import TypeAdapter

from stackd.events.inbound import StepFinished
from stackd.policy.model import Policy
from stackd.scoring.signals import Signals
from stackd.scoring.trail import Trail
from stackd.scoring.verdict import score_pop

STORED = TypeAdapter(Trail)
POLICY = Policy()
START = 1_800_000_000_000


def step(text, output="", tool="bash", **fields):
    return StepFinished(
        id="e", project="/p", session="s", tool=tool, input=text, output=output, **fields
    )


def edit(text, output="Edit applied successfully.", **fields):
    return step(text, output, "edit", **fields)


def follow(steps, policy=POLICY):
    """The trail after each step, with `new_state` worked out from fingerprints as in the core."""
    trail, states = Trail(), {None, "start"}
    for each in steps:
        trail.observe(each, each.files not in states, policy)
        states.add(each.files)
        # It is saved and loaded between events.
        trail = STORED.validate_json(STORED.dump_json(trail))
        yield trail


def flagged(steps, policy=POLICY):
    for index, trail in enumerate(follow(steps, policy)):
        if score_pop(Signals(trail=trail), policy)[0].value >= policy.autonomy.pop_threshold:
            return index
    return None


def failures(*steps):
    return [trail.failures for trail in follow(steps)]


def rounds(*steps, length=60):
    return list(islice(cycle(steps), length))


def spaced(steps, seconds, **fields):
    times = count(START, seconds * 1000)
    return [each.model_copy(update={"at": next(times), **fields}) for each in steps]


THREE = [step("ls", "a b"), step("cat a", "text"), step("git status", "clean")]
TEST = step("pytest", "1 failed", exit=1)


def test_going_round_three_commands_is_caught_in_the_third_round():
    assert flagged(rounds(*THREE)) == 8
    assert flagged(spaced(rounds(*THREE), 25)) == 8


@pytest.mark.parametrize("length", range(1, 7))
def test_a_cycle_is_caught_five_steps_after_its_first_repeat(length):
    assert flagged(rounds(*(step(f"cat {n}", f"file {n}") for n in range(length)))) == length + 5


def test_a_failure_is_caught_though_new_steps_come_between_its_repeats():
    steps = [s for n in range(20) for s in (TEST, step(f"cat {n}", f"file {n}"))]
    assert flagged(steps) == 10


def test_a_command_that_works_may_be_repeated_between_new_steps():
    status = step("git status", "clean", exit=0)
    assert flagged(s for n in range(20) for s in (status, step(f"cat {n}", f"file {n}"))) is None


def test_a_trail_that_an_older_release_stored_goes_on_counting():
    trail = STORED.validate_python({"recent": [True] * 6})
    for _ in range(2):
        trail.observe(TEST, False, POLICY)
    assert score_pop(Signals(trail=trail), POLICY)[0].value == 80


def test_a_raised_threshold_fires_later():
    raised = [POLICY.changed({"autonomy.pop_threshold": value}) for value in (90, 100)]
    assert [flagged(rounds(*THREE), policy) for policy in raised] == [10, 12]


def test_the_score_falls_within_the_grace_when_the_agent_changes_course():
    grace = POLICY.heuristics.stagnation.grace_steps
    fresh = [step(f"cat {n}.py", f"file {n}") for n in range(grace)]
    *_, trail = follow([*rounds(*THREE, length=10), *fresh])
    assert score_pop(Signals(trail=trail), POLICY)[0].value < 80


@pytest.mark.parametrize(
    "noise",
    ["in 0.{n}s", "at 12:00:{n:02}", "<Job at 0x7f3a{n:02x}>", "took {n}ms", "pid 400{n:02}"],
)
def test_times_and_addresses_do_not_hide_a_repeat(noise):
    assert flagged(step("make", "built " + noise.format(n=n)) for n in range(30)) == 6


def test_a_changing_count_is_news():
    assert flagged(step("pytest", f"{n} failed", exit=1) for n in range(40, 0, -1)) is None


def test_reading_on_through_a_file_is_no_repeat():
    assert flagged(step(f"sed -n {n}p a.py", f"line {n}") for n in range(40)) is None


def test_different_commands_that_print_nothing_are_no_repeats():
    assert flagged(step(f"grep word{n} a.py", exit=1) for n in range(40)) is None
    assert flagged(step(f"mkdir d{n}", exit=0) for n in range(40)) is None


@pytest.mark.parametrize("between", [[], [TEST], [TEST, *THREE]])
def test_steady_edits_are_left_alone(between):
    steps = [s for n in range(40) for s in (edit("a.py", files=f"state {n}"), *between)]
    assert flagged(steps) is None


@pytest.mark.parametrize("between", [[], [TEST]])
def test_steady_edits_are_left_alone_where_nobody_looked_at_the_files(between):
    assert flagged(s for n in range(40) for s in (edit(f"a.py x = {n}"), *between)) is None


def test_an_edit_that_changes_a_commands_answer_is_progress():
    rewrite = [step("rm try.py"), step("ls", "a"), edit("try.py, cut short in the record")]
    steps = [s for n in range(20) for s in (*rewrite, step("python try.py", f"answer {n}"))]
    assert flagged(steps) is None


def test_a_command_with_random_output_does_not_hide_a_loop():
    steps = [s for n in range(20) for s in (*THREE, step("shuf -n1 words", f"x{n}y"))]
    assert flagged(steps) == 12


@pytest.mark.parametrize("states", [("changed", "start"), (None, None)])
def test_edit_and_undo_is_caught(states):
    steps = rounds(edit("x -> y", files=states[0]), TEST, edit("y -> x", files=states[1]), TEST)
    assert flagged(steps) == 8


def test_the_same_refusal_is_caught_whatever_is_tried():
    assert flagged(step(f"pop {n}", "No such frame.", "other", error=True) for n in range(20)) == 5
    assert flagged(edit(f"try {n}", "Error: text not found") for n in range(20)) == 5


def test_edits_to_a_file_named_error_are_not_failures():
    assert flagged(edit(f"x = {n}", "Updated src/error.py") for n in range(20)) is None


@pytest.mark.parametrize(
    "steps",
    [
        spaced(rounds(step("gh run view", "in progress", exit=0)), 120),
        spaced(rounds(step("gh pr checks", "pending", exit=8)), 120),
        spaced(rounds(step("gh run watch", "in progress", exit=0)), 120, duration_ms=119_000),
        rounds(step("sleep 30 && curl localhost/health", "refused", exit=7)),
        rounds(step("sleep 90"), step("kubectl get pods", "Pending"), step("tail log", "...")),
    ],
)
def test_polling_is_neither_stagnation_nor_a_failure_boundary(steps):
    assert flagged(steps) is None
    assert max(failures(*steps)) <= 1


def test_a_slow_failing_test_or_a_slow_refusal_is_not_polling():
    assert flagged(spaced(rounds(TEST), 120, duration_ms=115_000)) == 5
    assert flagged(spaced(rounds(step("pop", "No.", "other", error=True)), 120)) == 5
    assert flagged(rounds(step("grep sleep a.py", "sleep 5"))) == 6


def test_failures_count_commands_in_a_row():
    passing = step("pytest", "ok", exit=0)
    assert failures(TEST, edit("a"), TEST, passing, TEST) == [1, 1, 2, 0, 1]
    assert failures(TEST, step("cat a.py", exit=0), TEST) == [1, 0, 1]


def test_looking_into_a_persistent_failure_does_not_clear_it():
    look, passing = step("cd src && cat a.py", exit=0), step("pytest | tail -3", exit=0)
    assert failures(TEST, TEST, TEST, look, passing) == [1, 2, 3, 3, 0]


@pytest.mark.parametrize(
    ("command", "status", "expected"),
    [
        ("grep -r x .", 1, 0),
        ("cd src && rg 'a|b; c'", 1, 0),
        ("cat a | grep x", 1, 0),
        ("git grep x", 1, 0),
        ("find . | xargs -0 grep x", 123, 0),
        ("grep x missing.py", 2, 1),
        ("grep x a && pytest", 1, 1),
        ("grepper", 1, 1),
    ],
)
def test_a_search_that_finds_nothing_has_not_failed(command, status, expected):
    assert failures(step(command, exit=status)) == [expected]


def test_the_trail_stays_small():
    *_, trail = follow(step("x" * 5000 + str(n % 99), "y" * 5000) for n in range(300))
    assert len(STORED.dump_json(trail)) < 2000
