"""How each model is trained. Every setting that shapes the shipped weights stands here."""

from collections.abc import Sequence
from functools import cache

from stackd.lab.training import data
from stackd.lab.training.data import Stop
from stackd.lab.training.fit import Features, Fitted, fit, shared
from stackd.words import features, switch
from stackd.words.reader import CLASSES

THRESHOLDS = {"last_words": 0.3, "task_switch": 0.65}
# A word is kept only if this many owners used it, so that the weights hold nobody's own words.
OWNERS = 5
# What a mistake on each kind costs. Reports are many, and mostly easy.
_COSTS = {"approval": 2.0, "question": 1.0, "check_in": 1.0, "report": 0.5}
# Each stop is seen again without its words, as a reply in an unseen language would be.
_WORDLESS_WEIGHT = 0.3

_examples = cache(data.examples)


def last_words(stops: Sequence[Stop]) -> Fitted:
    written = _examples("last_words")
    both = [*stops, *written]
    rows = [features.features(stop.closing) for stop in both]
    wordless = [features.cue_features(stop.closing) for stop in both]
    # `waiting` and `continuing` are left to rules.
    labels = [stop.kind if stop.kind in CLASSES else "report" for stop in both]
    weights = [_COSTS[label] for label in labels]
    return fit(
        rows + wordless,
        labels * 2,
        weights + [weight * _WORDLESS_WEIGHT for weight in weights],
        _common(rows, stops),
        strength=2.0,
    )


def _common(rows: Sequence[Features], stops: Sequence[Stop]) -> set[str]:
    """The features that several owners share, or with few owners several stops."""
    real, written = rows[: len(stops)], rows[len(stops) :]
    whole_owners = data.by_owner(stops)
    sources = [stop.owner if whole_owners else str(place) for place, stop in enumerate(stops)]
    return shared(real, sources, OWNERS) | shared(written, [str(n) for n in range(len(written))], 2)


def task_switch(stops: Sequence[Stop]) -> Fitted:
    both = [*stops, *_examples("task_switch")]
    rows = [switch.features(*stop.exchange) for stop in both]
    labels = [switch.CLASSES[bool(stop.switch)] for stop in both]
    # Switches are rare, so each class gets half of the weight.
    halves = {label: len(labels) / 2 / labels.count(label) for label in switch.CLASSES}
    names = {name for row in rows for name in row}
    return fit(rows, labels, [halves[label] for label in labels], names, strength=0.1)
