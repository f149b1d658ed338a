"""One plan as lines of text, with the tasks that need the user first."""

from pathlib import PurePath

from rich.text import Text

from stackd.plans.overview import LABELS, Overview
from stackd.text import one_line
from stackd.views import wording
from stackd.views.plan_progress import COLOURS, most_telling
from stackd.views.watch import card


def draw(plan: Overview, width: int, height: int) -> list[Text]:
    state = plan.outcome or "working"
    colour = card.COLOURS.get(state, "dim")
    title = f"The plan {one_line(PurePath(plan.plan).name)}"
    left = Text.assemble((f"● {wording.STATES[state]}", f"bold {colour}"), "  ", (title, "bold"))
    notes = [
        one_line(PurePath(plan.project or "").name, 20),
        plan.host,
        one_line(plan.branch or ""),
    ]
    lines = [card.spread(left, Text(" · ".join(filter(None, notes)), "dim"), width)]
    lines.append(Text.assemble(("│ ", colour), plan.counts))
    for task in most_telling(plan, 0 if state == "done" else height - 2):
        label = (f"{LABELS[task.status]:<12}", COLOURS[task.status])
        said = (f"  {one_line(task.question or task.summary, 300)}", "dim")
        lines.append(Text.assemble(("│ ", colour), label, one_line(task.title, 60), said))
    return lines
