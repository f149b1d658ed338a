"""`stackd model`: train, evaluate and try the models."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

if TYPE_CHECKING:
    from io import BufferedReader

    from stackd.lab.training.figures import Figure
    from stackd.words.reader import Reader

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_JSON = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")


@click.group()
def model() -> None:
    """Train, evaluate and try the models that read last words, give-ups and task switches.

    \b
    Example:
      echo '{"final_text": "Okay to force-push?"}' | stackd model classify
    """


@model.command()
@click.argument(
    "files", nargs=-1, type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
)
@click.option(
    "--claim",
    is_flag=True,
    help="Judge what they say of the work: finished, gave_up, empty or call_as_text.",
)
def classify(files: tuple[Path, ...], claim: bool) -> None:
    """Judge last words as the daemon would in this project.

    Reads JSON lines with `final_text` from FILES or standard input. Prints a line for each, with
    its `kind`, the sentence that is the `evidence`, and its `id` if it has one.

    \b
    Example:
      echo '{"final_text": "Shall I continue?"}' | stackd model classify
    """
    from stackd.errors import UserError
    from stackd.lab import lines

    if not files and sys.stdin.isatty():
        raise UserError('name a file, or pipe in lines such as {"final_text": "Done."}')
    judge = _reader().claim if claim else _reader().stop
    for path in files or (Path("-"),):
        piped = path == Path("-")
        name = "standard input" if piped else str(path)
        stdin = cast("BufferedReader", sys.stdin.buffer)
        for number, row in lines.read_stream(stdin, name) if piped else lines.read(path):
            if not isinstance(text := row.get("final_text"), str):
                raise UserError(f"{name}, line {number}: `final_text` is missing, or is not text")
            known = {"id": row["id"]} if "id" in row else {}
            click.echo(json.dumps(known | judge(text)._asdict()))


@model.command()
@click.argument("files", nargs=-1, required=True, type=_FILE)
@_JSON
def evaluate(files: tuple[Path, ...], as_json: bool) -> None:
    """Measure this project's models on labelled stops, in the form that `train` reads.

    Stops that a model was trained on flatter it; `train` gives cross-validated figures.

    \b
    Example:
      stackd model evaluate my-stops.jsonl
    """
    from stackd.lab.training import data

    stops = data.read(files)
    from stackd.lab.training import figures

    found = figures.of_reader(_reader(), stops)
    click.echo(json.dumps([f._asdict() for f in found]) if as_json else _table({"in use": found}))


@model.command()
@click.argument("files", nargs=-1, required=True, type=_FILE)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="stackd-models",
    show_default=True,
    help="The folder for the model files.",
)
@_JSON
def train(files: tuple[Path, ...], output: Path, as_json: bool) -> None:
    """Train models on labelled stops. The same files always give the same models.

    Each JSON line has `final_text` and its `kind`: report, question, check_in, approval, waiting
    or continuing. For the task-switch model it has `request`, `next_user` and `switch` (true or
    false). For the give-up model some lines have `gave_up` (true or false); a report, check-in or
    approval without it counts as false. With `repo` (owner/name), validation holds out whole
    owners. A line with an `id` and no text adds its labels to the stop with that `id`.

    \b
    Example:
      stackd model train my-stops.jsonl --output ~/.config/stackd/models
    """
    from stackd.lab.training import data

    stops = data.read(files)
    from stackd.lab.training import figures
    from stackd.lab.training import train as training

    current = figures.of_reader(_reader(), stops)
    output.mkdir(parents=True, exist_ok=True)
    validated, written = [], {}
    for name, own in training.labelled(stops).items():
        split = "owner" if data.by_owner(own) else "stop, as `repo` names too few owners"
        _note(f"{name}: {len(own):,} labelled; validating by {split}")
        validated += training.score(name, own, training.unseen(name, own, _note))
        written[name] = str(training.save(training.train(name, own), output).resolve())
    if as_json:
        tables = {"figures": validated, "in_use": current}
        rows = {key: [figure._asdict() for figure in found] for key, found in tables.items()}
        click.echo(json.dumps({"models": written, **rows}))
        return
    click.echo(_table({"new, validated": validated, "in use": current}))
    click.echo("\nIf the new figures are better, put this in your policy file:\n\n[models]")
    for name, path in written.items():
        click.echo(f"{name} = {json.dumps(path, ensure_ascii=False)}")


def _reader() -> "Reader":
    from stackd.config import layers, models
    from stackd.paths import project_root

    loaded = layers.load(project_root(Path.cwd()))
    reader, problems = models.reader(loaded.policy)
    for problem in (*loaded.warnings, *problems):
        _note(problem)
    return reader


def _note(text: str) -> None:
    from stackd.text import printable

    click.echo(printable(text), err=True)


def _table(columns: "dict[str, list[Figure]]") -> str:
    rows = [f"{'':36}{'stops':>7}" + "".join(f"{title:>16}" for title in columns)]
    for row in zip(*columns.values(), strict=True):
        cells = (f"{f.value:.1f}%" if f.unit == "%" else f"{f.value:.3f}" for f in row)
        thin = "  (too few to tell)" if row[0].stops < 30 else ""
        rows.append(
            f"{row[0].name:36}{row[0].stops:7,}" + "".join(f"{c:>16}" for c in cells) + thin
        )
    if len(rows) == 1:
        return "No figures: label both messages that switch task and messages that do not."
    return "\n".join(rows)
