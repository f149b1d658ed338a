"""The words and numbers that all the views share."""

from datetime import datetime

from stackd.core.summary import SessionSummary
from stackd.core.wording import TITLES
from stackd.events.outbound import Decision
from stackd.events.reasons import Reason
from stackd.scoring.verdict import POPS, PUSHES
from stackd.session.checks import trend
from stackd.views.status.sessions import PAUSE_IS_OVER

# Those that call for the user come first.
_STATES = (
    *("needs_you", "stuck", "limit", "error"),
    *("working", "checking", "waiting", "done", "stopped", "idle"),
)
STATES: dict[str, str] = {state: TITLES.get(state, state.capitalize()) for state in _STATES}
SIDES: dict[str, list[str]] = {"push": [*PUSHES], "pop": [*POPS]}
CHECKS = {
    "not_run": "not run on the latest files",
    "running": "running",
    "passed": "passes",
    "failed": "fails",
    "timeout": "timed out",
    "not_found": "could not start",
}
PROOFS = {"proven": "proven", "unbroken": "checks pass, no proof", "none": "no proof"}
_STARTS = {"passed": "passed", "failed": "failed", "timeout": "timed out", "not_found": "missing"}
# What stackd did, and the same as something that it would do.
_ACTIONS = {
    "continue": ("Continued the agent", "continue the agent"),
    "stop": ("Let the agent stop", "let the agent stop"),
    "ask": ("Handed over to you", "hand over to you"),
    "wait": ("Waited", "wait"),
    "push": ("Opened a frame for the failure", ""),
    "pop": ("Ended a frame", ""),
}


def state(name: str, proof: str | None) -> str:
    """A session's state. "Done" is always followed by how well it is proven."""
    return STATES[name] + (f" ({PROOFS[proof]})" if name == "done" and proof else "")


def news(summary: SessionSummary) -> str:
    """The sentence of a session's outcome, as it is true now."""
    over = summary.reason == Reason.PAUSED and not summary.paused
    return PAUSE_IS_OVER if over else summary.summary


def history(start: str | None, failing: list[int]) -> str:
    """How a check has gone so far: by its failing tests, or else by its status at the start."""
    if counts := trend(failing):
        return f" ({counts})"
    return f" ({_STARTS[start]} at the start)" if start else ""


def headline(decision: Decision) -> str:
    done, would = _ACTIONS[decision.action]
    if decision.applied:
        if decision.outcome == "done":
            return "Called the task done"
        gave_up = decision.action == "stop" and decision.outcome in ("stuck", "limit")
        return "Stopped the agent" if gave_up else done
    if decision.action in ("push", "pop"):
        return "Advised the agent"
    return "Did not judge" if decision.reason == "manual" else f"Would {would}"


def score(decision: Decision) -> str:
    """The score that caused a decision, and the key that sets its threshold. Empty for others."""
    side = next((side for side, names in SIDES.items() if decision.reason in names), "")
    threshold = decision.signals.get(f"{side}_threshold")
    value = decision.scores.get(decision.reason)
    if not (isinstance(threshold, int) and value and value >= threshold):
        return ""
    return f"{value} of 100, and autonomy.{side}_threshold was {threshold}"


def clock(at: int, form: str = "%H:%M:%S") -> str:
    # A host may stamp an event with any time, and the calendar ends in the year 9999.
    return datetime.fromtimestamp(min(at / 1000, 2.5e11)).astimezone().strftime(form)


def duration(milliseconds: float) -> str:
    """Its largest unit, and the next one."""
    minutes, seconds = divmod(round(max(0, milliseconds) / 1000), 60)
    hours, minutes = divmod(minutes, 60)
    parts = [(hours // 24, "d"), (hours % 24, "h"), (minutes, "m"), (seconds, "s")]
    first = next((place for place, (count, _) in enumerate(parts) if count), 0)
    return " ".join(f"{count}{unit}" for count, unit in parts[first : first + 2] if count) or "0s"


def amount(number: float) -> str:
    for size, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{float(f'{number / size:.3g}'):g}{unit}"
    return f"{number:g}"


def dollars(cost: float) -> str:
    return "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}".removesuffix(".00")
