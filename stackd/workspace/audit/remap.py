"""Runs as `sitecustomize` in a scratch copy, and points an editable install at that copy.

It runs in the user's Python, of whatever version, so it uses nothing recent.
"""

import os
import sys

PROJECT = "STACKD_RERUN_OF"
COPY = "STACKD_RERUN_IN"


def _moved(path: str) -> str:
    project, copy = os.environ[PROJECT], os.environ[COPY]
    real = os.path.realpath(path) + "/"
    inside = real.startswith(project + "/") and not path.startswith(copy)
    return copy + real[len(project) : -1] if path and inside else path


def _redirect() -> None:
    here = os.path.dirname(__file__)  # noqa: PTH120
    sys.path[:] = [_moved(path) for path in sys.path if path != here]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: _moved(path) for package, path in mapping.items()})
    # This file hides any other of its name, which must still run.
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = ours


if __name__ == "sitecustomize" and PROJECT in os.environ:
    _redirect()
