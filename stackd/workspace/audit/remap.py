"""Runs as `sitecustomize`, and points an editable install at a scratch copy or a plan's worktree.

It runs in the user's Python, of whatever version, so it uses nothing recent.
"""

import os
import sys

PROJECT = "STACKD_RERUN_OF"
COPY = "STACKD_RERUN_IN"
CHECKOUT = "STACKD_PROJECT"
WORKTREE = "STACKD_WORKTREE"


def _inside(path: str, old: str, new: str) -> str:
    real = os.path.realpath(path) + "/"
    inside = real.startswith(old + "/") and not path.startswith(new)
    return new + real[len(old) : -1] if path and inside else path


def _moved(path: str) -> str:
    env = os.environ
    # Unlike a scratch copy, a worktree has no copy of an environment that lies in the checkout.
    installed = "site-packages" in path or path.startswith(sys.base_prefix + "/lib/python")
    if WORKTREE in env and CHECKOUT in env and not installed:
        path = _inside(path, env[CHECKOUT], env[WORKTREE])
    return _inside(path, env[PROJECT], env[COPY]) if PROJECT in env else path


def _redirect() -> None:
    here = os.path.dirname(__file__)  # noqa: PTH120
    sys.path[:] = [_moved(path) for path in sys.path if path != here]
    # Setuptools and hatch may map each package to its place instead.
    finders = [vars(m) for name, m in list(sys.modules.items()) if name.startswith("__editable__")]
    mappings = [finder.get("MAPPING", {}) for finder in finders]
    for mapping in mappings + [getattr(each, "_redirections", {}) for each in sys.meta_path]:
        mapping.update({package: _moved(path) for package, path in mapping.items()})
    for places in (
        places for finder in finders for places in finder.get("NAMESPACES", {}).values()
    ):
        places[:] = map(_moved, places)
    # This file hides any other of its name, which must still run.
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = ours


if __name__ == "sitecustomize":
    _redirect()
