"""Choosing what `stackd report` is about."""

from pathlib import Path

from stackd.errors import UserError
from stackd.plans import overview
from stackd.store.history import History
from stackd.views.report import page, plan, story


def render(project: str, session: str | None, file: Path | None) -> tuple[str, str]:
    """The page and its subject: what is named, or else whichever was active last."""
    if file and session:
        raise UserError("Give --session or --plan, not both.")
    if file:
        runs = [run for run in overview.last_runs() if run.plan == str(file.resolve())]
        if not runs:
            raise UserError(f"{file} has not been run. `stackd plan show` lists its tasks.")
    else:
        with History.open() as history:
            seen = max((row.seen for row in history.sessions(project)), default=0)
        runs = [] if session else [r for r in overview.last_runs(project) if r.at * 1000 > seen]
    if runs:
        return plan.render(runs[0]), Path(runs[0].plan).name
    told = story.read(project, session)
    return page.render(told), told.summary.session
