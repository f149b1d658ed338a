"""What `stackd why` prints."""

import json

from stackd.core.summary import SessionSummary, summarize
from stackd.core.wording import gist
from stackd.events.outbound import CheckReport, Decision
from stackd.events.reasons import ONLY_ASKS, Reason
from stackd.frames.drawing import name
from stackd.frames.tree import Tree
from stackd.session.checks import describe
from stackd.store import glance
from stackd.store.history import History
from stackd.store.reading import snapshot
from stackd.text import one_line, plural, printable
from stackd.views import sessions, wording
from stackd.views.status.sessions import way_on

_LABEL = 12


def show(path: str, wanted: str | None, everything: bool, as_json: bool) -> str:
    with History.open() as history:
        session = sessions.find(history, path, wanted)
        decisions = history.decisions(path, session) if session else []
        if as_json:
            dumped = [decision.model_dump() for decision in decisions]
            return json.dumps(dumped if everything else next(reversed(dumped), None), indent=2)
        if session is None:
            return printable(sessions.none_yet(path))
        project = history.project(path)
        summary = summarize(project, session, sessions.rules(history, path))

    shown = decisions if everything else decisions[-1:]
    parts = [_session(summary), *(_explain(each, project.tree) for each in shown)]
    if not decisions:
        parts.append("Nothing is decided yet. stackd decides when the agent stops or struggles.")
    elif earlier := len(decisions) - len(shown):
        parts.append(f"--all adds {plural(earlier, 'earlier decision')}.")
    if summary.outcome not in (None, "done") and not summary.paused:
        parts += _way_on(path, session)
    return printable("\n\n".join(parts))


def _way_on(path: str, session: str) -> list[str]:
    with snapshot() as sql:
        found = [each for each in glance.sessions(sql) if each[:2] == (path, session)]
    return [
        f"To go on{'' if each.headless else ', write in its window, or'}:\n  {way_on(each)}"
        for each in found
    ]


def _session(summary: SessionSummary) -> str:
    title = f' "{one_line(summary.title, 80)}"' if summary.title else ""
    paused = ", paused" if summary.paused else ""
    state = wording.state(summary.state, summary.proof)
    now = f" {news}" if (news := wording.news(summary)) != summary.summary else ""
    return f"Session {summary.session}{title}\n{state}, at the {summary.level} level{paused}.{now}"


def _explain(decision: Decision, tree: Tree) -> str:
    frame = tree.get(decision.frame)
    because = gist(decision)
    advises = decision.action in ("push", "pop") and not decision.applied
    told = {because, *(describe(check.end) for check in decision.checks if check.end)}
    rows = {
        "Because": "" if decision.question and decision.reason in ONLY_ASKS else because,
        "Advice": decision.summary if advises else "",
        "Score": wording.score(decision),
        "Outcome": wording.state(decision.outcome, decision.proof) if decision.outcome else "",
        "Checks": "\n".join(map(_check, decision.checks)),
        "Changes": decision.changes,
        "Weakened": decision.weakened_diff.rstrip(),
        "Question": decision.question or "",
        "Frame": name(frame) if frame and frame.kind != "root" else "",
        "Evidence": "\n".join(line for line in decision.evidence if line not in told),
    }
    lines = [f"{wording.clock(decision.at)}, step {decision.step}: {wording.headline(decision)}."]
    if not (decision.applied or advises or decision.reason == Reason.MANUAL):
        lines[0] += " stackd only acts at the auto level: /stack auto"
    for label, text in rows.items():
        if text:
            lines.append(f"  {label}".ljust(_LABEL) + text.replace("\n", "\n" + " " * _LABEL))
    return "\n".join(lines)


def _check(check: CheckReport) -> str:
    now = wording.CHECKS[check.end.status if check.end else "not_run"]
    before = wording.history(check.start.status if check.start else None, check.failing)
    return f"{one_line(check.command)}: {now}{before}"
