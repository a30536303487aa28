"""Checks on the names in a call, shared by calls that run and formulas that are only printed."""

import re
from collections.abc import Iterable, Set

from tabpy_visstat.calls.declaration import Function, Output, Table
from tabpy_visstat.calls.errors import InputError, listed, quoted, unknown
from tabpy_visstat.calls.options import word

PREDICTOR = re.compile(r"x[1-9][0-9]{0,3}")


def is_predictor(function: Function, name: str) -> bool:
    return function.predictors and PREDICTOR.fullmatch(name) is not None


def refuse_unknown(function: Function, names: Iterable[str]) -> None:
    for name in names:
        if not (
            name in function.arguments
            or name in ("output", "table")
            or is_predictor(function, name)
        ):
            predictors = ["x1", "x2"] if function.predictors else []
            known = [*function.arguments, *predictors, "output", "table"]
            raise InputError(unknown("argument", name, known))


def checked_names(function: Function, names: Iterable[str]) -> frozenset[str]:
    """The names of the arguments given, if they go together. x1 also counts as "predictors"."""
    given = {*names}
    if any(is_predictor(function, name) for name in given):
        given.add("predictors")
    for name, argument in function.arguments.items():
        if argument.required and name not in given:
            raise InputError(f"{name} is required. {argument.doc}")
    for rule in function.rules:
        if rule.broken(given):
            raise InputError(rule.message)
    return frozenset(given)


def choose_output(function: Function, asked: str | None, given: Set[str]) -> Output:
    name = word(asked) if asked else function.default_output
    if name is None:
        raise InputError(f"output is required. Choose from {listed(function.outputs, 'or')}.")
    if name not in function.outputs:
        if any(table.name == name for table in function.tables):
            raise InputError(
                f"output {quoted(name)} is a table, which a calculated field cannot show. Use it "
                "in a Table Extension or Prep script, with table=_arg1 and the columns' names."
            )
        raise InputError(unknown("output", asked, function.outputs))
    output = function.outputs[name]
    if missing := [need for need in output.needs if need not in given]:
        raise InputError(f"output {quoted(name)} needs {listed(missing)}.")
    return output


def choose_table(function: Function, asked: str | None) -> Table:
    tables = {table.name: table for table in function.tables}
    name = word(asked) if asked else function.tables[0].name
    if name in tables:
        return tables[name]
    if name in function.outputs:
        raise InputError(
            f"with a table, output names a result table: {listed(tables, 'or')}. "
            f"{quoted(name)} is a column of the result."
        )
    raise InputError(unknown("result table", asked, tables))


def passed_in_order(arguments: Iterable[str]) -> list[str]:
    """How a script passes Tableau's fields on: time=_arg1, event=_arg2 and so on."""
    return [f"{name}=_arg{at}" for at, name in enumerate(arguments, 1)]


def match_name(what: str, asked: str, names: Iterable[str]) -> str:
    """The name that `asked` means: itself, or the only one that differs in case or spaces."""
    names = list(names)
    if asked in names:
        return asked
    near = [name for name in names if word(name) == word(asked)]
    if len(near) != 1:
        raise InputError(unknown(what, asked, names))
    return near[0]


def split_names(texts: Iterable[str], names: Iterable[str]) -> list[str]:
    """Split 'x1,x3' at its commas, unless the whole text is itself a name."""
    whole = {*map(word, names)}
    parts = (
        part for text in texts for part in ([text] if word(text) in whole else text.split(","))
    )
    return [part for part in parts if part.strip()]
