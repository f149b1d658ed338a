"""`stackd tune`."""

import json
import sys
from pathlib import Path

import click

from stackd import paths
from stackd.text import plural, printable


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--key",
    "keys",
    metavar="KEY[=A,B,…]",
    multiple=True,
    help="Sweep this key, over these values or nearby ones. By default, five scoring keys.",
)
@click.option(
    "--policy",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="The policy file to start from and to change. By default, your own.",
)
@click.option("--write", is_flag=True, help="Make the proposed change in the policy file.")
@click.option("--json", "as_json", is_flag=True, help="Print the sweeps and the proposal as JSON.")
def tune(
    files: tuple[Path, ...], keys: tuple[str, ...], policy: Path | None, write: bool, as_json: bool
) -> None:
    """Try other policy values on recorded history, and propose a change.

    A FILE is anything that `stackd replay` reads. With none, this project's history is used.

    \b
    Example:
      stackd tune
      stackd tune runs.jsonl.gz --key heuristics.stagnation.repeats=5,7,9 --write
    """
    from stackd.config import layers, policy_file
    from stackd.lab import history
    from stackd.lab.tuning import drawing, editing, proposal, sweep

    project, target = paths.project_root(Path.cwd()), policy or paths.user_policy()
    in_force = layers.load(project).policy
    start = layers.laid_over(in_force, policy_file.values(policy)) if policy else in_force
    planned = sweep.plan(keys or sweep.DEFAULT_KEYS, start)
    with click.progressbar(
        history.recordings(files, project),
        label="Replaying",
        show_pos=True,
        file=sys.stderr,
        hidden=not sys.stderr.isatty(),
    ) as recordings:
        sweeps, notes = sweep.run(recordings, start, planned)
    now, proposed = sweeps[0].now, proposal.propose(sweeps)
    changes = {each.key: each.value for each in proposed}
    notes += proposal.caveats(sweeps)

    before = policy_file.read(target) or b""
    after = editing.edited(target, before, changes) if changes else before
    if write and changes:
        editing.write(target, after)
        notes.append(f"Wrote {target}.")
        if not policy and layers.load(project).policy != in_force.changed(changes):
            notes.append(f"In this project, {paths.project_policy(project)} overrides that.")
    elif changes:
        notes.append("Nothing was written. Add --write to make this change.")
    elif now.good >= proposal.LEAST_GOOD:
        notes.append("No change is proposed: no value tried is clearly better.")

    if as_json:
        swept = {
            s.key: [{"value": v, **drawing.figures(s.key, t)} for v, t in s.results.items()]
            for s in sweeps
        }
        counts = {name: getattr(now, name) for name in ("sessions", "good", "stuck", "moving")}
        click.echo(json.dumps({**counts, "sweeps": swept, "proposed": changes, "notes": notes}))
        return
    if not keys and not now.stuck and now.good < proposal.LEAST_GOOD:
        click.echo(printable("\n".join([*notes, "--key KEY shows a sweep all the same."])))
        return
    lines = [
        f"{plural(now.sessions, 'session')}: {now.good:,} good, {now.stuck:,} labelled stuck, "
        f"{now.moving:,} unresolved but moving. * marks the value in force.\n",
        *(line for each in sweeps for line in drawing.drawn(each)),
        *(f"Proposed: {p.key} = {p.value} ({p.reason})" for p in proposed),
        *([editing.diff(target, before, after)] if changes else []),
    ]
    click.echo(printable("\n".join(lines + notes)))
