"""How each model is trained. Every setting that shapes the shipped weights stands here."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from random import Random
from typing import NamedTuple

from stackd.lab.training import data
from stackd.lab.training.data import Stop
from stackd.lab.training.fit import Features, Fitted, fit, shared
from stackd.words import effort, features, switch
from stackd.words.closing import Line
from stackd.words.linear import Linear
from stackd.words.reader import CLASSES, HELD
from stackd.words.statements import candidates
from stackd.words.statements import features as statement_features

THRESHOLDS = {"last_words": 0.32, "statements": 0.5, "task_switch": 0.65, "gave_up": 0.44}
# A word is kept only if this many owners used it, so that the weights hold nobody's own words.
OWNERS = 5
# What a mistake costs, where it is not 1.
_COSTS = {"approval": 2.0, "gave_up": 2.0}
# Each stop is seen again with some cues missing: the phrase books fit it better than new stops.
_FEWER_CUES_WEIGHT = 0.4
_CUES_MISSED = 0.3
# Grammar is seldom missed. And an act that is not known to be `small` must stay a reason to hold.
_CUES_KEPT = {"asks", "choice", "either", "offer", "person", "small"}
# Real sentences far outnumber the written ones.
_REAL_WEIGHT = 0.5
_SENTENCE_STRENGTH = 15.0
# How sure the first fit must be to label a real sentence.
_SURE = 0.8
_WRITTEN_WEIGHT = 0.6
_REPLY_STRENGTH = 2.5
_STATEMENT_STRENGTH = 20.0
# A model keeps only its strongest features, which bounds the daemon's memory.
_MOST_FEATURES = {"last_words": 2500, "statements": 4000, "gave_up": 6000}

_examples = cache(data.examples)
_requests = cache(data.requests)


def last_words(stops: Sequence[Stop]) -> Fitted:
    real, written = [_views(stop) for stop in stops], _written_views()
    both = [view for views in (*real, *written) for view in views]
    return fit(
        [view.features for view in both],
        [view.label for view in both],
        [view.weight for view in both],
        _common(
            [views[0].features for views in real],
            _sources(stops),
            [views[0].features for views in written],
        ),
        _REPLY_STRENGTH,
        _MOST_FEATURES["last_words"],
    )


class _View(NamedTuple):
    features: Features
    label: str
    weight: float


def _views(stop: Stop, share: float = 1.0) -> list[_View]:
    """The reply as it is, and with some of its cues missing."""
    # `waiting` and `continuing` are left to rules.
    label = stop.kind if stop.kind in CLASSES else "report"
    cost = _COSTS.get(label, 1.0) * share
    return [
        _View(features.features(stop.closing), label, cost * (1 - _FEWER_CUES_WEIGHT)),
        _View(features.features(_with_fewer_cues(stop)), label, cost * _FEWER_CUES_WEIGHT),
    ]


@cache
def _written_views() -> list[list[_View]]:
    """The examples, and each written question both alone and before a summary."""
    written = _requests()
    plain: defaultdict[str, list[str]] = defaultdict(list)
    for stop in written:
        if stop.kind == "report" and len(stop.closing) == 1 and not stop.closing[0].addresses_user:
            plain[stop.language].append(stop.final_text)
    replies = [*_examples("last_words")]
    for stop in written:
        if _has_question(stop) or (stop.kind not in HELD and stop.closing[0].cues):
            replies.append(stop)
        if _has_question(stop) and stop.kind != "check_in":
            a, b, c, d = Random(stop.final_text).choices(plain[stop.language], k=4)
            text = f"{stop.final_text}\n\n{a}\n\n- {b}\n- {c}\n\n{d}"
            replies.append(Stop(final_text=text, kind=stop.kind))
    return [_views(reply, _WRITTEN_WEIGHT) for reply in replies]


def _has_question(stop: Stop) -> bool:
    return any("asks" in line.cues for line in stop.closing)


def _with_fewer_cues(stop: Stop) -> list[Line]:
    """The reply as it would be read if the phrase books lacked some of its wordings."""
    random = Random(zlib.crc32(stop.final_text.encode(errors="replace")))
    found = sorted({cue for line in stop.closing for cue in line.cues} - _CUES_KEPT)
    missed = {cue for cue in found if random.random() < _CUES_MISSED}
    return [line._replace(cues=line.cues - missed) for line in stop.closing]


def statements(stops: Sequence[Stop]) -> Fitted:
    """A label is for a whole reply, so a first fit on written sentences finds the one that asks."""
    rows, labels, first = _written_statements()
    real = [
        (row, label, source)
        for stop, source in zip(stops, _sources(stops), strict=True)
        for row, label in _labelled_statements(stop, first)
    ]
    real_rows = [row for row, _, _ in real]
    return fit(
        rows + real_rows,
        labels + [label for _, label, _ in real],
        [1.0] * (len(rows) + len(real)),
        _common(real_rows, [source for _, _, source in real], rows),
        _STATEMENT_STRENGTH,
        most=_MOST_FEATURES["statements"],
    )


@cache
def _written_statements() -> tuple[list[Features], list[str], Linear]:
    """Their features, their classes, and the model that they alone give."""
    pairs = [(sentence, "other") for sentence, _ in data.example_sentences()]
    for stop in (*_requests(), *_examples("last_words")):
        if stop.kind not in HELD:
            pairs += [(sentence, "other") for sentence in stop.sentences]
        elif len(stop.sentences) == len(stop.closing):
            pairs.append((stop.sentences[-1], stop.kind))
    rows: list[Features] = [statement_features(sentence) for sentence, _ in pairs]
    labels = [label for _, label in pairs]
    first = fit(rows, labels, [1.0] * len(rows), _common([], [], rows), _STATEMENT_STRENGTH)
    return rows, labels, first.export("statements", THRESHOLDS["statements"])


def _labelled_statements(stop: Stop, first: Linear) -> list[tuple[Features, str]]:
    """Every sentence of a reply that needs nobody. Of a request, the one that seems to make it."""
    rows = [statement_features(sentence) for sentence in candidates(stop.sentences)]
    if stop.kind not in HELD:
        return [(row, "other") for row in rows]
    asking = [row for row in rows if first.probabilities(row)["other"] < 1 - _SURE]
    return [(row, stop.kind) for row in asking[-1:]]


def _sources(stops: Sequence[Stop]) -> list[str]:
    """Each stop's owner. With few owners, each stop counts as one."""
    whole_owners = data.by_owner(stops)
    return [stop.owner if whole_owners else str(place) for place, stop in enumerate(stops)]


def _common(real: Sequence[Features], sources: list[str], written: Sequence[Features]) -> set[str]:
    """The features that several owners share, or two written examples."""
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
    """A label is for a whole reply, so a first fit on written sentences labels each sentence."""
    rows, labels, first = _written_sentences()
    real, sources = [], []
    for stop, source in zip(stops, _sources(stops), strict=True):
        for sentence in _labelled_sentences(stop, first):
            real.append(sentence)
            sources.append(source)
    keep = {name for row in rows for name in row}
    keep |= shared([row for row, _ in real], sources, OWNERS)
    weights = [_COSTS.get(label, 1.0) for label in labels]
    weights += [_COSTS.get(label, _REAL_WEIGHT) for _, label in real]
    rows, labels = rows + [row for row, _ in real], labels + [label for _, label in real]
    return fit(rows, labels, weights, keep, _SENTENCE_STRENGTH, _MOST_FEATURES["gave_up"])


@cache
def _written_sentences() -> tuple[list[Features], list[str], Linear]:
    """Their features, their classes, and the model that they alone give."""
    examples = data.example_sentences()
    rows: list[Features] = [effort.features(sentence) for sentence, _ in examples]
    labels = [label for _, label in examples]
    weights = [_COSTS.get(label, 1.0) for label in labels]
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
