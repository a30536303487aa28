"""Checks on the names in a call, shared by calls that run and formulas that are only printed."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from tabpy_visstat.calls.arguments import Given
from tabpy_visstat.calls.chart_outputs import chart_output
from tabpy_visstat.calls.columns import Column
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import InputError, listed, quoted, unknown
from tabpy_visstat.calls.layout import CHECK
from tabpy_visstat.calls.limits import MOST_CROSSED
from tabpy_visstat.calls.options import Option, word
from tabpy_visstat.calls.outputs import Output, Table
from tabpy_visstat.calls.predictors import PREDICTORS

CROSSED = re.compile(r"([a-z_]+)[2-9]")
PREDICTOR = re.compile(r"x[1-9][0-9]{0,3}")


def is_predictor(function: Function, name: str) -> bool:
    return name[:1] == "x" and function.predictors and PREDICTOR.fullmatch(name) is not None


def declared(function: Function, name: str) -> Column[object] | Option[object] | None:
    """The argument of this name. A further field of a crossed one, as group2, is that one."""
    if name in function.arguments or not (match := CROSSED.fullmatch(name)):
        return function.arguments.get(name)
    column = function.arguments.get(match[1])
    return column if isinstance(column, Column) and column.crossable else None


@cache
def crossed_names(name: str) -> tuple[str, ...]:
    return name, *(f"{name}{at}" for at in range(2, MOST_CROSSED + 1))


def refuse_unknown(function: Function, names: Iterable[str]) -> None:
    for name in names:
        if name in function.arguments or name in ("output", "table", CHECK):
            continue
        if not (is_predictor(function, name) or declared(function, name)):
            predictors = ["x1", "x2"] if function.predictors else []
            known = [*function.arguments, *predictors, "output", "table"]
            raise InputError(unknown("argument", name, known))


def checked_names(function: Function, names: Iterable[str]) -> Given:
    """The arguments given, if they go together. x1 also counts as PREDICTORS."""
    return _checked_names(function, frozenset(names))


@lru_cache(maxsize=256)
def _checked_names(function: Function, names: frozenset[str]) -> Given:
    every = {*names}
    if any(is_predictor(function, name) for name in every):
        every.add(PREDICTORS.name)
    given = Given(frozenset(every))
    for name in every - function.arguments.keys():
        if (column := declared(function, name)) and column not in given:
            raise InputError(f"{name} needs {column.name}.")
    for name, argument in function.arguments.items():
        if argument.required and argument not in given:
            raise InputError(f"{name} is required.", remedy=argument.doc, argument=name)
    for rule in function.rules:
        if rule.broken(given):
            raise InputError(
                rule.problem, None, rule.remedy, rule.argument.name if rule.argument else None
            )
    return given


def choose_output(function: Function, asked: str | None, given: Given) -> Output:
    name = word(asked) if asked else function.default_output
    if name is None:
        raise InputError(f"output is required. Choose from {listed(function.outputs, 'or')}.")
    if name not in function.outputs:
        if for_chart := chart_output(function, name, given):
            return for_chart
        if name in function.named_tables:
            raise InputError(
                f"output {quoted(name)} is a table, which a calculated field cannot show. Use it "
                "in a Table Extension or Prep script, with table=_arg1 and the columns' names."
            )
        raise InputError(unknown("output", asked, function.outputs))
    output = function.outputs[name]
    if missing := [need.name for need in output.needs if need not in given]:
        raise InputError(f"output {quoted(name)} needs {listed(missing)}.", argument=missing[0])
    return output


def choose_table(function: Function, asked: str | None) -> Table:
    tables = function.named_tables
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
