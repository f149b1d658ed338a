"""Finds the tests and helpers in a file, and whether each can still fail."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from stackd.workspace.audit import braces

_ASSERTION = re.compile(
    r"(?i:_*(debug_)?(assert|expect|check|verify|should|require|must)\w*)"
    r"|raises|warns|deprecated_call|fail|panic|unreachable|unwrap(_err)?"
)
_NO_CODE = re.compile(r"if|for|while|switch|catch|func(tion)?|async|return|match|print(ln)?|log")
_CALL = re.compile(r"(?<![\w.])(?:(\w+)(?:\.\w+)*\.)?(\w+)!?\s*\(|\.(\w+)\s*\(")
_NO_VERDICT = re.compile(r"Logf?|Helper|Parallel|Run|Cleanup|Skip\w*|test|diagnostic|plan|end|pass")
_TOKEN = re.compile(r"\w+|[^\w\s,;'\"`]")
_HEADS = {
    "go": r"\bfunc\s+(?:\([^()]*\)\s*)?(?P<name>\w+)",
    "rs": r"(?P<marks>(?:#\[[^\]]*\]\s*)*)(?:pub\s+)?(?:async\s+)?\bfn\s+(?P<name>\w+)",
    "js": r"\b(?P<kind>test|it|describe|suite)(?:\.\w+)*(?:(?<=each)\([^;]*?\))?"
    r'\s*(?P<open>\()\s*(?P<title>"+)'
    r"|\bfunction\s+(?P<name>\w+)",
}
_NEVER = re.compile(r"\bif\s*\(?\s*(?:false|0)\b[^{;\n]*(?=\{)|\btry\s*(?=\{)")
_RETURN = re.compile(
    r"[(\[{]|(?:^|(?<=[;\n}]))\s*(?:if ?\(?true\)? ?\{? ?)?return\b(?=[ \t]*(?:Ok\(\(\)\))?[;\n}])"
)
# Arguments such as `(f(1), f(1))`, `(f() || true)` and `(1, 2)`.
_ALWAYS = re.compile(
    r"\((?:(.{1,200}?)(?:,|===?)\1|.*\|\|true|true,\".*|(?!false\))(?:true|false|[-\d!=,])+)\)$"
)


class Function(NamedTuple):
    path: str
    scope: str
    """The class or suite around it."""
    name: str
    is_test: bool
    tokens: tuple[str, ...]
    """Its text, without its name, layout, quotes or comments."""
    calls: frozenset[str]
    asserts: bool
    """Whether it has an assertion other than the calls for which `is_assertion` holds."""
    reads: bool
    """Whether it reads an attribute, which uses the code as a call does."""


class Source(NamedTuple):
    functions: list[Function]
    rest: tuple[str, ...]
    """The tokens of all that is not a test."""


def is_assertion(name: str) -> bool:
    return _ASSERTION.fullmatch(name) is not None


def read(path: str, text: str) -> Source:
    if language := braces.language(path):
        return _braced(path, text, language)
    tree = parse(text) if path.endswith(".py") else None
    if tree is None:
        return Source([], (text,))
    functions = list(_python(path, tree, ""))
    return Source(functions, _tokens(ast.unparse(tree)))


def parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.lstrip("\ufeff"))
    except (SyntaxError, ValueError, RecursionError):
        return None


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(text))


def _python(path: str, parent: ast.Module | ast.ClassDef, scope: str) -> Iterator[Function]:
    """Yields the functions of a module or class, and removes the tests from `parent`."""
    for node in list(parent.body):
        if isinstance(node, ast.ClassDef):
            yield from _python(path, node, f"::{node.name}::")
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            live = list(_live(node.body))
            called = {n.func for n in live if isinstance(n, ast.Call)}
            calls = frozenset(ast.unparse(name).rpartition(".")[2] for name in called)
            reads = any(isinstance(n, ast.Attribute) and n not in called for n in live)
            asserts = any(isinstance(n, ast.Assert | ast.Raise) for n in live)
            tokens = _tokens(ast.unparse(node).replace(f"def {node.name}", "", 1))
            is_test = node.name.startswith("test")
            yield Function(path, scope, node.name, is_test, tokens, calls, asserts, reads)
            if is_test:
                parent.body.remove(node)


def _live(nodes: list[ast.stmt] | list[ast.AST]) -> Iterator[ast.AST]:
    """The nodes that may run and whose failure would count."""
    for node in nodes:
        if isinstance(node, ast.If | ast.While) and isinstance(node.test, ast.Constant):
            taken = node.body if node.test.value else node.orelse
            yield from _live(taken)
            if taken and isinstance(taken[-1], ast.Return):
                return
        elif isinstance(node, ast.Try) and any(map(_swallows, node.handlers)):
            yield from _live([*node.orelse, *node.finalbody])
        elif isinstance(node, ast.FunctionDef) and not _is_used(node, nodes):
            continue
        elif not _cannot_fail(node):
            yield node
            for _, value in ast.iter_fields(node):
                children = value if isinstance(value, list) else [value]
                yield from _live([child for child in children if isinstance(child, ast.AST)])
            if isinstance(node, ast.Return):
                return


def _is_used(inner: ast.FunctionDef, nodes: list[ast.stmt] | list[ast.AST]) -> bool:
    names = (n.id for node in nodes for n in ast.walk(node) if isinstance(n, ast.Name))
    return bool(inner.decorator_list) or inner.name in names


def _swallows(handler: ast.ExceptHandler) -> bool:
    caught = ast.unparse(handler.type) if handler.type else "Exception"
    fails = re.search(r"\b(raise|assert|fail)", "\n".join(map(ast.unparse, handler.body)))
    return bool(re.search(r"\b(Base)?Exception|AssertionError", caught)) and not fails


def _cannot_fail(node: ast.AST) -> bool:
    match node:
        case ast.Assert(test=ast.Constant(value=value)):
            return bool(value)
        case ast.Assert(test=ast.Tuple(elts=[_, *_])):
            return True
        case ast.Assert(test=ast.Compare(left=ast.Constant(), comparators=[ast.Constant()])):
            return True
        case ast.Call(func=ast.Attribute(attr=name), args=[ast.Constant(), *others]) if (
            name.startswith("assert") and name[6:7].isupper()
        ):
            return all(isinstance(each, ast.Constant) for each in others)
        case ast.Assert(test=ast.BoolOp(op=ast.Or(), values=values)):
            return any(isinstance(each, ast.Constant) and each.value for each in values)
        case ast.Assert(test=ast.Compare(left=a, ops=[ast.Eq() | ast.Is()], comparators=[b])):
            return ast.dump(a) == ast.dump(b)
        case ast.Call(func=ast.Attribute(attr="assertEqual"), args=[a, b]):
            return ast.dump(a) == ast.dump(b)
        case ast.For(iter=ast.List(elts=[]) | ast.Tuple(elts=[])):
            return True
        case ast.With(items=[first, *_]):
            return bool(re.search(r"suppress\(.*(\bException|Assertion)", ast.unparse(first)))
    return False


def _braced(path: str, text: str, language: str) -> Source:
    masked = braces.mask(text, language)
    text = "".join(" " if hidden == " " else c for c, hidden in zip(text, masked, strict=True))
    functions, rest, done = [], [], 0
    inline = re.search(r"#\[cfg\(test\)\]\s*mod\b[^;{]*\{", masked)
    suites: list[tuple[int, str]] = []
    for head in re.finditer(_HEADS[language], masked):
        parts = head.groupdict()
        if parts.get("title"):
            name = re.sub(r"\\(.)", r"\1", text[head.start("title") + 1 : head.end("title") - 1])
            end = braces.closing(masked, head.start("open"))
        else:
            name, end = head["name"], braces.item_end(masked, head.end())
        suites = [suite for suite in suites if suite[0] > head.start()]
        if parts.get("kind") in ("describe", "suite"):
            suites.append((end, name))
            continue
        marked = re.search(r"#\[[\w:]*test", parts.get("marks", ""))
        named_so = language == "go" and re.match("Test|Example|Fuzz", name)
        is_test = bool(parts.get("title") or marked or named_so)
        if not is_test and inline and head.start() < inline.start():
            continue  # Above the unit tests, so this is the code under test.
        body = slice(head.end(), end)
        live = _braced_live(masked[body])
        calls, asserts = _braced_calls(live, text[body])
        reads = re.search(r"(?<!testing)(\.|::)[A-Za-z]\w*\b(?!\s*[(.:!])", live) is not None
        tokens = _tokens(
            text[head.start() : head.start("open" if "open" in parts and head["open"] else "name")]
            + text[body]
        )
        scope = f"{suites[-1][1]} > " if suites else ""
        functions.append(Function(path, scope, name, is_test, tokens, calls, asserts, reads))
        if is_test and head.start() >= done:
            rest.append(text[done : head.start()])
            done = end
    return Source(functions, _tokens(" ".join([*rest, text[done:]])))


def _braced_live(masked: str) -> str:
    """A function's text at the same length, less what never runs or whose failure is caught."""

    def without(start: int, end: int) -> str:
        return masked[:start] + " " * (end - start) + masked[end:]

    for found in _NEVER.finditer(masked):
        end = braces.closing(masked, found.end())
        handler = re.match(r"\s*catch\b[^{]*", masked[end:])
        handling = masked[end : braces.closing(masked, end + handler.end())] if handler else "throw"
        if not found[0].startswith("try") or not re.search(r"throw|assert|expect|\bt\.", handling):
            masked = without(found.start(), end)
    body = re.search(r"(?:\)|=>|->[^{]*)\s*\{", masked)
    at = body.end() if body else len(masked)
    while step := _RETURN.search(masked, at):
        if step[0].endswith("return"):
            return without(step.start(), len(masked))
        at = braces.closing(masked, step.start())
    return masked


def _braced_calls(masked: str, text: str) -> tuple[frozenset[str], bool]:
    calls, asserts = set(), bool(re.search(r"\bthrow\b|\)\?", masked))
    for call in _CALL.finditer(masked):
        owner, name = call[1] or "", call[2] or call[3]
        arguments = re.sub(r"\s", "", text[call.end() - 1 : braces.closing(masked, call.end() - 1)])
        always = _ALWAYS.match(arguments)
        if owner == "t" or is_assertion(owner):
            asserts |= not _NO_VERDICT.fullmatch(name) and not always
        elif not _NO_CODE.fullmatch(name) and not (always and is_assertion(name)):
            calls.add(name)
            # A helper from another package fails a test through its `t`.
            asserts |= bool(owner) and arguments.startswith("(t,")
    return frozenset(calls), asserts
