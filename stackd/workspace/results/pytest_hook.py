"""A pytest plugin that writes each test's result to a file. PYTEST_DONT_REWRITE

It runs in the project's Python, which may be old, so it imports nothing of stackd. `hooks.py`
installs it under the name of an empty package of the standard library, and says why.
"""

# mypy: ignore-errors
# ruff: noqa: PTH100, PTH118, PTH120, PTH123, SIM105, UP031

import atexit
import json
import os
import pkgutil
import sys
import time

_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
if "__path__" in globals():
    __path__ = pkgutil.extend_path(__path__, __name__)  # noqa: F821 (pydoc needs the real one)


class _Recorder:
    def __init__(self, config):
        self.config = config
        name = "%.6f-%d.pytest" % (time.time(), os.getpid())
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        self.file = os.open(os.path.join(_FOLDER, "runs", name), flags, 0o600)
        # Tests may replace these, or fake the file system.
        self.write, self.dumps = os.write, json.dumps
        self.paths = {}
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)

    def note(self, what, node=""):
        path, _, name = node.partition("::")
        line = self.dumps([what, node and self.paths.get(path, self.root + "/" + path), name])
        try:
            self.write(self.file, (line + "\n").encode())
        except OSError:
            pass

    def pytest_itemcollected(self, item):
        # The id of a test outside pytest's rootdir does not tell its file.
        path = item.nodeid.partition("::")[0]
        self.paths[path] = str(getattr(item, "path", None) or item.fspath)

    def pytest_collectreport(self, report):
        if not report.passed:
            self.note(report.outcome, report.nodeid or ".")

    def pytest_runtest_logstart(self, nodeid):
        self.note("began", nodeid)

    def pytest_runtest_logreport(self, report):
        if report.outcome == "rerun":
            self.note("began", report.nodeid)
        elif report.failed:
            self.note("failed", report.nodeid)
        # A subtest has a context. If it is skipped, its test is not.
        elif (report.skipped or report.when == "call") and not hasattr(report, "context"):
            self.note(report.outcome, report.nodeid)

    def pytest_runtest_logfinish(self, nodeid):
        self.note("left", nodeid)

    def pytest_keyboard_interrupt(self):
        self.note("quit")


def _hide(config):
    """Give tests the user's own environment, so that a runner which they start is not counted."""
    with open(os.path.join(_FOLDER, "added.json")) as file:
        added = json.load(file)
    before = {name: os.environ[name] for name in added if name in os.environ}
    for name, value in before.items():
        for text in added[name]:
            value = value.replace(text, "")
        os.environ[name] = value
        if not value:
            del os.environ[name]
    config.add_cleanup(lambda: os.environ.update(before))


def _wrapper(function):
    return sys.modules["pytest"].hookimpl(hookwrapper=True)(function)


if "pytest" in sys.modules:

    @_wrapper
    def pytest_load_initial_conftests(early_config):
        recorder = None
        try:
            # A worker of pytest-xdist does not see the variable. It reports to the main process.
            if __name__ in os.environ.get("PYTEST_ADDOPTS", ""):
                _hide(early_config)
                recorder = _Recorder(early_config)
                early_config.pluginmanager.register(recorder, "stackd")
                atexit.register(recorder.note, "ended")  # After a mistake in the arguments.
        except Exception:
            pass
        outcome = yield
        if recorder and outcome.excinfo:
            recorder.note("quit")

    @_wrapper
    def pytest_cmdline_main(config):
        recorder = config.pluginmanager.get_plugin("stackd")
        outcome = yield
        if recorder:
            exits = outcome.excinfo and outcome.excinfo[0] is SystemExit
            recorder.note("quit" if exits else "ended")
