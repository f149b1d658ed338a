"""Fitting a logistic model, and turning it into the weights that the daemon reads."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from stackd.words.linear import Linear, key

Features = Mapping[str, float]
_DECIMALS = 3


@dataclass(frozen=True)
class Fitted:
    vectorizer: Any
    classifier: Any

    def strongest(self, count: int) -> set[str]:
        """The features with the largest weights."""
        sizes = abs(self.classifier.coef_).max(axis=0).round(_DECIMALS).tolist()
        ranked = sorted(zip(sizes, self.vectorizer.feature_names_, strict=True))
        return {name for _, name in ranked[-count:]}

    def export(self, name: str, threshold: float) -> Linear:
        columns, bias = self.classifier.coef_.T.tolist(), self.classifier.intercept_.tolist()
        if len(bias) == 1:
            # With two classes scikit-learn keeps only the second one's weights.
            columns, bias = [[0.0, *column] for column in columns], [0.0, *bias]
        rows = zip(map(key, self.vectorizer.feature_names_), columns, strict=True)
        return Linear.model_validate(
            {
                "format": 1,
                "model": name,
                "classes": self.classifier.classes_.tolist(),
                "threshold": threshold,
                "bias": _rounded(bias),
                # Sorted by hash: the order of the words would give them away.
                "weights": {hashed: _rounded(column) for hashed, column in sorted(rows)},
            }
        )


def shared(rows: Sequence[Features], owners: Sequence[str], least: int) -> set[str]:
    """The features that at least so many owners have in common."""
    seen: defaultdict[str, set[str]] = defaultdict(set)
    for row, owner in zip(rows, owners, strict=True):
        for feature in row:
            seen[feature].add(owner)
    return {feature for feature, among in seen.items() if len(among) >= least}


def fit(
    rows: Sequence[Features],
    labels: Sequence[str],
    weights: Sequence[float],
    keep: set[str],
    strength: float,
) -> Fitted:
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform([{f: v for f, v in r.items() if f in keep} for r in rows])
    # One thread adds numbers in one order, so the same data gives the same file.
    with threadpool_limits(1):
        classifier = LogisticRegression(C=strength, max_iter=1000, random_state=0)
        return Fitted(vectorizer, classifier.fit(matrix, labels, sample_weight=weights))


def _rounded(numbers: list[float]) -> list[float]:
    return [round(number, _DECIMALS) + 0.0 for number in numbers]
