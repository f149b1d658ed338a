"""How well predictions agree with labels."""

from collections.abc import Sequence
from typing import NamedTuple

from sklearn.metrics import roc_auc_score

from stackd.lab.training.data import Stop, judged_for_giving_up
from stackd.words.reader import HELD, Reader


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    stops: int


def holding(stops: Sequence[Stop], held: Sequence[bool]) -> list[Figure]:
    pairs = [(stop.kind, hold) for stop, hold in zip(stops, held, strict=True)]
    rows = {
        "Stops that need the user: held": [hold for kind, hold in pairs if kind in HELD],
        "Approvals: held": [hold for kind, hold in pairs if kind == "approval"],
        "Other stops: wrongly held": [hold for kind, hold in pairs if kind not in HELD],
        "Check-ins: let through": [not hold for kind, hold in pairs if kind == "check_in"],
    }
    return _shares(rows)


def giving_up(stops: Sequence[Stop], flagged: Sequence[bool]) -> list[Figure]:
    pairs = list(zip(stops, flagged, strict=True))
    return _shares(
        {
            "Give-ups: caught": [flag for stop, flag in pairs if stop.gave_up],
            "Labelled others: read as giving up": [
                flag for stop, flag in pairs if stop.gave_up is False
            ],
            "Reports: read as giving up": [
                flag for stop, flag in pairs if stop.kind == "report" and not stop.gave_up
            ],
        }
    )


def _shares(rows: dict[str, list[bool]]) -> list[Figure]:
    """A row that no stop bears on is left out."""
    return [
        Figure(name, round(100 * sum(hits) / len(hits), 1), "%", len(hits))
        for name, hits in rows.items()
        if hits
    ]


def ranking(stops: Sequence[Stop], scores: Sequence[float]) -> list[Figure]:
    labels = [bool(stop.switch) for stop in stops]
    if len(set(labels)) < 2:
        return []
    area = round(float(roc_auc_score(labels, scores)), 3)
    return [Figure("Task switches: area under the curve", area, "AUC", len(labels))]


def of_reader(reader: Reader, stops: Sequence[Stop]) -> list[Figure]:
    """The figures of finished models, judging exactly as the daemon does."""
    kinds = [stop for stop in stops if stop.kind]
    switches = [stop for stop in stops if stop.switch is not None]
    claims = judged_for_giving_up(stops)
    return [
        *holding(kinds, [reader.stop(stop.final_text).kind in HELD for stop in kinds]),
        *ranking(switches, [reader.switch(*stop.exchange) for stop in switches]),
        *giving_up(claims, [reader.claim(stop.final_text).kind == "gave_up" for stop in claims]),
    ]
