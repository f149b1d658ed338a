"""The shapes of tests/config/secret_shapes.txt, and made-up values to put in them."""

import base64
import hashlib
from pathlib import Path

_DIGEST = hashlib.sha256(b"This is no secret.").digest()
VALUES = {
    "random": base64.b64encode(_DIGEST, b"Aa").decode()[:24],
    "hexadecimal": _DIGEST.hex()[:32],
    "chosen by a person": "Madeup" + "2031x",
}


def shapes():
    """Each set's shapes, by its name."""
    sets = {}
    text = (Path(__file__).parents[1] / "config/secret_shapes.txt").read_text("utf-8")
    for part in text.split("\n## ")[1:]:
        name, *lines = part.strip().split("\n")
        sets[name] = [line.translate(str.maketrans("⏎⇥␛", "\n\t\x1b")) for line in lines]
    return sets


def leaks(redact, shape, value):
    """Whether any six characters of the value are left, alone or between other lines."""
    pieces = [value[start : start + 6] for start in range(len(value) - 5)]
    text = shape.replace("VALUE", value).replace(f"{value}S", "VALUES")
    cleaned = redact(text) + redact(f"$ cat notes\n{text}\nThe end.\n")
    return any(piece in cleaned for piece in pieces)
