"""Getting a host ready for a run."""

import os
from pathlib import Path

from stackd import __version__, client
from stackd.client.launch import release
from stackd.errors import UserError
from stackd.host import install
from stackd.host.headless import process
from stackd.host.headless.opencode import OpenCode
from stackd.host.headless.opencode1 import OpenCode1
from stackd.host.headless.opencode2 import OpenCode2
from stackd.host.headless.transcript import Transcript
from stackd.workspace import handover


def prepare(project: Path, folder: str, out: Transcript) -> OpenCode:
    """The host, not yet started, with a plugin that will find the run in `folder`."""
    program, version = process.find()
    copies = install.copies(project)
    if not copies:
        raise UserError("stackd is not installed in OpenCode. Run `stackd install` first.")
    for copy in copies:
        if release(copy.version) < release(__version__):
            install.write(copy.folder)
            out.note(f"Updated the plugin in {copy.folder} from {copy.version} to {__version__}.")
    # The daemon brings an older store up to date, so it comes before any reading.
    client.ensure()
    env = {name: value for name, value in os.environ.items() if name != "STACK_CHECK"}
    # OpenCode believes PWD over its real working directory.
    env |= {"STACK_AUTONOMY_LEVEL": "auto", handover.VARIABLE: folder, "PWD": str(Path.cwd())}
    return (OpenCode1 if version < 2 else OpenCode2)(program, env)
