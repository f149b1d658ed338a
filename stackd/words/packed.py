"""A model's weights in two arrays. As a dict of tuples they take ten times the memory."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping

_DIGITS = frozenset("0123456789abcdef")


class Packed(Mapping[str, tuple[float, ...]]):
    """A key is eight hexadecimal digits. No feature has any other, so those are left out."""

    def __init__(self, weights: Mapping[str, tuple[float, ...]], width: int) -> None:
        keys = sorted(key for key in weights if len(key) == 8 and _DIGITS.issuperset(key))
        self._keys = array("L", (int(key, 16) for key in keys))
        self._values = array("d", (value for key in keys for value in weights[key]))
        self._width = width

    def __getitem__(self, key: str) -> tuple[float, ...]:
        number = int(key, 16)
        place = bisect_left(self._keys, number)
        if place == len(self._keys) or self._keys[place] != number:
            raise KeyError(key)
        return tuple(self._values[place * self._width : (place + 1) * self._width])

    def __iter__(self) -> Iterator[str]:
        return (f"{number:08x}" for number in self._keys)

    def __len__(self) -> int:
        return len(self._keys)
