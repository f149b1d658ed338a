import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from stackd.policy.model import Policy
from stackd.scoring.signals import Signals
from stackd.scoring.verdict import score_pop, score_push

POLICY = Policy()


def scores(policy=POLICY, **fields):
    signals = Signals(**fields)
    return {s.name: s.value for s in score_push(signals, policy) + score_pop(signals, policy)}


@pytest.mark.parametrize(
    ("name", "threshold", "fixed", "field", "under", "at", "past"),
    [
        ("failure_boundary", 70, {}, "failures", 2, 3, 4),
        ("duration", 70, {}, "frame_steps", 66, 67, 80),
        ("context_switch", 70, {}, "switch", 0.699, 0.7, 0.8),
        ("complexity", 70, {"frame_files": 5}, "open_todos", 2, 3, 4),
        ("complexity", 70, {"open_todos": 3}, "frame_files", 4, 5, 7),
        ("context_overflow", 80, {"window": 200_000}, "context", 169_999, 170_000, 190_000),
        ("stagnation", 80, {}, "idle_turns", 2, 3, 10),
    ],
)
def test_each_reaches_its_threshold_at_its_condition(
    name, threshold, fixed, field, under, at, past
):
    low, met, high = (scores(**fixed, **{field: value})[name] for value in (under, at, past))
    assert low < met == threshold < high


def test_only_a_passing_check_with_nothing_open_completes():
    assert scores(check=True)["goal_completion"] >= 80
    for fields in (
        {"check": True, "open_children": 1},
        {"check": True, "open_todos": 1},
        {"check": False},
        {},
    ):
        assert scores(success_signals=100, **fields)["goal_completion"] < 80


def test_one_half_of_a_condition_is_not_enough():
    assert max(scores(open_todos=99, failure_signals=99, context=10**9).values()) < 80
    assert scores(frame_files=99)["complexity"] == 0


def test_the_strongest_enabled_heuristic_comes_first():
    signals = Signals(failures=3, frame_steps=120)
    assert score_push(signals, POLICY)[0][::2] == ("duration", "120 steps in this frame")
    some = POLICY.changed({"autonomy.heuristics": ["complexity", "failure_boundary"]})
    assert [score.name for score in score_push(signals, some)] == ["failure_boundary", "complexity"]
    assert score_pop(signals, some) == []


def test_parameters_move_the_condition():
    patient = POLICY.changed({"heuristics.failure_boundary.failures": 5})
    assert scores(patient, failures=4)["failure_boundary"] < 70
    assert scores(patient, failures=5)["failure_boundary"] == 70


def test_a_condition_that_can_never_hold_is_refused():
    with pytest.raises(ValidationError, match="cannot exceed window"):
        POLICY.changed({"heuristics.stagnation.repeats": 12})


@given(st.integers(0, 10**12), st.integers(0, 10**12), st.floats(0, 1), st.floats(0.01, 1))
def test_scores_stay_on_the_scale(many, window, switch, share):
    policy = POLICY.changed(
        {"heuristics.context_overflow.share": share, "heuristics.context_switch.confidence": share}
    )
    counts = ("failures", "frame_steps", "frame_files", "open_todos", "context", "idle_turns")
    values = scores(policy, window=window, switch=switch, **dict.fromkeys(counts, many)).values()
    assert all(0 <= value <= 100 for value in values)
