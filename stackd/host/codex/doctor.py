"""`doctor`'s checks of Codex, the install and the approval of its hooks."""

import shutil
from pathlib import Path

from stackd.host.codex import install, listing, wiring
from stackd.host.interface import Results
from stackd.text import one_line

APPROVE = 'Start `codex`, and trust stackd\'s hooks when it says "Hooks need review", or in /hooks.'
TRUST = "Codex reads a project's .codex only once you have told it to trust that folder."


def settings(project: Path) -> Results:
    places = install.places(project)
    if not places:
        fix = "Run `stackd install --host codex`."
        yield "problem", "stackd is not installed in Codex for this project.", fix
    for place in places:
        if place.current:
            yield "ok", f"The hooks and the server are in {place.folder}.", ""
        else:
            flag = " --project" * place.in_project
            fix = f"Run `stackd install --host codex{flag}`, and restart Codex."
            yield "problem", f"{place.folder} does not hold what this stackd would install.", fix


def approval(project: Path) -> Results:
    path, places = shutil.which("codex"), install.places(project)
    if not path or not places:
        return
    hooks, complaints = listing.ours(path, project)
    running, wanted = len({hook.event for hook in hooks if hook.runs}), len(wiring.EVENTS)
    if running >= wanted:
        yield "ok", "Codex runs stackd's hooks.", ""
    elif hooks:
        text = f"Codex skips {wanted - running} of stackd's {wanted} hooks, as they are not"
        yield "problem", f"{text} approved or are turned off. Only `stackd run` works.", APPROVE
    elif complaints:
        text = f"Codex does not load stackd's hooks: {one_line(' '.join(complaints), 400)}"
        yield "problem", text, "Put that right, and run `stackd doctor` again."
    else:
        fix = "See that `features.hooks` is not false in its config.toml."
        fix += f" {TRUST}" * places[0].in_project
        yield "problem", "Codex does not load stackd's hooks.", fix


def limits(project: Path) -> Results:
    text = (
        "On Codex, stackd cannot fold messages, count cost, run a check that the agent chose, or "
        "resume after a rate limit. It halts a turn by denying the agent's tools."
    )
    yield "ok", text, ""
