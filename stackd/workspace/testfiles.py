"""Tells test files from others by their paths."""

import re

_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|testdata)/|(?:^|/)(?:test_|conftest\.)"
    r"|[._-](?:tests?|spec)\.\w{1,9}$|[a-z]Tests?\.\w{1,9}$|(?:^|/)tests?\.\w{1,9}$"
)


def is_test(path: str) -> bool:
    return _TEST_FILE.search(path) is not None
