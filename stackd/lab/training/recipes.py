"""How each model is trained. Every setting that shapes the shipped weights stands here."""

from collections.abc import Sequence
from functools import cache

from stackd.lab.training import data
from stackd.lab.training.data import Stop
from stackd.lab.training.fit import Features, Fitted, fit, shared
from stackd.words import effort, features, switch
from stackd.words.linear import Linear
from stackd.words.reader import CLASSES

THRESHOLDS = {"last_words": 0.3, "task_switch": 0.65, "gave_up": 0.36}
# A word is kept only if this many owners used it, so that the weights hold nobody's own words.
OWNERS = 5
# What a mistake on each kind costs. Reports are many, and mostly easy.
_COSTS = {"approval": 2.0, "question": 1.0, "check_in": 1.0, "report": 0.5}
# Each stop is seen again without its words, as a reply in an unseen language would be.
_WORDLESS_WEIGHT = 0.3
# Real sentences far outnumber the written ones.
_REAL_WEIGHT = 0.5
_SENTENCE_COSTS = {"gave_up": 2.0}
_SENTENCE_STRENGTH = 15.0
# How sure the first fit must be to label a real sentence.
_SURE = 0.8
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
    rows, labels, first = _written_sentences()
    real, sources = [], []
    whole_owners = data.by_owner(stops)
    for place, stop in enumerate(stops):
        for sentence in _labelled_sentences(stop, first):
            real.append(sentence)
            sources.append(stop.owner if whole_owners else str(place))
    keep = {name for row in rows for name in row}
    keep |= shared([row for row, _ in real], sources, OWNERS)
    weights = [_SENTENCE_COSTS.get(label, 1.0) for label in labels]
    weights += [_SENTENCE_COSTS.get(label, _REAL_WEIGHT) for _, label in real]
    rows, labels = rows + [row for row, _ in real], labels + [label for _, label in real]
    strongest = fit(rows, labels, weights, keep, _SENTENCE_STRENGTH).strongest(_STRONGEST)
    return fit(rows, labels, weights, strongest, _SENTENCE_STRENGTH)


@cache
def _written_sentences() -> tuple[list[Features], list[str], Linear]:
    """Their features, their classes, and the model that they alone give."""
    examples = data.example_sentences()
    rows: list[Features] = [effort.features(sentence) for sentence, _ in examples]
    labels = [label for _, label in examples]
    weights = [_SENTENCE_COSTS.get(label, 1.0) for label in labels]
    fitted = fit(rows, labels, weights, {name for row in rows for name in row}, _SENTENCE_STRENGTH)
    return rows, labels, fitted.export("gave_up", THRESHOLDS["gave_up"])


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
        succeeded = chances["succeeded"] >= _SURE
        if not (overcome and chances["gave_up"] >= _SURE):
            found.append((row, "succeeded" if succeeded else "other"))
        overcome |= succeeded
    return found
