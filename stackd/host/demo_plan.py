"""`stackd demo --plan`: four tasks with a conflict and a question, under the real stackd."""

import subprocess
from functools import partial

import click

from stackd.host import demo
from stackd.host.headless import process
from stackd.host.headless.result import EXIT_STATUS
from stackd.host.interface import Host
from stackd.host.scripted import Reply, bash, say
from stackd.host.scripted.request import Request

_PLAN = """\
- [ ] Tell leap years
  id: leap
  check: `python3 -B -c "import leap; assert not leap.is_leap(1900)"`
- [ ] Name the months
  id: months
  after: none
  check: `python3 -B -c "import months; assert len(months.NAMES) == 12"`
- [ ] Count a year's days
  id: days
  after: leap
  check: `python3 -B -c "import days; assert days.days_in(2000) == 366"`
- [ ] Say when a week starts
  id: week
  after: months
  check: `python3 -B -c "from week import FIRST_DAY"`
"""
_CODE = {
    "leap": "from calendar import isleap as is_leap",
    "months": "import calendar; NAMES = calendar.month_name[1:]",
    "days": "from leap import is_leap; days_in = lambda year: 365 + is_leap(year)",
    "week": 'FIRST_DAY = "Monday"',
}
_ANSWER = "Monday"
_INTRODUCTION = f"""\
This is the real stackd and the real {{host}}, in a temporary project. The model is scripted:
two tasks will edit the same line of NEWS.md, and one will ask a question.

$ cat plan.md
{_PLAN}"""
_CONCLUSION = """
Each task landed as one commit, and only after its checks had passed on the merged files.
The question held back one task, not the plan. The checkout itself was never touched.

To use it on your own work: stackd install{flag}, then stackd plan run FILE{flag}"""


def play(host: Host) -> int:
    process.find(host)
    flag = demo.flag_for(host)
    click.echo(_INTRODUCTION.format(host=host.title))
    with demo.stage(host, {"plan.md": _PLAN, "NEWS.md": "# News\n"}) as (env, model):
        for name in _CODE:
            model.script(partial(_agent, name), when=f"Task {name}:")

        def typed(line: str) -> int:
            click.secho(f"$ stackd {line}", bold=True)
            status = demo.aloud(env, *line.split())
            click.echo()
            return status

        run = f"plan run plan.md --jobs 2{flag}"
        status = typed(run)
        if status == EXIT_STATUS["needs_you"]:
            status = typed(f"plan answer plan.md week {_ANSWER}") or typed(run)
        if status == 0:
            click.secho("$ git log --oneline stackd/plan", bold=True)
            log = ["git", "--no-pager", "log", "--oneline", "stackd/plan"]
            subprocess.run(log, env=env, cwd=env["PWD"], check=True)
            click.echo(_CONCLUSION.format(flag=flag))
    return status


def _agent(name: str, request: Request) -> Reply:
    work = f"echo '{_CODE[name]}' > {name}.py"
    if "conflicts with" in request.last:
        reply = bash("kept=$(grep -v '^[<=>|]' NEWS.md) && echo \"$kept\" > NEWS.md")
    elif name == "week" and not (request.results or _ANSWER in request.last):
        reply = say("Should a week start on Sunday or on Monday?")
    elif request.results:
        reply = say(f"{name}.py is written.")
    else:
        reply = bash(f"{work} && echo '- {name}.py' >> NEWS.md" if name != "days" else work)
    return reply.but(delay=demo.pace())
