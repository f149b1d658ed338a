"""Reading a file of cases."""

from pathlib import Path
from typing import Annotated, Any, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from stackd.config import disk, policy_file
from stackd.errors import UserError
from stackd.events.outbound import Action
from stackd.lab.cases.script import Move
from stackd.lab.recordings.recording import mistake
from stackd.text import one_line

SUFFIX = ".cases.toml"
ANYTHING = "..."
_MAX_BYTES = policy_file.MAX_BYTES
_MAX_EVENTS = 10_000


def _expectation(text: str) -> str:
    words = text.lower().split()
    if words != [ANYTHING] and not (0 < len(words) <= 3 and words[0] in get_args(Action)):
        raise ValueError(
            f'write "ACTION [REASON] [applied|advice]" or "{ANYTHING}", '
            f"where ACTION is one of {', '.join(get_args(Action))}"
        )
    return " ".join(words)


class Case(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str
    env: dict[str, str] = {}
    events: list[Move] = []
    replay: Annotated[str, Field(pattern=r"^[^\x00]*$")] = ""
    expect: list[Annotated[str, AfterValidator(_expectation)]]

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.events) == bool(self.replay):
            raise ValueError("give either events or replay")
        if self.replay and self.env:
            raise ValueError("env goes with events; a recording has its own")
        if sum(move.size for move in self.events) > _MAX_EVENTS:
            raise ValueError(f"it has more than {_MAX_EVENTS:,} events")
        return self


def pair(path: Path) -> tuple[Path, Path]:
    """A policy file and its cases, given either."""
    if path.name.lower().endswith(SUFFIX):
        return path.parent / f"{path.name[: -len(SUFFIX)]}.toml", path
    return path, path.parent / (path.stem + SUFFIX)


def read(path: Path) -> list[Case]:
    table = _table(path)
    found = table.pop("case", None)
    if table or not found or not isinstance(found, list):
        raise UserError(f"{path}: it should hold only cases, each under a line [[case]].")
    cases = []
    for number, fields in enumerate(found, 1):
        try:
            cases.append(Case.model_validate(fields))
        except ValidationError as error:
            name = fields.get("name", "") if isinstance(fields, dict) else ""
            raise mistake(f"{path}, case {number} {one_line(str(name))}".rstrip(), error) from None
    return cases


def _table(path: Path) -> dict[str, Any]:
    data = disk.read(path, _MAX_BYTES)
    if data is None:
        raise UserError(f"{path}: there is no such file. docs/tuning.md shows how to write cases.")
    return policy_file.table(path, data)
