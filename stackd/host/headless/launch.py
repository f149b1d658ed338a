"""Getting a host ready for a run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stackd import client, host, paths
from stackd.client import locks
from stackd.host.headless.transcript import Transcript
from stackd.host.interface import Driver
from stackd.workspace import handover

_LONGEST_WAIT_SECONDS = 60


@contextmanager
def one_start_at_a_time() -> Iterator[None]:
    """Hosts that start together race to create or migrate their own database, and one dies."""
    descriptor = locks.acquire(paths.state_dir() / "host-start.lock", _LONGEST_WAIT_SECONDS)
    try:
        yield
    finally:
        if descriptor is not None:
            os.close(descriptor)


def prepare(name: str, project: Path, folder: str, out: Transcript) -> Driver:
    """The host, not yet started, with an adapter that will find the run in `folder`."""
    env = {name: value for name, value in os.environ.items() if name != "STACK_CHECK"}
    # OpenCode believes PWD over its real working directory.
    env |= {"STACK_AUTONOMY_LEVEL": "auto", handover.VARIABLE: folder, "PWD": str(Path.cwd())}
    with one_start_at_a_time():
        driver = host.named(name).driver(project, env, out.note)
    # The daemon brings an older store up to date, so it comes before any reading.
    client.ensure()
    return driver
