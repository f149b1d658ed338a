"""The common form into which every format of history is read."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, ValidationError

from stackd.errors import UserError
from stackd.events.inbound import Event
from stackd.policy.model import Policy
from stackd.text import one_line

# The project of a recording that names none. No file is ever touched there.
PROJECT = "/replay"


def well_formed(text: str) -> str:
    """A recorder that cuts text may cut an emoji in two."""
    return text if text.isascii() else text.encode(errors="replace").decode()


Text = Annotated[str, AfterValidator(well_formed)]


class Label(NamedTuple):
    """How a run really went."""

    resolved: bool | None
    judged: bool
    """Somebody has looked for the step at which it starts going in circles."""
    stuck_from: int | None


class Recording(NamedTuple):
    """A piece of history that is replayed from an empty state."""

    entries: Iterable[Event | Policy]
    """Events, and policies, each of which is in force until the next."""
    label: Label | None = None
    single: bool = True
    """It holds one session, and no event twice."""


def mistake(where: str, error: ValidationError) -> UserError:
    detail = error.errors(include_input=False)[0]
    field = ".".join(str(part) for part in detail["loc"])
    cause = detail["msg"].removeprefix("Value error, ")
    return UserError(f"{where}: {one_line(f'{field}: {cause}' if field else cause, 400)}")
