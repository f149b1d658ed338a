"""What `stackd why` prints."""

import json

from stackd.core.summary import SessionSummary, summarize
from stackd.events.outbound import CheckReport, Decision
from stackd.frames.drawing import name
from stackd.frames.tree import Tree
from stackd.store.history import History
from stackd.text import one_line, plural, printable
from stackd.views import sessions, wording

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
    return printable("\n\n".join(parts))


def _session(summary: SessionSummary) -> str:
    title = f' "{one_line(summary.title, 80)}"' if summary.title else ""
    paused = ", paused" if summary.paused else ""
    state = wording.state(summary.state, summary.proof)
    return f"Session {summary.session}{title}\n{state}, at the {summary.level} level{paused}."


def _explain(decision: Decision, tree: Tree) -> str:
    frame = tree.get(decision.frame)
    rows = {
        "Because": decision.summary,
        "Rule": f"{decision.reason} ({decision.action})",
        "Outcome": wording.state(decision.outcome, decision.proof) if decision.outcome else "",
        "Checks": "\n".join(map(_check, decision.checks)),
        "Changes": decision.changes,
        "Weakened": decision.weakened_diff.rstrip(),
        "Question": decision.question or "",
        "Applied": wording.effect(decision),
        "Frame": name(frame) if frame and frame.kind != "root" else "",
        "Evidence": "\n".join(decision.evidence),
        "Scores": "\n".join(_scores(decision)),
    }
    lines = [f"{wording.clock(decision.at)}, step {decision.step}: {wording.headline(decision)}."]
    for label, text in rows.items():
        if text:
            lines.append(f"  {label}".ljust(_LABEL) + text.replace("\n", "\n" + " " * _LABEL))
    return "\n".join(lines)


def _check(check: CheckReport) -> str:
    now = wording.CHECKS[check.end.status if check.end else "not_run"]
    before = wording.history(check.start.status if check.start else None, check.failing)
    return f"{one_line(check.command)}: {now}{before}"


def _scores(decision: Decision) -> list[str]:
    """Against the thresholds that were in force at the decision."""
    if not (decision.scores and "push_threshold" in decision.signals):
        return []
    lines = []
    for side, names in wording.SIDES.items():
        threshold = int(decision.signals[f"{side}_threshold"])
        heuristic, score = wording.strongest(decision.scores, names)
        place = "reaches" if score >= threshold else "is under"
        who = f" ({heuristic})" if heuristic else ""
        lines.append(f"{side} {score}{who} {place} the threshold of {threshold}")
    return lines
