"""The whole page. Its policy lets it load nothing and run nothing."""

import hashlib
from base64 import b64encode
from importlib.resources import files

from stackd import __version__
from stackd.text import one_line
from stackd.views import wording
from stackd.views.report import changes, decisions, frames, outcome, scores
from stackd.views.report.markup import Child, Html, tag
from stackd.views.report.story import Story


def render(story: Story) -> str:
    summary = story.summary
    parts = (
        *(outcome.header, changes.render, outcome.caveats, outcome.effort),
        *(frames.render, scores.render, decisions.render),
    )
    title = f"{wording.STATES[summary.state]}: {one_line(summary.title)}"
    return document(title, (part(story) for part in parts), f"Session {summary.session}")


def document(title: str, parts: Child, subject: str) -> str:
    style = files("stackd.views.report").joinpath("style.css").read_text("utf-8")
    digest = b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    head = (
        Html('<meta charset="utf-8">'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{policy}">'),
        Html('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        tag("title", "", title),
        tag("style", "", Html(style)),
    )
    footer = tag("footer", "lead", f"{subject} · stackd {__version__}")
    body = tag("body", "", tag("main", "", parts, footer))
    return f"<!doctype html>\n{tag('html', '', tag('head', '', head), body, lang='en')}\n"
