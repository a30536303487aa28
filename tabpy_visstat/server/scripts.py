"""Recognise the scripts that only call one of our functions. Scripts are parsed, never run."""

import ast
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from tabpy_visstat.calls.declaration import ENDPOINT_PREFIX
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.results import as_plain

LONGEST_SCRIPT = 20_000
PACKAGE = "tabpy_visstat"
ARGUMENT_NAME = re.compile(r"_arg[1-9][0-9]*")


class NotOurs(InputError):
    """A request that only TabPy's own handlers could answer, and why."""


@dataclass(frozen=True)
class Sent:
    """`_argN`, or with `first`, `_argN[0]`."""

    name: str
    first: bool = False


@dataclass(frozen=True)
class ScriptCall:
    endpoint: str
    positional: tuple[Any, ...]
    keywords: tuple[tuple[str, Any], ...]

    def arguments(self, data: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self._value(value, data) for name, value in self.keywords}

    def _value(self, value: Any, data: Mapping[str, Any]) -> Any:
        if isinstance(value, tuple):
            return [_listed(self._value(item, data)) for item in value]
        if not isinstance(value, Sent):
            return value
        if value.name not in data:
            raise InputError(
                f"{self.endpoint}: the script uses {value.name}, but the formula passes "
                f"{len(data)} field(s) after it. Add the missing field."
            )
        sent = data[value.name]
        if value.first and isinstance(sent, list | np.ndarray):
            return _listed(sent[:1])[0] if len(sent) else None
        return sent


def _listed(sent: Any) -> Any:
    return as_plain(sent) if isinstance(sent, np.ndarray) else sent


@dataclass(frozen=True)
class _Envelope:
    """What tabpy.query returns: the result is its 'response'."""

    call: ScriptCall


def recognise(script: str) -> ScriptCall | None:
    """The call that a script makes, or None for Tableau's connection test. Raises NotOurs."""
    if len(script) > LONGEST_SCRIPT:
        raise NotOurs(f"The script is past the limit of {LONGEST_SCRIPT:,} characters.")
    return _recognise(script)


@lru_cache(maxsize=512)
def _recognise(script: str) -> ScriptCall | None:
    *opening, last = _statements(script)
    match last:
        case ast.Return(ast.Call(ast.Name("int"), [ast.Constant(1)], [])) if not opening:
            return None
    names: dict[str, Any] = {}
    for statement in opening:
        _read_statement(statement, names)
    if not isinstance(last, ast.Return) or last.value is None:
        raise NotOurs("The script does not end with return.")
    result = _expression(last.value, names)
    if isinstance(result, _Envelope):
        raise NotOurs("The script lacks ['response'] after tabpy.query(...).")
    if not isinstance(result, ScriptCall):
        raise _unsupported(last)
    return result


def _statements(script: str) -> list[ast.stmt]:
    # TabPy indents each line into a function body, so the same scripts parse here as there.
    source = "def script():\n" + "".join(f" {line}\n" for line in script.splitlines())
    try:
        with warnings.catch_warnings(action="ignore"):
            match ast.parse(source).body:
                case [ast.FunctionDef(body=statements)]:
                    return statements
    except SyntaxError as error:
        line = max((error.lineno or 1) - 1, 1)
        raise NotOurs(
            f"Line {line} of the script is not valid Python. Check its quotes, commas and "
            "brackets, and that all lines start in the same column."
        ) from None
    except (ValueError, RecursionError, MemoryError):
        pass
    raise NotOurs("The script cannot be read.")


def _read_statement(statement: ast.stmt, names: dict[str, Any]) -> None:
    """Record what an import or assignment names: the package, a function or a result."""
    match statement:
        case ast.ImportFrom("tabpy_visstat", aliases, 0):
            names |= {a.asname or a.name: ENDPOINT_PREFIX + a.name for a in aliases}
        case ast.Import([ast.alias("tabpy_visstat", alias)]):
            names[alias or PACKAGE] = PACKAGE
        case ast.Assign([ast.Name(name)], value) if name != "tabpy" and not name.startswith("_arg"):
            names[name] = _expression(value, names)
        case ast.Assert(ast.Compare(ast.Constant("response"), [ast.In()], [ast.Name(name)])) if (
            isinstance(names.get(name), _Envelope)
        ):
            pass
        case _:
            raise _unsupported(statement)


def _expression(node: ast.expr, names: Mapping[str, Any]) -> Any:
    match node:
        case ast.Name(name) if name in names:
            return names[name]
        case ast.Subscript(ast.Name() | ast.Call() as inner, ast.Constant("response")):
            if isinstance(envelope := _expression(inner, names), _Envelope):
                return envelope.call
        case ast.Call(
            ast.Attribute(ast.Name("tabpy"), "query"), [ast.Constant(str(name)), *rest], keywords
        ):
            return _Envelope(_call(name, rest, keywords))
        case ast.Call(ast.Attribute(ast.Name(module), name), rest, keywords) if (
            names.get(module) == PACKAGE
        ):
            return _call(ENDPOINT_PREFIX + name, rest, keywords)
        case ast.Call(ast.Name(name), rest, keywords) if isinstance(names.get(name), str):
            return _call(names[name], rest, keywords)
    raise _unsupported(node)


def _call(endpoint: str, positional: list[ast.expr], keywords: list[ast.keyword]) -> ScriptCall:
    named: dict[str, Any] = {}
    for keyword in keywords:
        if keyword.arg is None:
            raise _unsupported(keyword)
        if keyword.arg in named:
            raise NotOurs(f"The script passes {keyword.arg} twice.")
        named[keyword.arg] = _argument(keyword.value)
    return ScriptCall(endpoint, tuple(map(_argument, positional)), tuple(named.items()))


def _argument(node: ast.expr) -> Any:
    if isinstance(node, ast.List | ast.Tuple):
        return tuple(map(_single_argument, node.elts))
    return _single_argument(node)


def _single_argument(node: ast.expr) -> Any:
    match node:
        case ast.Name(name) if ARGUMENT_NAME.fullmatch(name):
            return Sent(name)
        case ast.Subscript(ast.Name(name), ast.Constant(0)) if ARGUMENT_NAME.fullmatch(name):
            return Sent(name, first=True)
        case ast.Constant(str() | float() | None as value):
            return value
        case ast.Constant(int(value)) if value < 2**64:
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)) if value < 2**64:
            return -value
        case ast.Name(name):
            raise NotOurs(
                f"The script's {name} is not _argN. Pass fields after the script, not inside it; "
                f"if this is text, write '{name}'."
            )
    raise NotOurs(
        f"An argument on line {node.lineno - 1} of the script is not _argN, _argN[0], a number, "
        "True, False or text in single quotes. Pass fields after the script, not inside it."
    )


def _unsupported(node: ast.stmt | ast.expr | ast.keyword) -> NotOurs:
    return NotOurs(f"Line {node.lineno - 1} of the script does more than call a visstat function.")
