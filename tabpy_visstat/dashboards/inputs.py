"""From a table and the arguments that name its columns to an extract and a formula's arguments."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tabpy_visstat.calls import names
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import Column, Role
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.options import FREQUENCY, Option
from tabpy_visstat.calls.predictors import PREDICTORS
from tabpy_visstat.dashboards.extracts import field_names
from tabpy_visstat.tableau.arguments import names_predictors
from tabpy_visstat.tableau.syntax import field as bracketed

# A table's row holds these already, where a formula would work them out from a mark's rows.
HELD = {Role.COUNT: "SUM({})", Role.ROWS: "SUM({})", Role.SPREAD: "AVG({})"}
SUMMED = (Role.TALLY, Role.OUTCOME, Role.AMOUNT)


class Inputs(NamedTuple):
    name: str
    table: pa.Table
    """The columns that the workbook may hold, under their names as fields."""
    fields: Mapping[str, list[str]]
    """Each argument's fields."""
    kept: Sequence[str]
    """The fields that no argument needs."""
    shown: Sequence[str]
    """Those of them that were asked for by name, for tooltips and filters."""


def workbook_inputs(
    name: str,
    function: Function,
    call: Call,
    rows: pa.Table,
    shown: Iterable[str],
    everything: bool,
) -> Inputs:
    used, shown = {*call.column_names.values()}, [*shown]
    chosen = [c for c in rows.column_names if everything or c in used or c in shown]
    renamed = field_names(chosen)
    fields: dict[str, list[str]] = {}
    for argument, column in call.column_names.items():
        declared = names.declared(function, argument)
        fields.setdefault(declared.name if declared else argument, []).append(renamed[column])
    table = pa.table({renamed[column]: _storable(rows[column]) for column in chosen})
    kept = [renamed[column] for column in chosen if column not in used]
    return Inputs(name, table, fields, kept, [renamed[column] for column in shown])


def _storable(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return values.cast(pa.float64()) if pa.types.is_decimal(values.type) else values


def formula_arguments(
    function: Function, call: Call, arguments: Mapping[str, str], inputs: Inputs
) -> dict[str, str]:
    """What would be typed after `visstat formula` to get the same analysis."""
    roles = {c.name: function.roles(call).get(c, c.role) for c in function.columns if c in call}
    typed = {
        name: HELD.get(roles.get(name, Role.KEY), "{}").format(",".join(map(bracketed, fields)))
        for name, fields in inputs.fields.items()
    }
    count = next((c.name for c in function.columns if c.role is Role.COUNT and c in call), None)
    used_up = (PREDICTORS, FREQUENCY) if {*roles.values()} & {*SUMMED} else (PREDICTORS,)
    for name, role in roles.items():
        if count and name != count and role in SUMMED:
            own = (inputs.fields[each][0] for each in (name, count))
            typed[name], typed[count] = _sums(inputs.table, call.get(FREQUENCY), *own)
    if function.picture and function.picture.summarised(call) and not count:
        measure = next(typed[name] for name in roles if roles[name] is Role.MEASURE)
        typed |= {c.name: measure for c in function.columns if c.role in (Role.SPREAD, Role.COUNT)}
    for name, value in arguments.items():
        declared = function.arguments.get(name)
        if isinstance(declared, Option) and declared not in used_up:
            typed[name] = _option_text(function, declared, value, call)
        elif isinstance(declared, Column) and name not in typed:
            typed[name] = value
    return typed


def _sums(table: pa.Table, frequency: bool | None, outcome: str, count: str) -> tuple[str, str]:
    """Of a number of outcomes and of its count. A row that lacks either is in neither sum."""
    outcomes, counts = bracketed(outcome), bracketed(count)
    if pa.types.is_boolean(table[outcome].type):
        outcomes, frequency = f"INT({outcomes})", frequency is not False
    if frequency:
        outcomes = f"{outcomes} * {counts}"
    if table[outcome].is_null().equals(table[count].is_null()):
        return f"SUM({outcomes})", f"SUM({counts})"
    both = f"NOT (ISNULL({bracketed(outcome)}) OR ISNULL({counts}))"
    return f"SUM(IF {both} THEN {outcomes} END)", f"SUM(IF {both} THEN {counts} END)"


def has_summaries(function: Function, call: Call) -> bool:
    """Whether a row stands for several, so that rows cannot be merged by averaging."""
    return any(column.role in HELD and column in call for column in function.columns)


def _option_text(function: Function, option: Option[Any], text: str, call: Call) -> str:
    if option.json_type in ("number", "integer"):
        # It may have been given as the name of a column that holds it.
        return np.format_float_positional(float(call[option]), trim="-")
    if names_predictors(function, option) and call.predictors:
        text = _numbered(text, call)
    return text if re.fullmatch(r"[\w .-]+", text) else f"'{text}'"


def _numbered(text: str, call: Call) -> str:
    """Plan=Gold becomes x1=Gold, whatever commas or brackets a column's name holds."""
    arguments = {predictor.name.casefold(): predictor.argument for predictor in call.predictors}
    spelt = sorted((predictor.name for predictor in call.predictors), key=len, reverse=True)
    either = "|".join(map(re.escape, spelt))
    pattern = rf"(?:^|(?<=[,*]))\s*(?:({either})|\[({either})\])\s*(?=$|[,*=])"
    return re.sub(pattern, lambda m: arguments[(m[1] or m[2]).casefold()], text, flags=re.I)
