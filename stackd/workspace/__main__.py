"""The workspace process, which the plugin starts as its child and speaks to on stdio."""

import os
import signal
import sys


def main() -> None:
    # The terminal sends these to the host and to us; the host ends us by closing stdin.
    # Children would inherit SIG_IGN, but not a handler.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    # If the host left this ignored, every child would seem to have exited with 0.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if len(sys.argv) != 2:
        sys.exit("Usage: python -m stackd.workspace DIRECTORY")

    from stackd.workspace.requests import Workspace
    from stackd.workspace.server import Server

    Server(Workspace(sys.argv[1])).serve()
    # Do not wait for a thread that is stuck in git. Every answer has been flushed.
    os._exit(0)


if __name__ == "__main__":
    main()
