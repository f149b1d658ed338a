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
    most: int | None = None,
) -> Fitted:
    """Fits on the features in `keep`, and then again on the `most` with the largest weights."""
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform([{f: v for f, v in r.items() if f in keep} for r in rows])
    classifier = LogisticRegression(C=strength, solver="newton-cg", tol=1e-5)
    # One thread adds numbers in one order, so the same data gives the same file.
    with threadpool_limits(1):
        classifier.fit(matrix, labels, sample_weight=weights)
        if most and matrix.shape[1] > most:
            sizes = abs(classifier.coef_).max(axis=0).round(_DECIMALS)
            strongest = sorted(sizes.argsort(kind="stable")[-most:])
            vectorizer.restrict(strongest, indices=True)
            classifier.fit(matrix[:, strongest], labels, sample_weight=weights)
    return Fitted(vectorizer, classifier)


def _rounded(numbers: list[float]) -> list[float]:
    return [round(number, _DECIMALS) + 0.0 for number in numbers]
