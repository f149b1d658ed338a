"""Labelled stops, read from JSON lines and split by the owner of their repository."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from stackd.assets import ASSETS
from stackd.errors import UserError
from stackd.lab import lines
from stackd.words import closing, effort
from stackd.words.reader import Kind

FOLDS = 5
# The kinds of stop that did not give up, unless a label says so. A question may have.
_NOT_GIVING_UP = ("report", "check_in", "approval")


def _normal_label(value: Any) -> Any:
    """`Check-in` is `check_in`, and an empty label is no label."""
    if not isinstance(value, str):
        return value
    return value.strip().lower().replace("-", "_").replace(" ", "_") or None


class Stop(BaseModel):
    """One line of a file. Other keys are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    final_text: str
    kind: Annotated[Kind | None, BeforeValidator(_normal_label)] = None
    switch: Annotated[bool | None, BeforeValidator(_normal_label)] = None
    gave_up: Annotated[bool | None, BeforeValidator(_normal_label)] = None
    request: str | None = None
    next_user: str | None = None
    repo: str | None = None

    @model_validator(mode="after")
    def _switch_has_its_message(self) -> "Stop":
        if self.switch is not None and self.next_user is None:
            raise ValueError("a `switch` label needs `next_user`")
        return self

    @property
    def owner(self) -> str:
        return (self.repo or "").strip().lower().removesuffix("/").rsplit("/", 1)[0]

    @property
    def exchange(self) -> tuple[str, str, str]:
        return self.request or "", self.final_text, self.next_user or ""

    @cached_property
    def closing(self) -> list[closing.Line]:
        return closing.read(self.final_text)

    @cached_property
    def sentences(self) -> list[str]:
        return effort.sentences(self.final_text)


def parse(row: dict[str, Any], where: str) -> Stop:
    try:
        return Stop.model_validate(row)
    except ValidationError as error:
        first = error.errors()[0]
        field = "".join(f"`{part}`: " for part in first["loc"])
        raise UserError(f"{where}: {field}{first['msg'].removeprefix('Value error, ')}") from None


def read(paths: Iterable[Path]) -> list[Stop]:
    """The labelled stops. A line with no `final_text` labels the stop that has its `id`."""
    stops = [s for s in _joined(paths) if (s.kind, s.switch, s.gave_up) != (None, None, None)]
    if not stops:
        raise UserError(
            "no labelled stops: give each line a `kind`, a `gave_up`, or a `switch` and `next_user`"
        )
    return stops


def _joined(paths: Iterable[Path]) -> Iterator[Stop]:
    stops: list[tuple[dict[str, Any], str]] = []
    labels: list[tuple[dict[str, Any], str]] = []
    for path in paths:
        for number, row in lines.read(path):
            is_label = "id" in row and "final_text" not in row
            (labels if is_label else stops).append((row, f"{path}, line {number}"))
    by_id = {str(row["id"]): row for row, _ in stops if "id" in row}
    for row, where in stops:
        parse(row, where)
    for label, where in labels:
        if (stop := by_id.get(str(label["id"]))) is None:
            raise UserError(f"{where}: no `final_text`, and no stop in these files has this `id`")
        stop.update(label)
        parse(stop, where)
    return (parse(row, where) for row, where in stops)


def examples(model: str) -> list[Stop]:
    """Short texts in many languages that every training includes, since real ones are rare."""
    return read([ASSETS / "models" / f"{model}.examples.jsonl"])


class Written(Stop):
    language: str


def requests() -> list[Written]:
    """Requests, most without a question mark, and statements that only look like requests."""
    rows = lines.read(ASSETS / "models" / "last_words.sentences.jsonl")
    return [Written.model_validate(row) for _, row in rows]


def example_sentences() -> list[tuple[str, str]]:
    """Single sentences, each with its class in the give-up model."""
    rows = lines.read(ASSETS / "models" / "gave_up.examples.jsonl")
    return [(row["sentence"], row["says"]) for _, row in rows]


def judged_for_giving_up(stops: Sequence[Stop]) -> list[Stop]:
    """Nothing unless some stop has a `gave_up` label. Reports and offers need none."""
    if all(stop.gave_up is None for stop in stops):
        return []
    return [stop for stop in stops if stop.gave_up is not None or stop.kind in _NOT_GIVING_UP]


def by_owner(stops: Sequence[Stop]) -> bool:
    """Whether there are owners enough to hold some out."""
    return len({stop.owner for stop in stops}) >= FOLDS


def folds(stops: Sequence[Stop]) -> Iterator[tuple[list[int], list[int]]]:
    """Indexes to train on and to test on. No owner is on both sides, or with few, no text is."""
    whole_owners = by_owner(stops)
    groups = [
        stop.owner if whole_owners else str(zlib.crc32(stop.final_text.encode(errors="replace")))
        for stop in stops
    ]
    sizes, fold_of = [0] * FOLDS, {}
    for group, size in sorted(Counter(groups).items(), key=lambda item: (-item[1], item[0])):
        fold_of[group] = sizes.index(min(sizes))
        sizes[fold_of[group]] += size
    for fold in sorted(set(fold_of.values())):
        yield (
            [i for i, group in enumerate(groups) if fold_of[group] != fold],
            [i for i, group in enumerate(groups) if fold_of[group] == fold],
        )
