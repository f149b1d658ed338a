"""Masking what differs between two runs of a command that go the same way."""

import re

# Every step's output is searched, so the lookaheads rule out most words by their first letter.
_NOISE = re.compile(
    r"""
    \b(?=[\da-flnpst-])(?:
        (?=\d)(?:
            \d{4}-\d\d-\d\d | \d{1,2}:\d\d:\d\d(?:[.,]\d{1,9})? | \d{1,3}(?:\.\d{1,3}){3}:\d{2,5}
            | \d{1,9}(?:[.,]\d{1,9})?\ ?(?:[nµum]?s|secs?|seconds?|m|mins?|minutes?)\b
            | \d{1,9}\.\d{3,12}\b | 0x[0-9a-f]{4,16}
        )
        | (?=[a-f-]{0,35}\d)[0-9a-f-]{10,64}\b | localhost:\d{2,5}
        | (?:pid|seed|node|thread|duration_ms|elapsed|took)[\ :=]{1,3}[\d.]{1,20}
    )
    | [Tm_]\d\d:\d\d:\d\d(?:[.,]\d{1,9})? | /(?:tmp|var/folders)/\S{1,200}
    """,
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)


def without_noise(output: str) -> str:
    """Masks times, addresses and ids. Counts stay, since "4 failed" after "5 failed" is news."""
    return _NOISE.sub("#", output)
