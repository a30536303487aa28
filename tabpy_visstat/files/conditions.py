"""A condition on a column, such as [Date] < #2025-04-01#, in place of a true/false column."""

import operator
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tabpy_visstat.calls import names
from tabpy_visstat.calls.columns import Column
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import InputError, quoted, unknown
from tabpy_visstat.calls.matching import match_name
from tabpy_visstat.calls.options import word
from tabpy_visstat.files.category_cells import UNKNOWN
from tabpy_visstat.files.date_cells import read_instants
from tabpy_visstat.files.hints import Hints
from tabpy_visstat.files.merged import with_merged_cells_filled
from tabpy_visstat.files.nulls import NULLS, as_written, stated_nulls
from tabpy_visstat.files.number_cells import NumberReader
from tabpy_visstat.files.sheet import Sheet, Types, cells_of
from tabpy_visstat.files.texts import as_text
from tabpy_visstat.tableau import syntax

SIGNS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
_CONDITION = re.compile(rf"({syntax.FIELD.pattern})\s*({'|'.join(SIGNS)})\s*(\S.*)")
_TEXT = re.compile(r""""(?:[^"]|"")*+"|'(?:[^']|'')*+'|[^\W\d][\w-]*""")
_DATE = re.compile(r"#?(\d{4}-\d\d-\d\d)#?")


class Condition(NamedTuple):
    column: str
    sign: str
    value: str | float | np.datetime64

    @property
    def name(self) -> str:
        """That of the true/false column which it adds."""
        value = f"{self.value:.15g}" if isinstance(self.value, float) else self.value
        return f"{self.column} {self.sign} {value}"

    @property
    def formula(self) -> str:
        if isinstance(self.value, str):
            value = syntax.tableau_string(self.value)
        elif isinstance(self.value, float):
            value = np.format_float_positional(self.value, trim="-")
        else:
            value = f"#{self.value}#"
        return f"{syntax.field(self.column)} {self.sign} {value}"


def conditions(function: Function, typed: Mapping[str, str]) -> dict[str, Condition]:
    """Those of the arguments that compare one column with one value."""
    found = {}
    for argument, text in typed.items():
        parts = _CONDITION.fullmatch(text.strip())
        takes_a_column = isinstance(names.declared(function, argument), Column)
        if parts and takes_a_column and (value := _value(parts[3])) is not None:
            found[argument] = Condition(syntax.field_name(parts[1]), parts[2], value)
    return found


def _value(text: str) -> str | float | np.datetime64 | None:
    if syntax.is_number(text):
        return float(text)
    if date := _DATE.fullmatch(text):
        with suppress(ValueError):
            return np.datetime64(date[1])
    if _TEXT.fullmatch(text):
        return text[1:-1].replace(text[0] * 2, text[0]) if text[0] in "'\"" else text
    return None


def with_conditions(
    sheet: Sheet, wanted: Collection[Condition], hints: Hints, to_score: bool = False
) -> Sheet:
    """A sheet to score may lack the column, as it may lack any outcome."""
    for condition in dict.fromkeys(wanted):
        has = {*map(word, sheet.names)}
        if to_score and word(condition.column) not in has:
            continue
        if word(condition.name) in has:
            raise InputError(f"a column is already called {quoted(condition.name)}. Use that.")
        column = match_name("column called", condition.column, sheet.names)
        sheet = with_merged_cells_filled(sheet, {column: None}, hints.merged)
        holds = _tested(sheet, condition._replace(column=column), hints, to_score)
        stored = as_text(holds) if sheet.types is Types.NOTHING else holds
        table = sheet.table.append_column(condition.name, stored)
        sheet = replace(sheet, names=[*sheet.names, condition.name], table=table)
    return sheet


def _tested(sheet: Sheet, condition: Condition, hints: Hints, to_score: bool) -> pa.Array:
    """Null where the cell is, as in Tableau."""
    column, sign, value = condition
    if isinstance(value, str):
        return _tested_words(sheet, condition, hints, to_score)
    if isinstance(value, float):
        remedy = ", or compare dates with a date, as #2025-04-01#"
        values = NumberReader(sheet, hints).column(column, remedy)
    elif (values := read_instants(sheet, [column], hints)[column]).dtype.kind != "M":
        raise InputError(f"column {quoted(column)} holds no dates. Compare it with a number.")
    return pa.array(SIGNS[sign](values, value), mask=np.isnan(values))


def _tested_words(sheet: Sheet, condition: Condition, hints: Hints, to_score: bool) -> pa.Array:
    column, sign, value = condition
    if sign not in ("=", "<>"):
        raise InputError(f"{sign} compares with a number, or with a date written as #2025-04-01#.")
    cells = cells_of([sheet], column).without((NULLS | stated_nulls(hints)).__contains__)
    if value not in cells.texts and not to_score:
        raise InputError(f"in column {quoted(column)}, {unknown('value', value, cells.texts)}")
    for code, text in enumerate(cells.texts):
        if text != value and word(text) == word(str(value)):
            cells.refuse(code, f"differs from {quoted(value)} only in case. Correct it.")
        if text != value and UNKNOWN.fullmatch(text.lower()) and not as_written(column, hints):
            cells.refuse(
                code,
                f"may mean no value. Add --null={quoted(text)} if so, or --text {quoted(column)} "
                "if it is a value like the others.",
            )
    holds = np.array([*(SIGNS[sign](text, value) for text in cells.texts), False])
    return pa.array(holds[cells.codes], mask=cells.codes < 0)
