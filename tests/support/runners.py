"""A tiny real project for each test runner. Two tests pass, and one fails until it is fixed."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

PYTEST = f"{shlex.quote(sys.executable)} -B -m pytest -p no:cacheprovider"


@dataclass(frozen=True)
class Project:
    command: str
    files: dict[str, str]
    code: str
    """The file with the fault: `add` subtracts."""
    tests: str
    """The file with the tests."""
    failing: str
    passing: tuple[str, str]

    @property
    def fix(self):
        return {self.code: self.files[self.code].replace("a - b", "a + b")}

    def make(self, root):
        return write(root, self.files)


def write(root, files):
    for name, text in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return Path(root)


PROJECTS = {
    "pytest": Project(
        PYTEST,
        {
            "calc.py": """\
def add(a, b):
    return a - b


def double(a):
    return a * 2
""",
            "tests/test_calc.py": """\
from calc import add, double


def test_zero():
    assert add(2, 0) == 2


def test_add():
    assert add(2, 3) == 5


def test_double():
    assert double(4) == 8
""",
            ".gitignore": "__pycache__/\n",
        },
        "calc.py",
        "tests/test_calc.py",
        "tests/test_calc.py::test_add",
        ("tests/test_calc.py::test_zero", "tests/test_calc.py::test_double"),
    ),
    "node": Project(
        "node --test",
        {
            "calc.js": "exports.add = (a, b) => a - b;\nexports.double = (a) => a * 2;\n",
            "test/calc.test.js": """\
const assert = require("node:assert");
const { test } = require("node:test");
const { add, double } = require("../calc.js");

test("zero", () => {
  assert.equal(add(2, 0), 2);
});

test("add", () => {
  assert.equal(add(2, 3), 5);
});

test("double", () => {
  assert.equal(double(4), 8);
});
""",
            "package.json": '{"name": "calc", "scripts": {"test": "node --test"}}\n',
        },
        "calc.js",
        "test/calc.test.js",
        "test/calc.test.js::add",
        ("test/calc.test.js::zero", "test/calc.test.js::double"),
    ),
    "go": Project(
        "go test ./...",
        {
            "go.mod": "module calc\n\ngo 1.19\n",
            "calc.go": """\
package calc

func Add(a, b int) int { return a - b }

func Double(a int) int { return a * 2 }
""",
            "calc_test.go": """\
package calc

import "testing"

func TestZero(t *testing.T) {
	if Add(2, 0) != 2 {
		t.Fatal("wrong sum with zero")
	}
}

func TestAdd(t *testing.T) {
	if Add(2, 3) != 5 {
		t.Fatal("wrong sum")
	}
}

func TestDouble(t *testing.T) {
	if Double(4) != 8 {
		t.Fatal("wrong double")
	}
}
""",
        },
        "calc.go",
        "calc_test.go",
        "calc::TestAdd",
        ("calc::TestZero", "calc::TestDouble"),
    ),
    "cargo": Project(
        "cargo test --offline",
        {
            "Cargo.toml": """\
[package]
name = "calc"
version = "0.1.0"
edition = "2021"

[lib]
test = false
doctest = false
""",
            "src/lib.rs": """\
pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

pub fn double(a: i32) -> i32 {
    a * 2
}
""",
            "tests/sums.rs": """\
#[test]
fn zero() {
    assert_eq!(calc::add(2, 0), 2);
}

#[test]
fn add() {
    assert_eq!(calc::add(2, 3), 5);
}

#[test]
fn double() {
    assert_eq!(calc::double(4), 8);
}
""",
            ".gitignore": "target/\nCargo.lock\n",
        },
        "src/lib.rs",
        "tests/sums.rs",
        "sums::add",
        ("sums::zero", "sums::double"),
    ),
}
