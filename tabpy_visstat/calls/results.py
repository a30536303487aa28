"""Run a checked call and shape its results as marks or as a table."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.arguments import Given
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.chart_outputs import FINDING
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import Edge, InputError
from tabpy_visstat.calls.float_lists import float_list
from tabpy_visstat.calls.limits import MOST_FILE_CELLS, MOST_RESULT_CELLS
from tabpy_visstat.calls.notes import NoResults
from tabpy_visstat.calls.outputs import NOTE, Field, Output, Per, Rows, Table
from tabpy_visstat.calls.request import Request, speaking_as
from tabpy_visstat.calls.values.categories import as_label
from tabpy_visstat.calls.values.raw import Values, as_array
from tabpy_visstat.stats.core.arrays import Ints, all_of, any_of
from tabpy_visstat.stats.core.groups import Groups, is_one_value

Analyse = Callable[[], Analysis]


class ResultTable(NamedTuple):
    """Input columns as they came, the input row of each result row, and the result columns."""

    keys: Mapping[str, Values]
    source: Ints | slice
    fields: Mapping[str, Field]
    results: Mapping[str, np.ndarray]


def answer(request: Request, analyse: Analyse | None = None) -> np.ndarray | ResultTable:
    """Results are typed arrays: NaN is null in floats, and None in arrays of objects.

    `analyse` gives the call's analysis, for a caller that keeps one for several outputs.
    """
    function, call, wanted = request
    analyse = analyse or (lambda: function.analysis(call))
    with speaking_as(function, call.edge):
        if isinstance(wanted, Table):
            return _result_table(function, call, wanted, analyse)
        if call.size == 0:
            return np.empty(0)
        try:
            analysis = analyse()
        except NoResults as reason:
            null = None if wanted.type is str else np.nan
            says_why = wanted.name in (NOTE.name, FINDING)
            return _typed(np.full(call.size, str(reason) if says_why else null), wanted)
        if wanted.check:
            wanted.check(analysis)
        return _per_mark(analysis, wanted)


def _per_mark(analysis: Analysis, output: Output) -> np.ndarray:
    values = _typed(output.get(analysis), output)
    return values if output.per is Per.MARK else analysis.groups.expand(values)


def _per_group(analysis: Analysis, output: Output) -> np.ndarray:
    if output is NOTE:
        return analysis.notes.per_group()
    return _typed(output.get(analysis), output)


def _typed(values: np.ndarray, field: Field) -> np.ndarray:
    if field.type is float:
        values = np.asarray(values, float)
        infinite = np.isinf(values)
        return np.where(infinite, np.nan, values) if any_of(infinite) else values
    if field.type is str:
        return np.asarray(values, object)
    if all_of(finite := np.isfinite(values)):
        return values.astype(field.type, copy=False)
    null = ~finite
    typed = np.where(null, 0, values).astype(field.type).astype(object)
    typed[null] = None
    return typed


def _result_table(function: Function, call: Call, table: Table, analyse: Analyse) -> ResultTable:
    """`analyse` is not called for an empty input, or one that is too large."""
    keys = dict(call.table)
    if table.keys is not None:
        keys = {name: keys[name] for key in table.keys for name in call.names_of(key)}
    fields = _named_fields(function, table, call.given, frozenset(keys))
    source: Ints | slice = slice(None)
    if call.size == 0 and function.columns:
        results = {name: _typed(np.empty(0), field) for name, field in fields.items()}
        return ResultTable(keys, source, fields, results)
    width = len(keys) + len(fields)
    if table.keys is None:
        _refuse_too_large(call, call.size, width)
    analysis = table.of(analyse()) if table.of else analyse()
    if table.build:
        rows: Rows = table.build(analysis)
        _refuse_too_large(call, len(next(iter(rows.values.values()))), width)
        results = {name: _typed(rows.values[f.name], f) for name, f in fields.items()}
        return ResultTable(keys, source if rows.source is None else rows.source, fields, results)
    shape = _per_mark
    if table.keys is not None:
        shape, source = _per_group, analysis.groups.first
        _refuse_too_large(call, analysis.groups.size, width)
    outputs = function.outputs
    results = {name: shape(analysis, outputs[field.name]) for name, field in fields.items()}
    return ResultTable(keys, source, fields, results)


@lru_cache(maxsize=64)
def _named_fields(
    function: Function, table: Table, given: Given, keys: frozenset[str]
) -> Mapping[str, Field]:
    """Tableau, Hyper and Excel take names that differ only in letter case for the same."""
    taken = {name.casefold() for name in keys}
    return {_free_name(field.name, taken): field for field in function.fields(table, given)}


def _free_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name = f"visstat_{name}"
    return name


def _refuse_too_large(call: Call, rows: int, columns: int) -> None:
    most = MOST_FILE_CELLS if call.edge is Edge.FILE else MOST_RESULT_CELLS
    if rows * columns > most:
        raise InputError(
            f"the result would have {rows:,} rows of {columns} columns, past the limit of "
            f"{most:,} values. Send fewer rows or columns."
        )


def key_columns(table: ResultTable) -> dict[str, Values]:
    if isinstance(table.source, slice):
        return dict(table.keys)
    return {name: as_array(values)[table.source] for name, values in table.keys.items()}


def as_plain(
    result: np.ndarray | ResultTable, groups: Groups | None = None
) -> list[Any] | dict[str, list[Any]]:
    """Lists of values that strict JSON can carry. The call's `groups` only make it quicker."""
    if isinstance(result, np.ndarray):
        return _plain_list(result, groups)
    keys = {name: _plain_input(values) for name, values in key_columns(result).items()}
    return keys | {name: _plain_list(values) for name, values in result.results.items()}


def _plain_list(values: np.ndarray, groups: Groups | None = None) -> list[Any]:
    if is_one_value(values):
        return _plain_list(values[:1]) * values.size
    return float_list(values, groups) if values.dtype == float else values.tolist()


def _plain_input(values: Values) -> list[Any]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "iub":
        return values.tolist()
    return [
        value if value is None or type(value) in (str, int, bool) else _plain_value(value)
        for value in values
    ]


def _plain_value(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if abs(value) < np.inf else None
    try:
        return as_label(value)
    except TypeError:
        return value
