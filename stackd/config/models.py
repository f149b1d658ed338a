"""Loading the trained models: the shipped ones, or those that a policy names."""

import json
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from stackd.assets import ASSETS
from stackd.config import disk
from stackd.errors import UserError
from stackd.policy.model import Policy
from stackd.text import one_line
from stackd.words.reader import Reader

MAX_BYTES = 16 * 1024 * 1024
_Version = tuple[int, ...]


def reader(policy: Policy) -> tuple[Reader, list[str]]:
    """The reader, and a warning for each of the policy's model files that does not load."""
    named = {kind: Path(name) for kind, name in policy.models.model_dump().items() if name}
    found, problems = _reader(tuple((kind, path, _version(path)) for kind, path in named.items()))
    return found, list(problems)


def _version(path: Path) -> _Version:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_ctime_ns


@lru_cache(maxsize=4)
def _reader(named: tuple[tuple[str, Path, _Version], ...]) -> tuple[Reader, tuple[str, ...]]:
    if not named:
        return _shipped_reader(), ()
    weights, best, problems = _shipped_weights(), _shipped_reader(), []
    for kind, path, _ in named:
        try:
            tried = {**weights, kind: _weights(path)}
            weights, best = tried, Reader(**tried)
        except UserError as error:
            problems.append(f"{error} The shipped {kind} model is used.")
        except (ValueError, RecursionError) as error:
            problems.append(
                f"{path}: it is not a {kind} model ({one_line(str(error))}). "
                "The shipped one is used."
            )
    return best, tuple(problems)


@cache
def _shipped_reader() -> Reader:
    return Reader(**_shipped_weights())


def _shipped_weights() -> dict[str, Any]:
    kinds = Policy().models.model_dump()
    return {kind: _weights(ASSETS / "models" / f"{kind}.json") for kind in kinds}


def _weights(path: Path) -> dict[str, Any]:
    data = disk.read(path, MAX_BYTES)
    if data is None:
        raise UserError(f"{path}: there is no such file.")
    # Weights are rounded, so most repeat, and equal ones can share their memory.
    weights = json.loads(data, parse_float=cache(float))
    if not isinstance(weights, dict):
        raise ValueError("it holds no JSON object")
    return weights
