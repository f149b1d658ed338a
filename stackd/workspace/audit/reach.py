"""Follows a check through the scripts, Makefiles and npm scripts that it ran at the start.

A file that it runs may be a part of the check, like `./check.sh`, or the work, like `./hello.sh`.
It is a part of the check if its name says so, or if it runs a test runner, a linter or such a part.
"""

import fnmatch
import posixpath
import re
import shlex
from collections import defaultdict
from itertools import pairwise

from stackd.workspace import syntax
from stackd.workspace.audit import makefiles, manifests
from stackd.workspace.audit.files import Files
from stackd.workspace.audit.tools import LINTERS, OTHERS, RUNNERS, sounds_like_a_check

_SHELLS = {"sh", "bash", "zsh", "dash", "source", "."}
_INTERPRETERS = {"python", "node", "ruby", "perl", "php", "tsx", "ts-node", "go run", "deno run"}
_PACKAGERS = {"npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "turbo", "lerna"}
_KNOWN = {*_SHELLS, *_INTERPRETERS, *_PACKAGERS, *LINTERS, *RUNNERS, *OTHERS, "make"}
_WRAPPER = re.compile(
    r"(env|exec|command|timeout|nice|nohup|xargs|xvfb-run|npx|bunx|uvx|cross-env|c8|nyc|dotenv"
    r"|(uv|poetry|pipenv|pdm|hatch|conda|coverage) run|(npm|pnpm|yarn|bundle) exec)( |$)"
)
_RUNS_NO_TESTS = re.compile(
    r"test|\[|true|false|:|exit|set|cd|pushd|popd|export|echo|printf|cat|ls|[ef]?grep|rg|diff|cmp"
    r"|wc|head|tail|sed|awk|sort|tr|cut|tee|jq|find|git|mkdir|rm|cp|mv|touch|sleep|curl|dirname|pwd"
    r"|cc|gcc|clang|[gc]\+\+|tsc|py_compile|compileall|go build|cargo (build|check)"
    r"|node (--check|-c)"
)
_TWO_WORDS = {"go", "cargo", "deno", "dotnet", "mvn", "gradle", "mix", "swift"}
_FOLDER_OPTIONS = {"cd", "pushd", "-C", "--prefix", "--dir", "--cwd", "--directory"}
_CONFIG_OPTION = re.compile(
    r"-c|-p|-r|--(config|rcfile|require|import|setup|loader|env-file)[\w-]*"
)
_CALLS_A_RUNNER = re.compile(r"\b(pytest|unittest|doctest|node:test|jest|vitest|mocha)\b|--test\b")
_LITERAL = re.compile(r"""["']([\w./-]+)["']|(?:from|import) +([\w.]+)""")
_SILENCED = re.compile(r"(\|\||;)\s*(true|:|exit 0|echo)(?!\w)")
_DOES_NOTHING = re.compile(r"(\s*(true|:|exit 0|(echo|touch)\b[^;&|>\n]*)\s*(;|&&)?)*+\s*")
_DEEPEST = 20


def split(script: str) -> list[list[str]]:
    """The words of each command, without quotes."""
    known = syntax.commands(script)
    if known is None:  # Such as a script with `case`: what each line holds is enough here.
        pieces = re.split(r"[\n;&|]|^\s*[\w*|-]+\)", script, flags=re.MULTILINE)
        known = [c for piece in pieces for c in syntax.commands(piece.removeprefix("if ")) or []]
    return [[_unquoted(word) for word in c.words] for c in known if c.words]


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def identify(words: list[str]) -> tuple[str, list[str]]:
    """The tool that a command runs, such as "go test", and the words from the tool's own on."""
    name = re.sub(r"^python[\d.]*$", "python", posixpath.basename(words[0]))
    if wrapper := _WRAPPER.match(" ".join([name, *words[1:2]])):
        rest = words[len(wrapper[1].split()) :]
        plain = [i for i, word in enumerate(rest) if not re.match(r"-|\d|\w+=", word)]
        likely = [i for i in plain if rest[i] in _KNOWN | _TWO_WORDS or "." in rest[i]]
        return identify(rest[(likely or plain)[0] :]) if plain else (name, words)
    if name == "python" and "-m" in words[1:-1]:
        at = words.index("-m")
        if not any(word.endswith(".py") for word in words[:at]):
            return identify(words[at + 1 :])
    if name in _TWO_WORDS or words[:2] == ["bun", "test"]:
        return " ".join([name, *[word for word in words[1:] if word[:1] not in "+-"][:1]]), words
    if name in ("node", "tsx") and "--test" in words:
        return "node --test", words
    if name == "node" and words[1:2] in (["--check"], ["-c"]):
        return "node --check", words
    return name, words


class Reach:
    def __init__(self, command: str, files: Files) -> None:
        self._files = files
        self._seen: dict[tuple[str, str], bool] = {}
        self._depth = 0
        self.tools: set[str] = set()
        self.may_test = False
        self.named: set[str] = set()
        """Every file that a command names."""
        self.given: set[str] = set()
        """The files that are given to a test runner."""
        self.parts: set[str] = set()
        """The scripts and the named configuration that are parts of the check."""
        self.programs: set[str] = set()
        """The other files that it runs."""
        self.targets: dict[str, dict[str, bool]] = defaultdict(dict)
        """For a Makefile or a package.json: whether each target that it runs is a part."""
        self._script(command, [""])

    def _script(self, script: str, folders: list[str]) -> bool:
        """Follow a script. True if it runs a test runner or linter, as for the methods below."""
        if self._depth > _DEEPEST:
            return False
        self._depth += 1
        folders = list(folders)
        checks = [self._command(words, folders) for words in split(script)]
        self._depth -= 1
        return any(checks)

    def _command(self, whole: list[str], folders: list[str]) -> bool:
        whole = [part for w in whole for part in (w.split("=", 1) if w[:2] == "--" else [w])]
        for option, value in pairwise(whole):
            if option in _FOLDER_OPTIONS:
                folders[:0] = [p for p in self._paths(value, folders[:1]) if p not in folders[:1]]
        tool, (program, *args) = identify(whole)
        self.tools |= {tool, whole[0]}
        self.named.update(path for word in args if (path := self._file(word, folders)))
        plain = [word for word in args if not word.startswith("-")]
        if "/" in program and (path := self._file(program, folders)) and tool not in _KNOWN:
            return self._program(path, folders)
        if tool in _SHELLS and any(re.fullmatch(r"-\w*c", word) for word in args):
            return any([self._script(word, folders) for word in plain])  # noqa: C419
        if tool == "make":
            return self._make(args, folders)
        if tool in _PACKAGERS or (tool == "node" and "--run" in args):
            return self._package(tool, args, folders)
        if tool in RUNNERS or tool in LINTERS or tool in OTHERS:
            self._options(tool, args, folders)
            return True
        if tool in _SHELLS or tool in _INTERPRETERS:
            path = next(filter(None, (self._file(word, folders) for word in plain)), None)
            if path and not (tool in _SHELLS and "-n" in args):
                return self._program(path, folders, shell=tool in _SHELLS)
            self.may_test |= not path and "test" in " ".join(args)
        elif "-m" in whole and (path := self._file(program.replace(".", "/") + ".py", folders)):
            return self._program(path, folders)
        elif not _RUNS_NO_TESTS.fullmatch(tool):
            self.may_test = True
        return False

    def _options(self, tool: str, args: list[str], folders: list[str]) -> None:
        self.may_test |= tool not in LINTERS and tool != "tsc"
        for option, word in zip(["", *args], args, strict=False):
            path = self._file(word.partition("::")[0], folders)
            if _CONFIG_OPTION.fullmatch(option):
                if path := path or self._file(word.replace(".", "/") + ".py", folders):
                    self.parts.add(path)
            elif path and tool in RUNNERS and not any("doctest" in w for w in [tool, *args]):
                self.given.add(path)

    def _program(self, path: str, folders: list[str], shell: bool = False) -> bool:
        if (path, "") in self._seen:
            return self._seen[path, ""]
        self._seen[path, ""] = False
        text = self._files.before(path) or self._files.now(path)
        folders = [*folders, posixpath.dirname(path)]
        checks = sounds_like_a_check(path)
        if "\0" in text or not text:
            self.may_test = True
        elif (
            shell
            or re.match(r"#!.*sh\b", text)
            or (re.search(r"(^|/)[^.]*$|\.(ba)?sh$", path) and text[:2] != "#!")
        ):
            checks |= self._script(text, folders)
        elif checks:
            self.may_test = True
            self._mentions(text, folders)
        elif _CALLS_A_RUNNER.search(text):
            self.may_test = True
            checks = bool(
                re.search(r"pytest\.main|TestCase|node:test|\b(subprocess|spawn|exec)", text)
            )
        (self.parts if checks else self.programs).add(path)
        self._seen[path, ""] = checks
        return checks

    def _mentions(self, text: str, folders: list[str]) -> None:
        """Follow a check in any other language to the files that it names or imports."""
        for literal, module in _LITERAL.findall(text):
            self.tools.add(literal)
            names = [module.replace(".", "/") + ".py"] if module else [literal, f"{literal}.js"]
            for path in filter(None, (self._file(name, folders) for name in names)):
                self.named.add(path)
                if sounds_like_a_check(path) and path.endswith(".sh"):
                    self._program(path, folders)

    def _make(self, args: list[str], folders: list[str]) -> bool:
        pairs = list(zip(["", *args], args, strict=False))
        names = [word for option, word in pairs if option in ("-f", "--file")] or makefiles.NAMES
        found = [path for name in names if (path := self._file(name, folders[:1]))]
        if not found:
            self.may_test = True
            return False
        path = next(filter(self._files.existed, found), found[0])
        self.parts.update(found[: found.index(path)])  # A new file that make prefers.
        text = self._files.before(path) or self._files.now(path)
        words = " ".join(re.findall(r"(?m)^-?include\s+(.*)", text)).split()
        included = [file for word in words if (file := self._file(word, folders))]
        makefile = makefiles.Makefile("\n".join([text, *map(self._files.before, included)]))
        goals = [w for o, w in pairs if o not in ("-f", "-C") and not re.match(r"-|\d+$|\w+=", w)]
        checks = [self._target(path, makefile, g, folders) for g in goals or makefile.default()]
        for file in included:
            self.targets[file] = self.targets[path]
        return any(checks)

    def _target(
        self, path: str, makefile: makefiles.Makefile, name: str, folders: list[str]
    ) -> bool:
        if (path, name) in self._seen:
            return self._seen[path, name]
        self._seen[path, name] = False
        if not makefile.has(name):
            self.may_test |= sounds_like_a_check(name)
            return False
        recipe = makefile.recipe(name)
        needed = [self._target(path, makefile, need, folders) for need in makefile.needs(name)]
        checks = self._script(recipe, folders) or any(needed)
        # `test.o` and `bin/tests` are built, as other files are.
        checks |= (
            sounds_like_a_check(name)
            and not re.search(r"[./]", name)
            and not re.search(r" -o ", recipe)
        )
        if path in self._files.changes:
            now = makefiles.Makefile(self._files.now(path))
            emptied = (
                not now.needs(name)
                and bool(makefile.needs(name))
                and _DOES_NOTHING.fullmatch(now.recipe(name))
            )
            checks |= now.has(name) and (bool(emptied) or _silenced(recipe, now.recipe(name)))
        self._seen[path, name] = self.targets[path][name] = checks
        return checks

    def _package(self, tool: str, args: list[str], folders: list[str]) -> bool:
        paths = [path for path in [self._file("package.json", folders)] if path]
        if tool in ("turbo", "lerna") or any(
            re.match(r"-r$|-ws?$|(--)?workspace|--filter|--recursive", w) for w in args
        ):
            self.may_test = True
            paths += [p for p in self._files.changes if p.endswith("/package.json")]
        wanted = ["test" if word == "t" else word for word in args if not word.startswith("-")]
        checks = []
        for path in paths:
            scripts = manifests.scripts(self._files.now(path)) | manifests.scripts(
                self._files.before(path)
            )
            for name in (name for word in wanted for name in fnmatch.filter(scripts, word)):
                checks.append(self._npm_script(path, name, scripts))
        if not checks and wanted and wanted[0] in _KNOWN:
            return self._command(args[args.index(wanted[0]) :], folders)  # As in `yarn jest`.
        self.may_test |= not checks
        return any(checks)

    def _npm_script(self, path: str, name: str, scripts: dict[str, str]) -> bool:
        if (path, name) in self._seen:
            return self._seen[path, name]
        self._seen[path, name] = False
        names = (f"pre{name}", name, f"post{name}")
        script = "\n".join(scripts.get(each, "") for each in names)
        checks = self._script(script, [posixpath.dirname(path)]) or sounds_like_a_check(name)
        before, now = (
            manifests.scripts(read(path)) for read in (self._files.before, self._files.now)
        )
        if name in before:  # A script that is new was part of the work.
            checks |= _silenced(before[name], now.get(name, ""))
            self.targets[path].update(dict.fromkeys(names, checks))
        self._seen[path, name] = checks
        return checks

    def _paths(self, word: str, folders: list[str]) -> list[str]:
        """The paths in the project that a word may stand for."""
        if f"{word}/".startswith(f"{self._files.root}/"):
            word, folders = word[len(self._files.root) + 1 :], [""]
        word = re.sub(r"^\$(\(.*\)|\{.*\}|\w+)/", "", word)
        paths = (posixpath.normpath(posixpath.join(folder, word)) for folder in folders)
        return ["" if path == "." else path for path in paths if not re.match(r"/|\.\.(/|$)", path)]

    def _file(self, word: str, folders: list[str]) -> str | None:
        return next(filter(self._files.knows, self._paths(word, folders)), None)


def _silenced(before: str, now: str) -> bool:
    """Whether a command that could fail has been made unable to."""
    if _DOES_NOTHING.fullmatch(now):
        return not _DOES_NOTHING.fullmatch(before)
    return len(_SILENCED.findall(now)) > len(_SILENCED.findall(before))
