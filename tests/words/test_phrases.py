import pkgutil
from importlib import import_module

import pytest

from stackd.words import cues, phrases
from stackd.words.phrases import en

LANGUAGES = [module.name for module in pkgutil.iter_modules(phrases.__path__)]


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("book", ["AGENT", "USER"])
def test_every_cue_is_known_and_matches_no_blank(language, book):
    """A misspelt name would never be sought, and a stray `|` would match everything."""
    names = getattr(import_module(f"{phrases.__name__}.{language}"), book)
    assert set(names) <= set(getattr(en, book))
    for text in ("", "zzz qqq", "0000, 0000"):
        assert cues.find(book, names, text, (language,)) == set()


def test_every_cue_is_explained():
    assert [name for name in (*en.AGENT, *en.USER) if f"`{name}`" not in phrases.__doc__] == []
