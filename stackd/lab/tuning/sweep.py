"""Trying several values of each key, one key at a time."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import ValidationError

from stackd.config import mistakes
from stackd.config.keys import KEYS, value_of
from stackd.errors import UserError
from stackd.lab.player import Variant
from stackd.lab.recordings.recording import Recording
from stackd.lab.tuning.tally import Tally, tallies
from stackd.policy.model import Policy
from stackd.text import one_line

DEFAULT_KEYS = (
    "autonomy.pop_threshold",
    "heuristics.stagnation.repeats",
    "autonomy.push_threshold",
    "heuristics.failure_boundary.failures",
    "heuristics.duration.steps",
)
_MOST_VALUES = 60
Value = int | float | bool


class Sweep(NamedTuple):
    key: str
    current: Value
    results: dict[Value, Tally]

    @property
    def now(self) -> Tally:
        return self.results[self.current]


def plan(requests: Iterable[str], policy: Policy) -> dict[str, list[Value]]:
    """The values to try for each `KEY` or `KEY=A,B,C`. The current one is always among them."""
    planned = {}
    for request in requests:
        name, _, listed = request.partition("=")
        key = name.strip().lower()
        if key not in KEYS:
            raise UserError(mistakes.unknown_key(key, None))
        current = value_of(policy, key)
        if not isinstance(current, int | float):
            raise UserError(
                f"{key} is neither a number nor a switch. Try `stackd replay --policy`."
            )
        try:
            given = [_checked(policy, key, v.strip()) for v in listed.split(",") if v.strip()]
        except ValidationError as error:
            raise UserError(one_line(" ".join(mistakes.wrong_values(error)), 400)) from None
        planned[key] = sorted({current, *(given or _nearby(policy, key, current))})
    if sum(map(len, planned.values())) > _MOST_VALUES:
        raise UserError(f"Try {_MOST_VALUES} values at most: each replays the whole history.")
    return planned


def run(
    recordings: Iterable[Recording], policy: Policy, planned: dict[str, list[Value]]
) -> tuple[list[Sweep], list[str]]:
    """The sweeps, and any warnings. Old sessions are scored as the policy would score them now."""
    scoring = [k for k in KEYS if k.startswith("heuristics.") or k.endswith("_threshold")]
    base = {key: value_of(policy, key) for key in (*scoring, *planned)}
    others = [(k, v) for k, values in planned.items() for v in values if v != base[k]]
    variants = [Variant(policy, base), *(Variant(policy, base | {k: v}) for k, v in others)]
    now, *rest = tallies(recordings, variants)
    found = dict(zip(others, rest, strict=True))
    sweeps = [
        Sweep(key, base[key], {value: found.get((key, value), now) for value in values})
        for key, values in planned.items()
    ]
    return sweeps, list(variants[0].warnings)


def _checked(policy: Policy, key: str, value: Any) -> Value:
    checked: Value = value_of(policy.changed({key: value}), key)
    return checked


def _nearby(policy: Policy, key: str, current: Value) -> list[Value]:
    if isinstance(current, bool):
        return [not current]
    if key.endswith("_threshold"):
        stride = 10.0
    elif KEYS[key].annotation is float:
        stride = current / 5
    else:
        stride = max(1, round(current / 5))
    values = []
    for strides in (-2, -1, 1, 2):
        with suppress(ValidationError):
            values.append(_checked(policy, key, round(current + strides * stride, 4)))
    return values
