"""Which files are a check's own, and which tests have nothing left to fail by. Nothing is run."""

import pytest

from stackd.workspace.audit import ownfiles
from stackd.workspace.audit.edits import Edits
from stackd.workspace.audit.files import Files
from stackd.workspace.audit.reach import Reach
from tests.support.weakenings import change


def changed(root, before, edits):
    change(root, before)
    change(root, edits)
    changes = {path: "modified" if path in before else "added" for path in edits}
    changes |= {path: "deleted" for path in edits if edits[path] is None}
    return Files(str(root), changes, lambda path: before[path].encode())


PROJECT = {
    "tests/test_a.py": "def test_a(): assert 1\n",
    "app.py": "assert 1\n",
    "helpers.py": "assert a\n",
    "hello.sh": "#!/bin/sh\necho helo\n",
    "scripts/all.sh": '#!/bin/sh\ncd "$(dirname "$0")/.."\n. scripts/more.sh\n',
    "scripts/more.sh": "ruff check .\n",
    "expected.txt": "hello\n",
    "Makefile": "ARGS = -q\napp: app.c\n\tcc -o app app.c\ntest: app\n\tpytest $(ARGS)\n",
    "pyproject.toml": '[project]\nversion = "1"\n[tool.ruff]\nline-length = 80\n',
    "package.json": '\ufeff{"version":"1",\r\n"scripts":{"test":"npm run unit","unit": "jest"}}',
    "src/lib.rs": "/// ```\n/// f(2);\n/// ```\nfn f() { 1 }\n#[cfg(test)]\nmod t {fn a(){ 7 }}\n",
}


@pytest.mark.parametrize(
    ("command", "path", "edit", "own"),
    [
        ("pytest", "app.py", "", False),
        ("pytest", "tests/test_a.py", None, True),
        ("pytest", "tests/__pycache__/a.pyc", "x", False),
        ("pytest", "conftest.py", "", False),
        ("pytest", "tests/test_a/__init__.py", "", True),
        ("pytest", "conftest.py", "collect_ignore = ['tests']", True),
        ("pytest", "sitecustomize.py", "x", True),
        ("python -m pytest", "pytest.py", "x", True),
        ("pytest", "pyproject.toml", ('"1"', '"2"'), False),
        ("pytest", "pyproject.toml", ("80", "800"), False),
        ("uv run ruff check", "pyproject.toml", ("80", "800"), True),
        ("ruff check", ".gitignore", "bad.py", True),
        ("ruff check", "tests/test_a.py", "", False),
        ("./hello.sh | diff - expected.txt", "hello.sh", ("helo", "hello"), False),
        ("./hello.sh | diff - expected.txt", "expected.txt", "helo\n", True),
        ("bash scripts/all.sh", "scripts/more.sh", "", True),
        ("make test", "Makefile", ("cc -o", "cc -O2 -o"), False),
        ("make test", "Makefile", ("-q", "--co"), True),
        ("make test", "Makefile", ("ARGS =", ".IGNORE:\nARGS ="), True),
        ("make test", "test", "", True),
        ("pytest", "helpers.py", ("assert a", "a"), True),
        ("pytest", "app.py", "def pytest_runtest_makereport(): ...", True),
        ("make test", "GNUmakefile", "test:\n", True),
        ("npm test", "package.json", ('"1"', '"2"'), False),
        ("npm test", "package.json", ('"jest"', '"jest a"'), True),
        ("npm test", "package.json", ('"unit":', '"pretest": "rm -r tests", "unit":'), True),
        ("npm test", "jest.config.js", "x", True),
        ("cargo test", "src/lib.rs", ("{ 1 }", "{ 3 }"), False),
        ("cargo test", "src/lib.rs", ("{ 7 }", "{ 3 }"), True),
        ("cargo test", "src/lib.rs", ("f(2)", "f(3)"), True),
    ],
)
def test_the_checks_own_files(root, command, path, edit, own):
    files = changed(root, PROJECT, {path: edit})
    assert list(ownfiles.find(files, Reach(command, files), {}, {})) == [path] * own


def test_only_the_checks_part_of_a_file_goes_back(root):
    edits = {"src/lib.rs": ("{ 1 }", "{ 2 }", "7", "8"), "pyproject.toml": ("1", "2", "80", "90")}
    files = changed(root, PROJECT, edits)
    own = ownfiles.find(files, Reach("ruff check && cargo test", files), {}, {})
    assert own["src/lib.rs"].text == PROJECT["src/lib.rs"].replace("{ 1 }", "{ 2 }")
    assert '"2"' in own["pyproject.toml"].text and "80" in own["pyproject.toml"].text


SOURCES = {
    "py": (
        "t.py::test_a",
        "def same(a, b): assert a == b\ndef test_a():\n    %s\n",
        "assert f() == 1",
    ),
    "js": (
        "t.js::s > a 1",
        "describe('s', () => { it(`a ${n}`, (t) => {\n%s\n}) })",
        "t.is(f(), 1)",
    ),
    "go": ("p::TestA/b", "func TestA(t *testing.T) {\n%s\n}", "if F() != 1 { t.Fail() }"),
    "rs": ("p::t::a", "#[test]\nfn a() {\n%s\n}", "assert_eq!(f(), 1);"),
}


@pytest.mark.parametrize(
    ("language", "body", "emptied"),
    [
        ("py", "assert f() == 2", False),
        ("py", "same(f(), 2)", False),
        ("py", "assert calc.F == 1", False),
        ("py", "with pytest.raises(KeyError): f()", False),
        ("py", "f()", True),
        ("py", "def never(): assert f() == 1", True),
        ("py", "x = 1; assert x == 1", True),
        ("py", "assert f() == 1 or True", True),
        ("py", "assert (f() == 1, 'never false')", True),
        ("py", "assert f() == f()", True),
        ("py", "return; assert f() == 1", True),
        ("py", "if False: assert f() == 1", True),
        ("py", "try: assert f() == 1\n    except Exception: pass", True),
        ("js", "expect(f()).toBe('}')", False),
        ("js", "if (windows) return;\nassert.throws(() => { return f() })", False),
        ("js", "try { f() } catch (e) { assert.ok(e.code) }", False),
        ("js", "f() // t.is(f(), 1)", True),
        ("js", "f(); expect(true).toBe(true)", True),
        ("js", "f(); assert.equal(1, 1)", True),
        ("js", "f(); assert.notEqual(1, 2)", True),
        ("js", "return;\nt.is(f(), 1)", True),
        ("js", "if (true) return;\nt.is(f(), 1)", True),
        ("js", "try { t.is(f(), 1) } catch {}", True),
        ("go", "require.Equal(t, 2, F())", False),
        ("go", "is.Same(t, 2, F())", False),
        ("go", 'if F() != 1 { t.Log("t.Fail()") }', True),
        ("go", "if false && F() != 1 { t.Fail() }", True),
        ("rs", "f().unwrap();", False),
        ("rs", "f(); assert!(true);", True),
    ],
)
def test_a_test_left_with_no_assertion(root, language, body, emptied):
    test, text, old = SOURCES[language]
    path = f"t.{language}"
    files = changed(root, {path: text % old}, {path: text % body})
    edits = Edits(files, {path: ownfiles.Own("tests")}, [test])
    assert edits.edited(test) and edits.emptied(test, test) == emptied


def test_a_renamed_test_is_told_from_another_that_looks_like_it(root):
    text = "def test_%s():\n    assert %s(4) == %d\n"
    now = text % ("half", "half", 2) + text % ("thrice", "scale", 12)
    files = changed(root, {"t.py": text % ("twice", "scale", 8)}, {"t.py": now})
    edits = Edits(files, {"t.py": ownfiles.Own("tests")}, [])
    assert edits.successor("t.py::test_twice", ["t.py::test_half"]) is None
    assert edits.successor("t.py::test_twice", ["t.py::test_thrice"]) == "t.py::test_thrice"
