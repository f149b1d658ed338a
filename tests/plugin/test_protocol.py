from stackd.events import typescript


def test_the_plugins_types_are_those_of_the_models():
    current = typescript.FILE.read_text(encoding="utf-8") == typescript.generated()
    assert current, "Run `python -m stackd.events.typescript`"
