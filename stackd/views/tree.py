"""What `stackd tree` prints."""

import json

from stackd.frames import drawing
from stackd.frames.frame import OPEN, Frame
from stackd.frames.tree import Tree
from stackd.plans import frames as plan_frames
from stackd.plans import overview
from stackd.store.history import History
from stackd.text import plural, printable
from stackd.views import sessions, wording

_FINISHED_SHOWN = 5


def show(path: str, session: str | None, everything: bool, as_json: bool) -> str:
    with History.open() as history:
        named = sessions.find(history, path, session)
        project = history.project(path)
        tree = project.tree
        tops = tree.roots() if session is None else tops_of(tree, session)
        if not (everything or as_json or session):
            tops = _worth_a_look(tree, tops, named)
        frames = [frame for top in tops for _, frame in tree.walk(top)]
        names = {frame.session for frame in frames}
        owners = [owner for name in names if name and (owner := project.sessions.get(name))]
    active = {f.id for each in owners if (f := tree.get(each.active)) and f.status == "in_progress"}

    plans = [] if session else overview.last_runs(path)
    plans = plans if everything or as_json else plans[:_FINISHED_SHOWN]
    planned = [plan_frames.of(plan) for plan in plans]
    frames += [frame for each in planned for frame in each]

    if as_json:
        return json.dumps([_fields(frame, frame.id in active) for frame in frames], indent=2)
    if not named and not frames:
        return printable(sessions.none_yet(path))
    if not frames:
        return 'No frames yet. The agent plans them, and so does `stackd frame plan "TITLE"`.'
    endings = {each.root: each.ending for each in owners if each.ending}
    outcomes = {root: wording.state(end.outcome, end.proof) for root, end in endings.items()}
    drawings = []
    for top in tops:
        first, *others = drawing.draw(tree, [top], active - outcomes.keys(), everything)
        ended = f": {outcomes[top.id]}" if top.id in outcomes else ""
        drawings.append("\n".join([first + ended, *others]))
    for plan, each in zip(plans, planned, strict=True):
        first, *others = drawing.draw(Tree(each), each[:1], (), everything)
        drawings.append("\n".join([f"{first}: {plan.counts}", *others]))
    footer = [line.replace("_", " ") for line in (drawing.counts(frames), drawing.LEGEND)]
    if session is None and (left_out := len(tree.roots()) - len(tops)):
        footer.append(f"--all adds {plural(left_out, 'earlier session')}.")
    return printable("\n\n".join([*drawings, "\n".join(footer)]))


def tops_of(tree: Tree, session: str) -> list[Frame]:
    """A session's root, and the frames that it has taken over from other trees."""
    return [
        frame
        for frame in tree.owned(session)
        if all(above.session != session for above in tree.ancestors(frame))
    ]


def _worth_a_look(tree: Tree, tops: list[Frame], latest: str | None) -> list[Frame]:
    """The latest session, those with work left, and the last few others that made frames."""
    grown = [top for top in tops if top.session is None or tree.children(top)]
    recent = {top.id for top in grown[-_FINISHED_SHOWN:]}
    return [
        top
        for top in tops
        if top.id in recent
        or top.session == latest
        or any(f.kind == "task" and f.status in (*OPEN, "blocked") for _, f in tree.walk(top))
    ]


def _fields(frame: Frame, active: bool) -> dict[str, object]:
    return frame.model_dump(exclude={"order", "history"}) | {
        "active": active,
        "verified": frame.verified,
    }
