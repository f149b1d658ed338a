"""The `--host` option, which several commands share."""

from collections.abc import Callable
from typing import Any

import click

from stackd import host


def option(default: str = host.DEFAULT) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    choice = click.Choice(host.NAMES, case_sensitive=False)
    return click.option("--host", "name", type=choice, help=f"The default is {default}.")
