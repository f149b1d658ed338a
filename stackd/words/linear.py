"""A logistic model as JSON weights, and its inference."""

import math
import zlib
from collections.abc import Mapping
from operator import mul
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from stackd.words.packed import Packed

Weight = Annotated[float, Field(ge=-1e6, le=1e6)]


def key(feature: str) -> str:
    """Features are stored as hashes, so that a model's file holds nobody's words."""
    return zlib.crc32(feature.encode()).to_bytes(4).hex()


class Linear(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1]
    """Raised when a feature changes its meaning. New features need no new format."""
    model: Literal["last_words", "statements", "task_switch", "gave_up"]
    classes: tuple[str, ...]
    threshold: float = Field(gt=0, lt=1)
    """The probability at which a stop is held, a message is a switch, or a sentence gives up."""
    bias: tuple[Weight, ...]
    weights: dict[str, tuple[Weight, ...]] = Field(min_length=1)
    statements: "Linear | None" = None
    """In `last_words`, the model of requests without a question mark. Older files have none."""

    @model_validator(mode="after")
    def _one_weight_for_each_class(self) -> Self:
        if any(len(row) != len(self.classes) for row in (self.bias, *self.weights.values())):
            raise ValueError("every row needs one weight for each class")
        return self

    @classmethod
    def load(cls, data: dict[str, Any], name: str, classes: tuple[str, ...]) -> Self:
        try:
            linear = cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the file"
            raise ValueError(f"not a {name} model ({where}: {first['msg']})") from None
        if (linear.model, linear.classes) != (name, classes):
            raise ValueError(f"not a {name} model with the classes {', '.join(classes)}")
        # For inference only: in this form it cannot be written back as JSON.
        return linear.model_copy(update={"weights": Packed(linear.weights, len(classes))})

    def probabilities(self, features: Mapping[str, float]) -> dict[str, float]:
        rows, values = [self.bias], [1.0]
        for feature, value in features.items():
            if row := self.weights.get(key(feature)):
                rows.append(row)
                values.append(value)
        scores = [sum(map(mul, column, values)) for column in zip(*rows, strict=True)]
        top = max(scores)
        odds = [math.exp(score - top) for score in scores]
        return {name: part / sum(odds) for name, part in zip(self.classes, odds, strict=True)}
