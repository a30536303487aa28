"""A call's columns, as lists of one length, whether it sends them or names them in a table."""

from collections.abc import Mapping, Sequence
from typing import Any

from tabpy_visstat.calls import names
from tabpy_visstat.calls.columns import Column, Role
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import InputError, listed, quoted
from tabpy_visstat.calls.limits import MOST_COLUMNS, MOST_CROSSED, MOST_MARKS
from tabpy_visstat.calls.matching import match_name, split_names
from tabpy_visstat.calls.predictors import refuse_too_many
from tabpy_visstat.calls.values.raw import Values, as_values


def read_table(given: object) -> dict[str, Values]:
    if not isinstance(given, Mapping):
        import pandas as pd

        if not isinstance(given, pd.DataFrame):
            raise InputError(
                "table must hold named columns, as _arg1 does in a Table Extension. "
                "In a calculated field leave it out and pass each field as its own argument."
            )
    if len(given.keys()) > MOST_COLUMNS:
        raise InputError(f"the table is past the limit of {MOST_COLUMNS:,} columns. Send fewer.")
    table: dict[str, Values] = {}
    for name, column in given.items():
        values = as_values(column)
        if values is None:
            raise InputError(f"column {quoted(name)} of the table is not a list of values.")
        if str(name) in table:
            raise InputError(f"the table has two columns called {quoted(name)}. Rename one.")
        table[str(name)] = values
    return table


def column_names(
    function: Function,
    arguments: Mapping[str, Any],
    predictors: Sequence[str] | None,
    table: Mapping[str, Values],
) -> dict[str, str]:
    numbered = [int(name[1:]) for name in arguments if names.is_predictor(function, name)]
    by_name = split_names(predictors, table) if predictors else []
    refuse_too_many(len(numbered) + len(by_name))
    named = {}
    for argument, name in arguments.items():
        if _may_be_constant(function, argument) and _is_constant(name, table):
            continue
        if not isinstance(name, str):
            raise InputError(f"with a table, {argument} must be the name of one of its columns.")
        named[argument] = match_name(f"column for {argument} called", name, table)
    for number, name in enumerate(by_name, max(numbered, default=0) + 1):
        named[f"x{number}"] = match_name("column for predictors called", name, table)
    if len({*named.values()}) < len(named):
        _refuse_summary_of_itself(function, named)
    return named


def _refuse_summary_of_itself(function: Function, named: Mapping[str, str]) -> None:
    """As when the arguments of a formula, value=[X] sd=[X] count=[X], are given for a table."""
    given = [column for column in function.columns if column.name in named]
    summaries = [column.name for column in given if column.role in (Role.COUNT, Role.SPREAD)]
    for measure in (column.name for column in given if column.role is Role.MEASURE):
        for summary in summaries:
            if named[summary] == named[measure]:
                raise InputError(
                    f"{summary} names the same column as {measure}. A table has the rows "
                    f"themselves, so leave out {listed(summaries)}, unless its columns hold them.",
                    argument=summary,
                )


def numbered_fields(
    function: Function, arguments: Mapping[str, Any], table: Mapping[str, Values], in_table: bool
) -> dict[str, Any]:
    """A crossed argument's list of fields, as group, group2 and so on."""

    def is_field(part: object) -> bool:
        return isinstance(part, str) if in_table else as_values(part) is not None

    numbered = dict(arguments)
    for column in function.columns:
        if not column.crossable or column.name not in arguments:
            continue
        given = arguments[column.name]
        if in_table and isinstance(given, str):
            given = [name.strip() for name in split_names([given], table)] if "," in given else None
        if not (isinstance(given, list | tuple) and given and all(map(is_field, given))):
            continue
        if len(given) > MOST_CROSSED or f"{column.name}2" in arguments:
            raise InputError(f"{column.name} takes one list, of up to {MOST_CROSSED} fields.")
        numbered |= dict(zip(names.crossed_names(column.name), given, strict=False))
    return numbered


def _may_be_constant(function: Function, argument: str) -> bool:
    declared = function.arguments.get(argument)
    return isinstance(declared, Column) and declared.constant


def _is_constant(given: object, table: Mapping[str, Values]) -> bool:
    """Whether a value is meant, not a column: a number, or a number or date typed as text."""
    if isinstance(given, str):
        return given not in table and given.strip()[:1] in tuple("0123456789.-")
    return as_values(given) is None


def equal_columns(
    function: Function, arguments: Mapping[str, Any], table_size: int | None
) -> tuple[dict[str, Values], int]:
    """Each column argument's values, with constants repeated, and the number of marks."""
    columns: dict[str, Values] = {}
    constants = {}
    for name, given in arguments.items():
        values = as_values(given)
        if values is None and isinstance(given, str) and not _may_be_constant(function, name):
            raise InputError(
                f"{name} must be a field, as in {name}=_arg1, but it is a piece of text. "
                "To name a column instead, also pass table."
            )
        if values is None:
            values = [given]
        if len(values) == 1 and _may_be_constant(function, name):
            constants[name] = values[0]
        else:
            columns[name] = values
    size = length(columns) if table_size is None else table_size
    return columns | {name: [value] * size for name, value in constants.items()}, size


def length(columns: Mapping[str, Values]) -> int:
    if not columns:
        return 0
    size = len(columns[first := next(iter(columns))])
    for name, values in columns.items():
        if len(values) != size:
            raise InputError(
                f"{quoted(first)} has {size:,} values but {quoted(name)} has {len(values):,}. "
                "Pass each field whole, as _arg1 and not _arg1[0]."
            )
    if size > MOST_MARKS:
        raise InputError(
            f"{size:,} rows is past the limit of {MOST_MARKS:,} in one call. "
            "Aggregate the data and pass count, or split it into partitions."
        )
    return size
