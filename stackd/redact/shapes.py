"""Secrets that are known by their own shape: issued tokens, private keys, passwords in URLs."""

import re
from collections.abc import Iterator

from stackd.redact.values import Span, stands_in

# Each starts with fixed text, which `re` finds far faster than one of many alternatives.
_TOKENS = {
    "sk-": r"(?=[\w-]{0,60}(?:[A-Z]|\d[a-z]{0,9}\d)|[\w-]{0,20}\w{20})[\w-]{16,}",
    "sk_": r"(?:live|test)_\w{16,}",
    "rk_": r"(?:live|test)_\w{16,}",
    "whsec_": r"[A-Za-z0-9+/]{24,}=*",
    **{f"gh{kind}_": r"[A-Za-z0-9]{20,}" for kind in "pousr"},
    "github_pat_": r"\w{22,}",
    "glpat-": r"[\w-]{20,}",
    "xox": r"[abeprs]-\d[\w-]{9,}",
    "xapp-": r"\d[\w-]{9,}",
    "hooks.slack.com/services/": r"T[\w/]{20,}",
    "AKIA": r"[A-Z0-9]{16}\b",
    "ASIA": r"[A-Z0-9]{16}\b",
    "AIza": r"[\w-]{30,}",
    "ya29.": r"[\w-]{20,}",
    "GOCSPX-": r"[\w-]{20,}",
    "npm_": r"[A-Za-z0-9]{30,}",
    "pypi-AgE": r"[\w-]{30,}",
    "hf_": r"[A-Za-z0-9]{30,}",
    "gsk_": r"[A-Za-z0-9]{30,}",
    "xai-": r"[A-Za-z0-9]{30,}",
    "dop_v1_": r"[a-f0-9]{40,}",
    "dckr_pat_": r"[\w-]{20,}",
    "hvs.": r"(?=[\w-]{0,30}\d)[\w-]{24,}",
    **dict.fromkeys(("glrt-", "gldt-", "glptt-", "glsa_", "glc_", "hvb."), r"[\w=-]{20,}"),
    **dict.fromkeys(("shpat_", "shpss_", "shpca_", "sbp_", "rubygems_", "dapi"), r"[a-f0-9]{32,}"),
    **dict.fromkeys(("doo_v1_", "dor_v1_", "pul-", "PMAK-", "xkeysib-"), r"[a-f0-9][\w-]{38,}"),
    **dict.fromkeys(
        ("lin_api_", "ntn_", "pplx-", "r8_", "nfp_", "tvly-", "AKCp"), r"[A-Za-z0-9]{30,}"
    ),
    **dict.fromkeys(("sq0atp-", "sq0csp-", "figd_", "pscale_pw_", "pscale_tkn_"), r"[\w-]{22,}"),
    **dict.fromkeys(
        ("sntrys_", "sntryu_", "ATATT", "dp.pt.", "nvapi-", "ops_eyJ"), r"[\w=+/-]{30,}"
    ),
    "tskey-": r"[\w-]{20,}",
    "NRAK-": r"[A-Z0-9]{20,}",
    # A private key's first line, in base64.
    "LS0tLS1CRUdJTi": r"(?:BSU0EgUFJJVkFUR|BQUklWQVRF|BFQyBQUklWQVRF|BPUEVOU1NI)[\w+/=]*",
    "SG.": r"[\w-]{20,24}\.[\w-]{30,}",
    "AGE-SECRET-KEY-1": r"[A-Z0-9]{30,}",
    "eyJ": r"(?<![-_]eyJ)[\w-]{8,600}+\.eyJ[\w-]{8,}+(?:\.[\w-]*)?",
}
# A token starts a word, or follows an escaped line break, a colour code or a percent escape.
_TOKEN_PATTERNS = [
    (start, re.compile(rf"{s}(?:(?<![^\W_]{s})|(?<=\\[nrt]{s}|\dm{s})|(?<=%..{s})){rest}", re.A))
    for start, rest in _TOKENS.items()
    for s in [re.escape(start)]
]
_URL_PASSWORD = re.compile(r"://[^\s:/\"'<>]{0,100}:(?!\d{1,5}[?#,;|])([^\s/\"'<>]{1,2000})@")

_KEY_EDGE = re.compile(r"-----(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_BASE64 = "[A-Za-z0-9+/=]"
# Between a key's lines there may be line numbers, diff marks, quotes, escapes or headers.
_LINES = rf"(?:(?:(?!-----|REDACTED|DETCADER).){{0,120}}?{_BASE64}{{40,}}+)"
_BREAK = r"(?:\s|\\{1,4}[nr]){1,40}+"
_AFTER_BEGIN = re.compile(
    rf"(?:{_LINES}++|{_BREAK}{_BASE64}{{8,}}+)"
    rf"(?:(?:(?!REDACTED).){{0,120}}?(?=-----END )|{_BREAK}{_BASE64}++(?![^\n…\"'])|)",
    re.S,
)
_BACKWARDS_FROM_END = re.compile(rf"{_LINES}++(?:\s{{1,2}}{_BASE64}++(?![^\n…]))?", re.S)

SIGNS = [*(re.escape(start.lower()) for start in _TOKENS), r"://[^\s/]*@", "private key"]
"""Text that matches none of these holds nothing for `find`."""


def find(text: str, lower: str) -> Iterator[Span]:
    for start, pattern in _TOKEN_PATTERNS:
        if start in text:
            yield from (match.span() for match in pattern.finditer(text))
    for match in _URL_PASSWORD.finditer(text):
        if not stands_in(match[1]):
            yield match.span(1)
    if "PRIVATE KEY" in text:
        yield from _private_keys(text)


def _private_keys(text: str) -> Iterator[Span]:
    """Output is often cut, so a key is followed from either of its edges."""
    done = 0
    for edge in _KEY_EDGE.finditer(text):
        if edge[1] == "BEGIN":
            body = _AFTER_BEGIN.match(text, edge.end())
            if body:
                yield body.span()
            done = (body or edge).end()
        else:
            if body := _BACKWARDS_FROM_END.match(text[done : edge.start()][::-1]):
                yield edge.start() - body.end(), edge.start()
            done = edge.end()
