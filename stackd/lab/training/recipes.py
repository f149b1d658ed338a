"""How each model is trained. Every setting that shapes the shipped weights stands here."""

from collections.abc import Sequence
from functools import cache

from stackd.lab.training import data
from stackd.lab.training.data import Stop
from stackd.lab.training.fit import Features, Fitted, fit, shared
from stackd.words import effort, features, switch
from stackd.words.linear import Linear
from stackd.words.reader import CLASSES

THRESHOLDS = {"last_words": 0.3, "task_switch": 0.65, "gave_up": 0.5}
# A word is kept only if this many owners used it, so that the weights hold nobody's own words.
OWNERS = 5
# What a mistake on each kind costs. Reports are many, and mostly easy.
_COSTS = {"approval": 2.0, "question": 1.0, "check_in": 1.0, "report": 0.5}
# Each stop is seen again without its words, as a reply in an unseen language would be.
_WORDLESS_WEIGHT = 0.3
# Real sentences far outnumber the written ones.
_REAL_WEIGHT = 0.5
_GAVE_UP_WEIGHT = 2.0
# The give-up model keeps only its strongest features, which bounds the daemon's memory.
_STRONGEST = 6000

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


def gave_up(stops: Sequence[Stop]) -> Fitted:
    """A label is for a whole reply, so a first fit on the written sentences shares it out."""
    rows = [effort.features(sentence) for sentence, _ in data.example_sentences()]
    labels = [label for _, label in data.example_sentences()]
    weights = [_GAVE_UP_WEIGHT if label == "gave_up" else 1.0 for label in labels]
    written = {name for row in rows for name in row}
    first = fit(rows, labels, weights, written, strength=30.0).export("gave_up", 0.5)
    real, sources = [], []
    whole_owners = data.by_owner(stops)
    for place, stop in enumerate(stops):
        for row, label in _labelled_sentences(stop, first):
            real.append(row)
            sources.append(stop.owner if whole_owners else str(place))
            labels.append(label)
            weights.append(_GAVE_UP_WEIGHT if label == "gave_up" else _REAL_WEIGHT)
    full = fit(rows + real, labels, weights, written | shared(real, sources, OWNERS), strength=30.0)
    return fit(rows + real, labels, weights, full.strongest(_STRONGEST), strength=30.0)


def _labelled_sentences(stop: Stop, first: Linear) -> list[tuple[Features, str]]:
    """A give-up's likeliest sentence. Of another reply, all but a failure that was overcome."""
    rows = [effort.features(sentence) for sentence in stop.sentences]
    judged = [(row, first.probabilities(row)) for row in rows]
    if stop.gave_up:
        judged.sort(key=lambda pair: pair[1]["gave_up"])
        return [(row, "gave_up") for row, _ in judged[-1:]]
    found: list[tuple[Features, str]] = []
    overcome = False
    for row, chances in reversed(judged):
        succeeded = chances["succeeded"] >= 0.8
        if not (overcome and chances["gave_up"] >= 0.8):
            found.append((row, "succeeded" if succeeded else "other"))
        overcome |= succeeded
    return found
