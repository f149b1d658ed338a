"""The models, cross-validated by repository owner, beside baselines in the same folds."""

import json
import re
import statistics
import time
from collections.abc import Callable
from itertools import compress
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from threadpoolctl import threadpool_limits

from stackd.assets import ASSETS
from stackd.config.models import reader
from stackd.lab.training import data, figures, train
from stackd.lab.training.data import Stop
from stackd.lab.training.figures import Figure
from stackd.policy.model import Policy
from stackd.words import switch
from stackd.words.reader import HELD, Reader

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
REPLIES = ASSETS / "models" / "gave_up.replies.jsonl"
HELD_OUT = Path(__file__).resolve().parents[1] / "tests" / "words" / "give_ups.jsonl"
HARD = HELD_OUT.with_name("hard_stops.jsonl")
LABELS = ASSETS / "models" / "last_words.labels.jsonl"
TARGETS = {
    "Stops that need the user: held": ">= 90",
    "Approvals: held": ">= 93",
    "Other stops: wrongly held": "<= 15",
    "Check-ins: let through": ">= 60",
    "Task switches: area under the curve": ">= 0.80",
}
# The share of stops that need the user which the baseline is set to hold, as it was published.
BASELINE_RECALL = 0.92


def measure() -> list[dict]:
    files = [DATA / "stops.jsonl.gz", DATA / "switches.jsonl", REPLIES]
    first = {stop.final_text for stop in data.read(files) if stop.kind}
    stops = train.labelled(data.read([*files, LABELS]))
    kinds, switches = stops["last_words"], stops["task_switch"]
    models, tfidf = train.unseen("last_words", kinds, lambda _: None), _held_by_tfidf(kinds)
    rows = []
    for note, is_first in (("", True), (" (second labelling)", False)):
        chosen = [(stop.final_text in first) == is_first for stop in kinds]
        own = list(compress(kinds, chosen))
        ours = train.score("last_words", own, list(compress(models, chosen)))
        rows += _beside(ours, figures.holding(own, list(compress(tfidf, chosen))), note)
    ours = train.score(
        "task_switch", switches, train.unseen("task_switch", switches, lambda _: None)
    )
    counts = [switch.new_terms(*stop.exchange) for stop in switches]
    shipped, texts = reader(Policy())[0], [stop.final_text for stop in kinds]
    return [
        *rows,
        *_hard(shipped),
        *_beside(ours, figures.ranking(switches, counts)),
        *_giving_up(stops["gave_up"]),
        *_times("Judging a stop", shipped.stop, texts),
        *_times("Reading a claim", shipped.claim, texts),
    ]


def _beside(ours: list[Figure], baselines: list[Figure], note: str = "") -> list[dict]:
    return [
        _row(figure.name + note, baseline.value, figure.value, figure.unit, TARGETS[figure.name])
        for figure, baseline in zip(ours, baselines, strict=True)
    ]


def _hard(shipped: Reader) -> list[dict]:
    """Stops written to be hard, which no training sees. The baseline holds any question mark."""
    stops = data.read([HARD])
    asks, _, others = figures.of_reader(shipped, stops)
    marked = figures.holding(stops, [bool(re.search("[?？]", stop.final_text)) for stop in stops])
    return [
        _row("Hard asks in ten languages: held", marked[0].value, asks.value, "%", ">= 80"),
        _row("Hard stops that ask nothing: held", marked[2].value, others.value, "%", "<= 25"),
    ]


def _giving_up(stops: list[Stop]) -> list[dict]:
    """Real reports in folds, and written give-ups that no training sees."""
    *_, reports = train.score("gave_up", stops, train.unseen("gave_up", stops, lambda _: None))
    caught, _ = figures.of_reader(reader(Policy())[0], data.read([HELD_OUT]))
    return [
        _row(caught.name, None, caught.value, caught.unit, ">= 95"),
        _row(reports.name, None, reports.value, reports.unit, "<= 1"),
    ]


def _held_by_tfidf(stops: list[Stop]) -> list[bool]:
    """Logistic regression on the last paragraph, the questions and character n-grams."""
    texts = [stop.final_text for stop in stops]
    needs = [stop.kind in HELD for stop in stops]
    chances = {}
    for taught, tested in data.folds(stops):
        model = make_pipeline(
            make_union(
                TfidfVectorizer(preprocessor=_last_paragraph, ngram_range=(1, 2), min_df=2),
                TfidfVectorizer(preprocessor=_questions, ngram_range=(1, 2), min_df=2),
                TfidfVectorizer(
                    preprocessor=lambda text: text[-300:].lower(),
                    analyzer="char_wb",
                    ngram_range=(2, 4),
                    min_df=3,
                ),
            ),
            LogisticRegression(C=3, max_iter=1000),
        )
        with threadpool_limits(1):
            model.fit([texts[i] for i in taught], [needs[i] for i in taught])
        found = model.predict_proba([texts[i] for i in tested])[:, 1]
        chances |= dict(zip(tested, found, strict=True))
    needed = sorted(chance for place, chance in chances.items() if needs[place])
    threshold = needed[int(len(needed) * (1 - BASELINE_RECALL))]
    return [bool(chances[place] >= threshold) for place in range(len(stops))]


def _last_paragraph(text: str) -> str:
    return text.strip().rsplit("\n\n", 1)[-1].lower()


def _questions(text: str) -> str:
    parts = re.split(r"(?<=[.!?。？\n])", text.lower())
    return " ".join(part for part in parts if part.endswith(("?", "？")))


def _times(name: str, judge: Callable[[str], object], texts: list[str]) -> list[dict]:
    def milliseconds(text: str) -> float:
        """The best of three, so that compiling a language's phrases on first use is left out."""
        taken = []
        for _ in range(3):
            start = time.perf_counter()
            judge(text)
            taken.append((time.perf_counter() - start) * 1000)
        return min(taken)

    real = [milliseconds(text) for text in texts]
    padding = "A long reply. " * 75_000
    long = [milliseconds(f"{padding}\n\n{text}") for text in texts[::20]]
    times = {
        "median": statistics.median(real),
        "99th percentile": statistics.quantiles(real, n=100)[-1],
        "median, of a megabyte": statistics.median(long),
    }
    return [_row(f"{name}: {n}", None, round(t, 2), "ms", "< 2") for n, t in times.items()]


def _row(name: str, baseline: float | None, value: float, unit: str, target: str) -> dict:
    return {"name": name, "baseline": baseline, "stackd": value, "unit": unit, "target": target}


if __name__ == "__main__":
    for row in measure():
        print(json.dumps(row))
