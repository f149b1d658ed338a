"""Tells test files from others by their paths."""

import re

_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|testdata)/|(?:^|/)(?:test_|conftest\.)"
    r"|[._-](?:tests?|spec)\.\w{1,9}$|[a-z]Tests?\.\w{1,9}$|(?:^|/)tests?\.\w{1,9}$"
    r"|(?:^|/)test-[^/]{1,99}\.[cm]?[jt]s$"
)
_SUPPORT = re.compile(
    r"(?:^|/)(?:_*(?:snapshots|fixtures|mocks)_*|e2e|goldens?|expected|cassettes)/"
    r"|(?:^|/)(?:test[_-]?(?:data|utils?|helpers?|support|setup|cases)|setupTests)[/.]"
    r"|(?:^|/)(?:unit|integration|acceptance)[_-]?tests?/|(?:^|/)(?:jest|vitest)[.-]setup\."
    r"|\.(?:snap|snapshot|ambr|golden|expected)$"
)


def is_test(path: str) -> bool:
    return _TEST_FILE.search(path) is not None


def supports_tests(path: str) -> bool:
    """Whether it is named like the data, a helper or a snapshot of tests."""
    return _SUPPORT.search(path) is not None
