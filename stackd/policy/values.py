"""The kinds of value that policy keys take."""

from typing import Annotated

import re2
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from stackd.redact import holds_secret

# RE2 matches in linear time, so no pattern of the user's can hang the daemon.
_PATTERN_OPTIONS = re2.Options()
_PATTERN_OPTIONS.case_sensitive = False
_PATTERN_OPTIONS.log_errors = False


def lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def no_bool(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    return value


def matches(expression: str, text: str) -> bool:
    return re2.search(expression, text, _PATTERN_OPTIONS) is not None


def pattern(value: str) -> str:
    try:
        matches(value, "")
    except re2.error as error:
        raise ValueError(f"it is not an RE2 expression ({error.args[0].decode()})") from None
    return value


def check_command(value: str) -> str:
    if not value.strip():
        raise ValueError("the command is empty")
    if holds_secret(value):
        raise ValueError("the command holds a secret; put that in a variable and write $NAME")
    return value.strip()


def command_pattern(value: str) -> str:
    if (words := value.split()) and words[0].startswith("-"):
        raise ValueError("it must begin with a program's name")
    if len(value) > 200 or any(mark in value for mark in ("&&", "||", " | ", ";", "\n")):
        raise ValueError("it must be one command, of 200 characters at most")
    return check_command(" ".join(words))


def glob(value: str) -> str:
    # A later layer could lift an earlier one's pattern with `!`.
    if not (value := value.strip()) or value.startswith("!") or not value.isprintable():
        raise ValueError("a pattern must be one line, not empty, and not begin with !")
    return value


Percent = Annotated[int, Field(ge=0, le=100), BeforeValidator(no_bool)]
Whole = Annotated[int, Field(ge=0, le=10**12), BeforeValidator(no_bool)]
Positive = Annotated[int, Field(ge=1, le=10**12), BeforeValidator(no_bool)]
Amount = Annotated[float, Field(gt=0, le=10**6), BeforeValidator(no_bool)]
Share = Annotated[float, Field(gt=0, le=1), BeforeValidator(no_bool)]
Lower = BeforeValidator(lowered)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)
