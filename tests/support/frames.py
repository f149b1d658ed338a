"""Pieces of scripts that work in frames, and readings of what comes of them."""

import json
import re
from xml.etree import ElementTree

from stackd.host.scripted import bash, call
from tests.support.work import EARLY_STOP, plan, write

# The shared server's other models. OpenCode offers `apply_patch` only to one that is named GPT.
MODELS = {
    "openai": {"providerID": "scripted", "modelID": "main"},
    "anthropic": {"providerID": "signed", "modelID": "main"},
    "patching": {"providerID": "scripted", "modelID": "gpt-5"},
}


def push(title, **more):
    return call("stack_frame_push", title=title, successCriteria=f"{title} works", **more)


def activate(title):
    return call("stack_frame_activate", sessionID=title)


def pop(results="It is written.", status="completed", **more):
    return call("stack_frame_pop", status=status, results=results, **more)


def noise(word, kilobytes=8):
    """A command whose output, but not its own text, holds `word` in capitals."""
    line = f"{word} ".ljust(99, ".")
    return bash(f"yes '{line}' | head -n {kilobytes * 10} | tr a-z A-Z")


def thirty_steps():
    """No pop, but each way in which stackd speaks: results, notes and continuations."""
    return [
        plan("reader", "writer"),
        activate("reader"),
        *(write(f"reader{number}") for number in range(4)),
        EARLY_STOP,
        *(bash(f"echo broken {number}; exit 1") for number in range(3)),
        write("mended"),
        bash("true"),
        call("stack_add_decision", decision="Read line by line"),
        call("stack_cache_clear"),
        EARLY_STOP,
        push("quoting"),
        *(write(f"quoting{number}").but(reasoning=f"Case {number}") for number in range(4)),
        call("stack_frame_summarize", note="Quotes are read"),
        EARLY_STOP,
        activate("writer"),
        *(write(f"writer{number}") for number in range(6)),
        "Postgres or SQLite for this?",
    ]


def ids(text):
    return re.findall(r"\bf_[0-9a-f]+", text)


def context(text):
    """The last frame context in `text`, parsed."""
    return ElementTree.fromstring(re.findall(r"(?s)<stack-context>.*?</stack-context>", text)[-1])


def titles(element, tag):
    return [frame.findtext("title") for frame in element.findall(tag)]


def tree(host, project=None):
    """`stackd tree --json`, by title."""
    return {frame["title"]: frame for frame in host.json("tree", cwd=project)}


def mirror(project):
    """state.json, once it is seen to agree with the files in frames/."""
    folder = project / ".opencode" / "stack"
    state = json.loads((folder / "state.json").read_text())
    files = {file.stem: json.loads(file.read_text()) for file in (folder / "frames").iterdir()}
    assert files == state["frames"]
    return state
