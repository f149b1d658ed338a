"""A Markdown checklist. A task without `after` follows the one above."""

from stackd.plans.plan import Reading
from stackd.plans.readers import items


def read(found: list[items.Item]) -> Reading | None:
    remarks: list[str] = []
    tasks = [items.task(item, remarks) for item in found]
    items.link(tasks, [""] * len(tasks))
    return Reading("checklist", tasks, remarks) if tasks else None
