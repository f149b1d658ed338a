"""Noticing that some files may have changed, however they are saved."""

import logging
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

log = logging.getLogger(__name__)

# Not reads, and on Linux not each write: the database may share a folder with a watched file.
_KINDS: list[type[events.FileSystemEvent]] = [
    events.FileClosedEvent if sys.platform == "linux" else events.FileModifiedEvent,
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
]


class Watcher(events.FileSystemEventHandler):
    """Calls `changed`, from another thread, when a file or a folder on the way to it changes."""

    def __init__(self, changed: Callable[[], object]) -> None:
        self._changed = changed
        self._relevant: frozenset[str] = frozenset()
        self._watches: dict[Path, ObservedWatch | None] = {}
        self._gone: set[str] = set()
        self._observer = Observer()
        self._observer.start()

    def follow(self, files: Iterable[Path]) -> bool:
        """Watch each file's nearest existing folder. True if one was not being watched."""
        named = set(files)
        targets = named | {Path(os.path.realpath(file)) for file in named}
        self._relevant = frozenset(str(p) for file in targets for p in (file, *file.parents))
        folders = {_nearest_folder(file) for file in targets}
        # The watch on a deleted folder stays silent when another takes its name.
        gone, self._gone = self._gone, set()
        for folder in [f for f in self._watches if f not in folders or str(f) in gone]:
            if watch := self._watches.pop(folder):
                with suppress(KeyError, OSError):
                    self._observer.unschedule(watch)
        new = folders - self._watches.keys()
        for folder in new:
            self._watches[folder] = self._schedule(folder)
        return bool(new)

    def _schedule(self, folder: Path) -> ObservedWatch | None:
        try:
            return self._observer.schedule(self, str(folder), event_filter=_KINDS)
        except OSError as error:
            log.warning("Cannot watch %s (%s); its files are checked at each event", folder, error)
            return None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        source = os.fsdecode(event.src_path)
        if source in self._relevant or os.fsdecode(event.dest_path) in self._relevant:
            self._gone.add(source)
            self._changed()

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()


def _nearest_folder(file: Path) -> Path:
    # Unlike Path.is_dir, this is false for a name that is too long or not ours to see.
    return next(folder for folder in file.parents if os.path.isdir(folder))  # noqa: PTH112
