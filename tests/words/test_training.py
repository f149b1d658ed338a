import os
from pathlib import Path

import pytest

from stackd.assets import ASSETS
from stackd.lab.training import data, recipes, train
from stackd.lab.training.data import Stop
from stackd.words import features, switch
from stackd.words.linear import Linear, key

SHARED = Path(__file__).resolve().parents[3] / "shared" / "data"
REPLIES = data.read([Path(__file__).with_name("short_replies.jsonl")])


@pytest.mark.parametrize("name", ["last_words", "task_switch"])
def test_inference_from_json_matches_scikit_learn(name):
    if name == "last_words":
        fitted = recipes.last_words(REPLIES[::2])
        rows = [features.features(stop.closing) for stop in REPLIES]
    else:
        fitted = recipes.task_switch([])
        rows = [switch.features("Fix the tests", "Done?", stop.final_text) for stop in REPLIES]
    model = Linear.model_validate_json(fitted.export(name, 0.5).model_dump_json())
    expected = fitted.classifier.predict_proba(fitted.vectorizer.transform(rows))
    for row, chances in zip(rows, expected, strict=True):
        theirs = dict(zip(fitted.classifier.classes_, chances, strict=True))
        assert model.probabilities(row) == pytest.approx(theirs, abs=0.002)


def test_one_owners_words_are_not_in_the_weights_even_as_hashes():
    stops = [Stop(final_text="Ask zelda?", kind="question", repo=f"one/{n}") for n in range(20)]
    stops += [Stop(final_text="Tell me, zelda.", kind="report", repo="one/r")] * 20
    stops += [Stop(final_text="Frobbed.", kind="approval", repo=f"{n}/r") for n in range(5)]
    model = train.train("last_words", stops)
    assert key("end:frobbed") in model.weights
    assert key("end:zelda") not in model.weights
    assert key("zelda") not in model.statements.weights


def test_folds_keep_an_owner_whole_and_test_each_stop_once():
    stops = [Stop(final_text=str(n), repo=f"{'Oo'[n % 2]}{n % 7}/r{n % 3}") for n in range(70)]
    folds = list(data.folds(stops))
    assert sorted(place for _, tested in folds for place in tested) == list(range(70))
    for taught, tested in folds:
        assert not {place % 7 for place in taught} & {place % 7 for place in tested}


@pytest.mark.skipif(not SHARED.is_dir() and not os.environ.get("CI"), reason="needs the real stops")
def test_the_shipped_weights_are_what_training_gives_today():
    """Fails when a phrase or feature changes and the models are not trained again."""
    written = ASSETS / "models" / "gave_up.replies.jsonl"
    labels = ASSETS / "models" / "last_words.labels.jsonl"
    stops = data.read([SHARED / "stops.jsonl.gz", SHARED / "switches.jsonl", written, labels])
    for name, own in train.labelled(stops).items():
        shipped = Linear.model_validate_json((ASSETS / "models" / f"{name}.json").read_bytes())
        fresh = train.train(name, own)
        assert_alike(fresh, shipped)
        if name == "last_words":
            assert_alike(fresh.statements, shipped.statements)


def assert_alike(fresh, shipped):
    assert fresh.threshold == shipped.threshold
    # A weak feature may fall on either side of the cut.
    common = fresh.weights.keys() & shipped.weights.keys()
    assert len(common) >= 0.995 * max(len(fresh.weights), len(shipped.weights))
    # Another build of scikit-learn stops its search at a slightly different place.
    pairs = (zip(fresh.weights[k], shipped.weights[k], strict=True) for k in common)
    assert max(abs(a - b) for pair in pairs for a, b in pair) < 0.1


def test_no_hard_stop_is_trained_on():
    taught = {stop.final_text for stop in (*data.requests(), *data.examples("last_words"))}
    hard = data.read([Path(__file__).with_name("hard_stops.jsonl")])
    assert not taught & {stop.final_text.split("\n")[0] for stop in hard}
