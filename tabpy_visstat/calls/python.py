"""The Python function of a declaration, with its signature and docstring."""

import inspect
import json
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tabpy_visstat.calls.columns import Column
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.frames import as_frame
from tabpy_visstat.calls.limits import MOST_PREDICTORS
from tabpy_visstat.calls.options import Option
from tabpy_visstat.calls.request import read_request
from tabpy_visstat.calls.results import ResultTable, answer, as_plain

STUB_HEADER = """\
# Generated from the declarations by tabpy_visstat.tableau.reference.
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, TypeAlias, TypedDict, Unpack

from pandas import DataFrame

from tabpy_visstat.calls.errors import InputError as InputError

__version__: str
_Column: TypeAlias = Iterable[Any] | str | float | date | None
_Option: TypeAlias = Iterable[Any] | str | float | None
_Table: TypeAlias = DataFrame | Mapping[str, Iterable[Any]] | None
"""


def python_function(function: Function) -> Callable[..., Any]:
    def call(*positional: Any, **arguments: Any) -> Any:
        request = read_request(function, arguments, positional)
        result = answer(request)
        table = arguments.get("table")
        if isinstance(result, ResultTable) and not isinstance(table, Mapping):
            return as_frame(result, table)
        return as_plain(result, request.call.groups)

    call.__name__ = call.__qualname__ = function.name
    call.__module__ = "tabpy_visstat"
    call.__doc__ = docstring(function)
    call.__signature__ = _signature(function)  # type: ignore[attr-defined]
    return call


def _signature(function: Function) -> inspect.Signature:
    defaults = {
        name: inspect.Parameter.empty
        if argument.required
        else (None if isinstance(argument, Column) else argument.default)
        for name, argument in function.arguments.items()
    }
    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in (defaults | {"table": None, "output": None}).items()
    ]
    if function.predictors:
        parameters.append(inspect.Parameter("x1_x2_and_so_on", inspect.Parameter.VAR_KEYWORD))
    return inspect.Signature(parameters)


def stub(functions: Iterable[Function]) -> str:
    """The text of the package's __init__.pyi, from which editors show the signatures."""
    # Naming each predictor lets a type checker refuse any other keyword.
    numbered = "".join(f"    x{at + 1}: _Column\n" for at in range(MOST_PREDICTORS))
    parts = [STUB_HEADER, f"class _Predictors(TypedDict, total=False):\n{numbered}"]
    for function in functions:
        lines = [f"def {function.name}(", "    *,"]
        for name, argument in function.arguments.items():
            kind = "_Column" if isinstance(argument, Column) else "_Option"
            default = argument.default if isinstance(argument, Option) else None
            shown = json.dumps(default) if isinstance(default, str) else default
            lines.append(f"    {name}: {kind}{'' if argument.required else f' = {shown}'},")
        lines += ["    table: _Table = None,", "    output: str | None = None,"]
        lines += ["    **x1_x2_and_so_on: Unpack[_Predictors],"] * function.predictors
        parts.append("\n".join([*lines, ") -> Any:", f'    """{function.question}"""\n']))
    return "\n".join(parts)


def docstring(function: Function) -> str:
    arguments = {name: argument.doc for name, argument in function.arguments.items()}
    if function.predictors:
        arguments["x1, x2, ..."] = "The predictors."
    arguments["table"] = "A DataFrame or a dict of columns. Column arguments then name its columns."
    arguments["output"] = "One of the outputs, or with `table` one of the tables."
    sections = {
        "Arguments, all by keyword": arguments,
        "Outputs, each a list with one value per mark": {
            name: output.doc + (" The default." if name == function.default_output else "")
            for name, output in function.outputs.items()
        },
        "Tables, as a dict if `table` is one and otherwise as a DataFrame": {
            table.name: table.doc for table in function.tables
        },
    }
    parts = [function.summary, inspect.cleandoc(function.details)]
    for title, entries in sections.items():
        lines = [
            textwrap.fill(f"{name}: {doc}", 96, initial_indent="  ", subsequent_indent="    ")
            for name, doc in entries.items()
        ]
        if lines:
            parts.append("\n".join([f"{title}:", *lines]))
    return "\n\n".join(parts)
