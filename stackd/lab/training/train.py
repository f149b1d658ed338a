"""Training the models from labelled stops, with figures from owners that each fit never saw."""

from collections.abc import Callable, Sequence
from pathlib import Path

from stackd.lab.training import data, figures, recipes
from stackd.lab.training.data import Stop
from stackd.words.effort import giving_up
from stackd.words.linear import Linear
from stackd.words.reader import HELD, judge, judge_switch

Progress = Callable[[str], None]
_RECIPES = {
    "last_words": recipes.last_words,
    "statements": recipes.statements,
    "task_switch": recipes.task_switch,
    "gave_up": recipes.gave_up,
}


def labelled(stops: Sequence[Stop]) -> dict[str, list[Stop]]:
    """The stops that each model can learn from. A model with none is left out."""
    found = {
        "last_words": [stop for stop in stops if stop.kind],
        "task_switch": [stop for stop in stops if stop.switch is not None],
        "gave_up": data.judged_for_giving_up(stops),
    }
    return {name: own for name, own in found.items() if own}


def train(name: str, stops: Sequence[Stop]) -> Linear:
    model = _RECIPES[name](stops).export(name, recipes.THRESHOLDS[name])
    if name != "last_words":
        return model
    return model.model_copy(update={"statements": train("statements", stops)})


def unseen(name: str, stops: Sequence[Stop], progress: Progress) -> list[Linear]:
    """For each stop, a model that was trained without its fold."""
    models: dict[int, Linear] = {}
    folds = list(data.folds(stops))
    for number, (taught, tested) in enumerate(folds, 1):
        progress(f"{name}: fold {number} of {len(folds)}")
        models |= dict.fromkeys(tested, train(name, [stops[place] for place in taught]))
    return [models[place] for place in range(len(stops))]


def score(name: str, stops: Sequence[Stop], models: Sequence[Linear]) -> list[figures.Figure]:
    pairs = zip(stops, models, strict=True)
    if name == "last_words":
        return figures.holding(stops, [_held(s, m) for s, m in pairs])
    if name == "gave_up":
        return figures.giving_up(stops, [bool(giving_up(s.sentences, m)) for s, m in pairs])
    return figures.ranking(stops, [judge_switch(*s.exchange, m) for s, m in pairs])


def _held(stop: Stop, model: Linear) -> bool:
    return judge(stop.closing, stop.sentences, model).kind in HELD


def save(model: Linear, folder: Path) -> Path:
    """Written whole and then renamed, since a daemon may be watching the file."""
    path = folder / f"{model.model}.json"
    draft = path.with_suffix(".json.new")
    draft.write_text(model.model_dump_json(exclude_none=True) + "\n", encoding="utf-8")
    return draft.replace(path)
