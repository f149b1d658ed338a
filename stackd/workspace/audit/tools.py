"""What is known of test runners and linters: their names, and the files that configure them."""

import re
from typing import NamedTuple


class Config(NamedTuple):
    files: str = ""
    """A pattern for the paths that are all configuration. It matches in any folder."""
    keys: tuple[str, ...] = ()
    """Its parts of the files that hold other things too, such as `pyproject.toml:tool.ruff`."""


def _keys(file: str, names: str) -> tuple[str, ...]:
    return tuple(f"{file}:{name}" for name in names.split())


TESTING = Config(
    r"conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc"
    r"|(site|user)customize(\.py|/__init__\.py)|[^/]+\.(dist|egg)-info/entry_points\.txt"
    r"|(jest|vitest|playwright|cypress|ava|karma)[\w.-]*\.(conf|config|workspace)\.[\w.]+"
    r"|\.(mocha|c8|nyc|tap|borp)(rc)?(\.\w+)?|node\.config\.json|\.cargo/config(\.toml)?"
    r"|\.config/nextest\.toml|\.rspec|phpunit\.xml(\.dist)?|bunfig\.toml",
    _keys("pyproject.toml", "tool.pytest tool.coverage tool.tox project.entry-points.pytest11")
    + _keys("setup.cfg", "tool:pytest coverage: tox: testenv")
    + _keys("package.json", "jest mocha ava tap c8 nyc")
    + _keys("Cargo.toml", "test package.autotests workspace.default-members profile.test")
    + _keys("Cargo.toml", "lib.test lib.doctest lib.harness bin.test bin.harness")
    + _keys("Cargo.toml", "profile.dev.debug-assertions profile.dev.overflow-checks"),
)
"""Counts for every check that may run tests."""

SCOPE = Config(
    r"go\.(mod|work)",
    _keys("Cargo.toml", "workspace.members workspace.exclude features.default")
    + _keys("package.json", "workspaces"),
)
"""What a project consists of. It counts only when an old test no longer runs."""

_ESLINT = Config(r"\.eslint(rc(\.\w+)?|ignore)|eslint\.config\.\w+", ("package.json:eslintConfig",))
LINTERS = {
    "ruff": Config(r"\.?ruff\.toml|\.(git)?ignore", ("pyproject.toml:tool.ruff",)),
    "mypy": Config(r"\.?mypy\.ini", ("pyproject.toml:tool.mypy", "setup.cfg:mypy")),
    "pyright": Config(r"pyrightconfig\.json", ("pyproject.toml:tool.pyright",)),
    "flake8": Config(r"\.flake8|tox\.ini", ("setup.cfg:flake8",)),
    "pylint": Config(r"\.?pylintrc", ("pyproject.toml:tool.pylint",)),
    "black": Config(r"\.gitignore", ("pyproject.toml:tool.black",)),
    "isort": Config(r"\.isort\.cfg", ("pyproject.toml:tool.isort", "setup.cfg:isort")),
    "eslint": _ESLINT,
    "standard": Config(keys=("package.json:standard",)),
    "prettier": Config(r"\.prettier(rc(\.\w+)?|ignore)|\.gitignore", ("package.json:prettier",)),
    "biome": Config(r"biome\.jsonc?|\.gitignore"),
    "shellcheck": Config(r"\.shellcheckrc"),
    "golangci-lint": Config(r"\.golangci\.\w+"),
    "gofmt": Config(),
    "go vet": Config(),
    "cargo fmt": Config(r"\.?rustfmt\.toml"),
    "cargo clippy": Config(r"\.?clippy\.toml", _keys("Cargo.toml", "lints workspace.lints")),
}
"""These only read. To them a test file is one more file that may need mending."""

_NPMRC = Config(r"\.npmrc|\.yarnrc(\.yml)?", ("package.json:config",))
OTHERS = {
    "tsc": Config(r"tsconfig[\w.-]*\.json"),
    "vitest": Config(r"vite\.config\.\w+"),
    "just": Config(r"\.?[Jj]ustfile"),
    "task": Config(r"[Tt]askfile\.ya?ml"),
    "rake": Config(r"Rakefile"),
    "pre-commit": Config(r"\.pre-commit-config\.yaml"),
    "hatch": Config(r"hatch\.toml", ("pyproject.toml:tool.hatch.envs",)),
    "pdm": Config(keys=("pyproject.toml:tool.pdm.scripts",)),
    "poe": Config(keys=("pyproject.toml:tool.poe",)),
    "deno": Config(keys=_keys("deno.json", "tasks test")),
    **dict.fromkeys(("npm", "pnpm", "yarn"), _NPMRC),
}

RUNNERS = frozenset(
    {"pytest", "py.test", "unittest", "nose2", "tox", "nox", "doctest", "jest", "vitest", "mocha"}
    | {"ava", "tap", "tape", "borp", "playwright", "rspec", "phpunit", "bats", "ctest", "prove"}
    | {"gotestsum", "go test", "cargo test", "cargo nextest", "node --test", "bun test"}
    | {"deno test", "dotnet test", "mvn test", "gradle test", "mix test", "swift test"}
)

_CHECK_WORD = re.compile(
    r"(?<![a-z])((run|self|smoke|unit|type|py)?(check|test)s?|verify|validate|ci|lint|specs?"
    r"|grader?|judge|smoke|e2e|qa|accept(ance)?|cover(age)?)(?![a-z])"
)


def sounds_like_a_check(name: str) -> bool:
    return _CHECK_WORD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()) is not None
