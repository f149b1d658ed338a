"""`stackd plan answer`: keeping the user's words for a parked task."""

from stackd.errors import UserError
from stackd.plans import overview
from stackd.plans.plan import Plan, fold
from stackd.plans.store import Store
from stackd.text import one_line

_NOT_PARKED = {
    "merged": "has landed",
    "done": "is done",
    "running": "is running",
    "waiting": "has not started",
}


def give(plan: Plan, name: str, text: str) -> overview.Overview:
    """Store the answer, in place of one that no run has taken yet."""
    now, kept = overview.current(plan), Store.latest(plan.file)
    parked = [task.id for task in now.tasks if task.reason]
    hint = f"These take one: {one_line(', '.join(parked), 300)}" if parked else "No task takes one."
    view = next((task for task in now.tasks if fold(task.id) == fold(name)), None)
    if view is None:
        raise UserError(f'The plan has no task "{one_line(name)}" to answer. {hint}')
    if kept is None or view.id not in parked:
        state = _NOT_PARKED.get(view.status, "has asked nothing")
        raise UserError(f"The task {view.id} {state}, so it takes no answer. {hint}")
    kept.save_answer(plan.by_id[view.id].key, text)
    if not now.running:
        view.answered, now.outcome = True, "needs_you"
        now.summary = "An answer waits for the plan's next run."
        overview.save(kept, now)
    return now
