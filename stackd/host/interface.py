"""What stackd's commands need of a host."""

import queue
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from stackd.events.inbound import Lack
from stackd.host.headless.activity import Activity, Question, Task

Status = Literal["ok", "warning", "problem"]
Results = Iterator[tuple[Status, str, str]]
"""For `doctor`: how it stands, what was found, and the fix."""


class Install(NamedTuple):
    place: Path
    in_project: bool


class Driver(ABC):
    """A headless process of a host, for one `stackd run`. Threads keep the attributes current."""

    title: str
    halts = True
    """It ends a turn when stackd says so. Otherwise the run must end the host."""

    def __init__(self) -> None:
        self.activity: queue.Queue[Activity] = queue.Queue()
        self.questions: queue.Queue[Question] = queue.Queue()
        self.refused: list[str] = []
        self.session: str | None = None
        self.busy = False
        self.error = ""
        """What ended the latest turn, if something did."""
        self.delay = ""
        """Why it waits before it asks the provider again, if it does."""
        self.budget = 0.0
        """`limits.cost`, for a host that holds to it by itself, and then sets the next two."""
        self.cost: float | None = 0.0
        self.over_budget = False

    @abstractmethod
    def start(self, task: Task) -> None:
        """Start the host, and return once it has the task."""

    @abstractmethod
    def dismiss(self, question: Question) -> None:
        """Let the agent go on without an answer."""

    @abstractmethod
    def close(self) -> None:
        """End the turn, the host, and all that they started."""

    @property
    @abstractmethod
    def gone(self) -> bool:
        """The process has exited, and what it printed has been read."""

    @property
    @abstractmethod
    def log(self) -> list[str]:
        """The last lines of its standard error."""


class Host(ABC):
    name: str
    """As `--host` takes it, and as a session's `host` begins."""
    title: str
    program: str
    package: str
    """Its name in npm."""
    oldest: tuple[tuple[tuple[int, ...], str], ...]
    """For each major version, in order: the oldest release that is tested, and its package."""
    cannot: tuple[Lack, ...] = ()
    settings: tuple[str, ...] = ()
    """A project's own settings for it, as in `.gitignore`. A plan's worktree needs them too."""

    @property
    def on_path(self) -> bool:
        return shutil.which(self.program) is not None

    @abstractmethod
    def install(self, project: Path | None) -> list[str]:
        """Attach stackd for one project or, with None, for the user. Gives lines to print.

        The last says what to do next.
        """

    @abstractmethod
    def uninstall(self, project: Path | None) -> list[str]:
        """Undo exactly what `install` did."""

    @abstractmethod
    def installs(self, project: Path) -> list[Install]:
        """The installs that the host loads in this project."""

    def warnings(self, project: Path) -> list[str]:
        """What stands in the way of a new install."""
        return []

    @abstractmethod
    def checkups(self) -> dict[str, Callable[[Path], Results]]:
        """`doctor`'s checks of this host in a project, by name. They change nothing."""

    @abstractmethod
    def driver(self, project: Path, env: dict[str, str], note: Callable[[str], None]) -> Driver:
        """The host for a run, not yet started. Raises UserError if it cannot be supervised."""

    @abstractmethod
    def rehearse(self, home: Path, model_url: str) -> dict[str, str]:
        """Set up a throw-away home for the scripted model, and give the variables to add."""
