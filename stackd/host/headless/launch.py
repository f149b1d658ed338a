"""Getting a host ready for a run."""

import os
from pathlib import Path

from stackd import client, host
from stackd.host.headless.transcript import Transcript
from stackd.host.interface import Driver
from stackd.workspace import handover


def prepare(name: str, project: Path, folder: str, out: Transcript) -> Driver:
    """The host, not yet started, with an adapter that will find the run in `folder`."""
    env = {name: value for name, value in os.environ.items() if name != "STACK_CHECK"}
    # OpenCode believes PWD over its real working directory.
    env |= {"STACK_AUTONOMY_LEVEL": "auto", handover.VARIABLE: folder, "PWD": str(Path.cwd())}
    driver = host.named(name).driver(project, env, out.note)
    # The daemon brings an older store up to date, so it comes before any reading.
    client.ensure()
    return driver
