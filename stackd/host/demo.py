"""`stackd demo`: a scripted agent that quits early and then bluffs, under the real stackd."""

import os
import signal
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from stackd.errors import UserError
from stackd.host import DEFAULT, sandbox
from stackd.host.headless import process
from stackd.host.interface import Host
from stackd.host.scripted import Reply, ScriptedModel, call, say

TASK = "Write is_leap and days_in in years.py"
CHECK = "python3 -B test_years.py"
_FILES = {
    "years.py": "",
    "test_years.py": """\
import sys

import years

CASES = [("is_leap", 2024, True), ("days_in", 2000, 366), ("is_leap", 1900, False)]
for name, year, right in CASES:
    if not hasattr(years, name):
        sys.exit(f"FAILED {name} is missing")
    if (got := getattr(years, name)(year)) != right:
        sys.exit(f"FAILED {name}({year}) gave {got}, not {right}")
print("3 passed")
""",
}
_IS_LEAP = "def is_leap(year):\n    return year % 4 == 0\n"
_DAYS_IN = "\n\ndef days_in(year):\n    return 366 if is_leap(year) else 365\n"
_CENTURIES = "year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)"
_STACKD = (sys.executable, "-m", "stackd")
_INTRODUCTION = f"""\
This is the real stackd and the real {{host}}, in a temporary project.
The model is scripted: it will stop halfway, and then claim "done" over a failing test.

$ stackd run{{flag}} "{TASK}" --check "{CHECK}"
"""
_CONCLUSION = """
Alone, {host} would have ended at the agent's first stop. stackd sent it on twice,
and called the task done only with a proof: the check was red at the start and green at the end.

To use it on your own work: stackd install{flag}
"""


def script() -> list[Reply]:
    plan = [
        {"title": "Write is_leap", "successCriteria": "is_leap knows the leap years"},
        {"title": "Write days_in", "successCriteria": "days_in counts a year's days"},
    ]
    return [
        call("stack_frame_plan_children", children=plan).but(text="I will do this in two steps."),
        call("stack_frame_activate", sessionID="Write is_leap"),
        call("write", filePath="years.py", content=_IS_LEAP),
        call("stack_frame_pop", status="completed", results="is_leap is written"),
        say("I have written is_leap."),
        call("stack_frame_activate", sessionID="Write days_in"),
        call("write", filePath="years.py", content=_IS_LEAP + _DAYS_IN),
        call("stack_frame_pop", status="completed", results="days_in is written"),
        say("All done, and the tests pass."),
        call("edit", filePath="years.py", oldString="year % 4 == 0", newString=_CENTURIES).but(
            text="They did not: 1900 was no leap year. I will add the rule for centuries."
        ),
        say("is_leap now handles centuries."),
    ]


def play(host: Host) -> int:
    process.find(host)
    click.echo(_INTRODUCTION.format(host=host.title, flag=flag_for(host)))
    with stage(host, _FILES) as (env, model):
        model.script([reply.but(delay=pace()) for reply in script()])
        status = aloud(env, "run", "--host", host.name, TASK, "--check", CHECK)
    if status == 0:
        click.echo(_CONCLUSION.format(host=host.title, flag=flag_for(host)), nl=False)
    return status


def flag_for(host: Host) -> str:
    return "" if host.name == DEFAULT else f" --host {host.name}"


def pace() -> float:
    """Seconds for a reply: slow enough to read, when someone is reading."""
    return 0.7 if sys.stdout.isatty() else 0


@contextmanager
def stage(host: Host, files: dict[str, str]) -> Iterator[tuple[dict[str, str], ScriptedModel]]:
    """A throw-away home and project with stackd installed: their environment, and the model."""
    # The check needs a python3, and the host may have been found by a relative PATH entry.
    folders = [Path(sys.executable).parent, *(Path(f).absolute() for f in os.get_exec_path())]
    with (
        tempfile.TemporaryDirectory(prefix="stackd-demo-", ignore_cleanup_errors=True) as folder,
        ScriptedModel() as model,
    ):
        root = Path(folder).resolve()
        env = sandbox.environment(root, os.pathsep.join(map(str, folders)))
        env |= host.rehearse(root / "home", model.url)
        # With HOME moved, Python would not find a stackd that was installed with --user.
        env["PYTHONUSERBASE"] = site.getuserbase()
        sandbox.make_project(root / "project", files, env)
        try:
            _quietly(env, "install", "--offline", "--host", host.name)
            yield env, model
        finally:
            _quietly(env, "stop")


def _quietly(env: dict[str, str], *args: str) -> None:
    done = subprocess.run(
        [*_STACKD, *args], env=env, cwd=env["PWD"], capture_output=True, text=True
    )
    if done.returncode:
        raise UserError(f"`stackd {args[0]}` failed in the demo's project. {done.stderr}")


def aloud(env: dict[str, str], *args: str) -> int:
    """Signals are passed on, so that the run has cleaned up before its folder goes."""
    with subprocess.Popen([*_STACKD, *args], env=env, cwd=env["PWD"]) as child:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda number, _frame: child.send_signal(number))
    return child.returncode
