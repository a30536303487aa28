"""Fit on one input and score another, as one call in which only the first is for training."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP, Column, Learning, Role
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import InputError, listed, quoted
from tabpy_visstat.calls.options import word
from tabpy_visstat.calls.request import Request
from tabpy_visstat.calls.values.categories import Categories
from tabpy_visstat.calls.values.raw import Values
from tabpy_visstat.files.conditions import Condition, with_conditions
from tabpy_visstat.files.hints import Hints
from tabpy_visstat.files.inputs import uses
from tabpy_visstat.files.reading import read_sheet
from tabpy_visstat.files.sheet import Sheet
from tabpy_visstat.files.source import Source, Wanted

LEARNS = "(rows to learn from)"


def learning_set(function: Function) -> Column[object]:
    for column in function.columns:
        if column.learning:
            return column
    raise InputError(f"{function.name} fits no model that could score other rows. Omit --score.")


def read_scored(
    source: Source, plan: Request, wanted: Wanted, hints: Hints, tests: Collection[Condition]
) -> Sheet:
    """It may lack the outcome, but not what a score is made from."""
    part = hints.score_sheet
    try:
        sheet = read_sheet(source, wanted, hints._replace(sheet=part, table=part))
        sheet = with_conditions(sheet, tests, hints, to_score=True)
    except InputError as error:
        raise InputError(f"in the file to score, {error}") from None
    has = {*map(word, sheet.names)}
    predicts = learning_set(plan.function).learning is Learning.TO_PREDICT
    absent = {name: use for name, use in uses(plan).items() if word(name) not in has}
    absent = {name: use for name, use in absent.items() if not use or not use.learning}
    for name, use in absent.items():
        if not (predicts and _is_only_for_fitting(use)):
            raise InputError(f"{source.name} has no column {quoted(name)}, which scoring needs.")
    if absent:
        sheet.remarks.append(f"{source.name} has no column {listed(map(quoted, absent), 'or')}.")
    return replace(sheet, file=source.name)


def _is_only_for_fitting(argument: Column[object] | None) -> bool:
    """Not a predictor or the group. Outputs that do need it, as survival needs a time, are null."""
    if argument is None or argument is GROUP or argument.constant:
        return False
    return argument.observed or argument.role is not Role.KEY or not argument.required


def aligned(sheet: Sheet, plan: Request) -> Sheet:
    """With the used columns under the names that the plan has for them, and null if absent."""
    own = {word(name): name for name in sheet.table.column_names}
    columns = {}
    for name in uses(plan):
        found = name if name in sheet.table.column_names else own.get(word(name))
        columns[name] = sheet.table[found] if found else pa.nulls(sheet.lines.size, pa.string())
    return replace(sheet, table=pa.table(columns))


def held_out(
    plan: Request, arguments: Mapping[str, str], table: Mapping[str, Values], training_rows: int
) -> tuple[dict[str, str], dict[str, Values]]:
    """The arguments and the table, with a set that leaves out the rows to score."""
    argument = learning_set(plan.function).name
    learns = np.arange(len(next(iter(table.values())))) < training_rows
    if own := plan.call.column_names.get(argument):
        learns &= np.asarray(table[own]) == 1
    return {**arguments, argument: LEARNS}, {**table, LEARNS: learns}


def refuse_other_codes(call: Call) -> None:
    """As when one file has 0 and 1, and the other No and Yes. One new value is only new."""
    for predictor in call.predictors:
        if isinstance(values := predictor.values, Categories):
            parts = np.split(values.codes, [call.history])
            seen, scored = (np.unique(part[part >= 0]) for part in parts)
            if scored.size > 1 and not np.isin(scored, seen).any():
                raise InputError(
                    f"no value of {quoted(predictor.name)} in the file to score is in the input.",
                    remedy="Write its values in the same way in both, or leave that predictor out.",
                )
