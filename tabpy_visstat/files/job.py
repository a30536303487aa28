"""From an input and a function's arguments to the checked call, and its results as typed tables."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import Edge, InputError
from tabpy_visstat.calls.labels import printable
from tabpy_visstat.calls.options import word
from tabpy_visstat.calls.outputs import Field
from tabpy_visstat.calls.request import read_request
from tabpy_visstat.calls.tables import Tables
from tabpy_visstat.calls.values.raw import Coded, Values
from tabpy_visstat.files import scoring
from tabpy_visstat.files.arguments import call_arguments, column_words, wants_every_column
from tabpy_visstat.files.conditions import conditions, with_conditions
from tabpy_visstat.files.formats.delimited_output import Style
from tabpy_visstat.files.guessing import as_numbers, guessed
from tabpy_visstat.files.hints import Hints
from tabpy_visstat.files.inputs import Inputs, Read, uses
from tabpy_visstat.files.merged import with_merged_cells_filled
from tabpy_visstat.files.notes import other_notes
from tabpy_visstat.files.nulls import as_written
from tabpy_visstat.files.number_cells import NumberReader
from tabpy_visstat.files.reading import read_sheet
from tabpy_visstat.files.sheet import NO_SHEET, Sheet, Types, place_among
from tabpy_visstat.files.source import Progress, Query, Source, Wanted
from tabpy_visstat.files.texts import Column, column_of, days_if_whole, is_text
from tabpy_visstat.stats.core.groups import is_one_value

ARROW_TYPES = {float: pa.float64(), int: pa.int64(), bool: pa.bool_()}


@dataclass(frozen=True)
class Job:
    tables: Tables
    arguments: Mapping[str, str]
    """As the call got them: without brackets, and with a date for today."""
    sheets: Sequence[Sheet]
    """The input, and after it any rows to score. The call has the rows of both."""
    read: Mapping[str, Read]
    """The used columns, as the call got them."""
    hints: Hints

    @property
    def sheet(self) -> Sheet:
        """The one whose rows the result is about."""
        return self.sheets[-1]

    @property
    def own_rows(self) -> slice:
        """Its rows in the call."""
        return slice(self.tables.call.history, None)

    @cached_property
    def number_reader(self) -> NumberReader:
        return NumberReader(self.sheet, self.hints)

    @property
    def style(self) -> Style:
        """A file with semicolons or decimal commas is answered in kind."""
        mark = self.number_reader.file_mark
        return Style(";" if mark == "," or self.sheet.delimiter == ";" else ",", mark)

    def rows(self) -> pa.Table:
        """The input with types. A used column is as it was read, so a flag is not Yes or No."""
        columns = {
            name: self._as_read(name) if name in self.read else self._typed(name)
            for name in self.sheet.table.column_names
        }
        return pa.table(columns)

    def result(self, name: str | None = None, as_typed: bool = False) -> pa.Table:
        """By default, the table that was asked for. `as_typed` leaves a text file's cells be."""
        with self.naming_rows():
            table = self.tables[name or self.tables.wanted.name]
        own = self.sheet.table.column if as_typed else self._typed
        rows = slice(None)
        if isinstance(table.source, slice):
            rows = self.own_rows if table.keys else rows
            keys = {name: own(name) for name in (self.sheet.names if table.keys else ())}
        elif len(self.sheets) == 1:
            # To take even a few rows, Arrow first joins all of a column's chunks.
            end = int(table.source.max(initial=0)) + 1
            keys = {name: own(name)[:end].take(table.source) for name in table.keys}
        else:
            keys = {name: _arrow(self.read[name]).take(table.source) for name in table.keys}
        results = {
            name: result_column(values[rows], table.fields[name])
            for name, values in table.results.items()
        }
        return pa.table(keys | results)

    def remarks(self) -> list[str]:
        """What the user should know, and the table that was asked for does not say."""
        with self.naming_rows():
            notes = other_notes(self.tables, lambda row: place_among(self.sheets, row))
        reading = dict.fromkeys(remark for sheet in self.sheets for remark in sheet.remarks)
        return [*map(printable, [*reading, *notes])]

    def naming_rows(self) -> AbstractContextManager[None]:
        return naming_rows(self.sheets, self.tables.call.edge)

    def _typed(self, name: str) -> Column:
        if self.sheet.types is not Types.NOTHING or as_written(name, self.hints):
            return self.sheet.table[name]
        if isinstance(read := self.read.get(name), np.ndarray) and read.dtype.kind == "M":
            return self._as_read(name)
        return guessed(self.sheet, name, self.hints, self.number_reader)

    def _as_read(self, name: str) -> Column:
        values, stored = _arrow(self.read[name])[self.own_rows], self.sheet.table[name]
        if not pa.types.is_floating(values.type) or pa.types.is_floating(stored.type):
            return values
        if is_text(stored):
            return as_numbers(values, stored, self.number_reader)
        return values if pa.types.is_decimal(stored.type) else values.cast(stored.type, safe=False)


def prepare(
    function: Function,
    source: Source | Query | None,
    typed: Mapping[str, str],
    hints: Hints,
    *,
    edge: Edge = Edge.FILE,
    score: Source | None = None,
    every_column: bool = True,
    also_read: Collection[str] = (),
    progress: Progress = lambda step: None,
) -> Job:
    """Nothing is computed yet. Without `every_column`, only what the result needs is read."""
    tests = conditions(function, typed)
    words = {*column_words(function, typed), *also_read, *(test.column for test in tests.values())}
    in_result = every_column or wants_every_column(function, typed)
    sheet = NO_SHEET
    if source:
        sheet = read_sheet(source, Wanted(words, in_result and not score, progress), hints)
    with naming_rows([sheet], edge):
        tests = {name: t for name, t in tests.items() if typed[name] not in sheet.names}
        sheet = with_conditions(sheet, tests.values(), hints)
        typed = {**typed, **{name: test.name for name, test in tests.items()}}
        arguments = call_arguments(function, typed, sheet.names)
        no_rows: dict[str, Values] = {name: [] for name in sheet.names}
        plan = read_request(function, {**arguments, "table": no_rows}, table_edge=edge)
    sheets = [with_merged_cells_filled(sheet, uses(plan), hints.merged)]
    if score:
        scored = scoring.read_scored(
            score, plan, Wanted(words, True, progress), hints, tests.values()
        )
        sheets.append(with_merged_cells_filled(scored, uses(plan), hints.merged))
    with naming_rows(sheets, edge):
        progress("Checking the values")
        aligned = [scoring.aligned(sheet, plan) for sheet in sheets]
        read = Inputs(aligned, plan, hints).table()
        table = _with_unused_columns(read, sheets, every_column)
        if score:
            arguments, table = scoring.held_out(plan, arguments, table, sheet.lines.size)
        request = read_request(function, {**arguments, "table": table}, table_edge=edge)
        if score:
            request = request._replace(call=replace(request.call, history=sheet.lines.size))
            scoring.refuse_other_codes(request.call)
    return Job(Tables(request), arguments, sheets, read, hints)


@contextmanager
def naming_rows(sheets: Sequence[Sheet], edge: Edge) -> Iterator[None]:
    """A refusal names the place in the file, and its text is safe to print."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError as error:
        place = None if error.position is None else place_among(sheets, error.position)
        raise InputError(printable(error.worded(edge, place)), argument=error.argument) from None


def _with_unused_columns(
    read: Mapping[str, Read], sheets: Sequence[Sheet], with_labels: bool
) -> dict[str, Values]:
    """The call needs only their names, but a picture labels each row by the first column."""
    size, names = sum(sheet.lines.size for sheet in sheets), sheets[-1].names
    if len(sheets) > 1:
        names = [name for name in names if word(name) not in map(word, read)]
    table: dict[str, Values] = dict.fromkeys(names, np.broadcast_to(np.array(None), size))
    if with_labels and names and names[0] not in read:
        labels = sheets[-1].table[names[0]].to_numpy()
        history = np.full(size - labels.size, None)
        table[names[0]] = np.append(history, labels) if history.size else labels
    return {**table, **read}


def _arrow(values: Read) -> Column:
    if isinstance(values, Coded):
        codes = pa.array(values.codes, mask=values.codes < 0)
        return column_of(values.distinct.tolist()).take(codes)
    column = pa.array(values, from_pandas=True)
    return days_if_whole(column) if values.dtype.kind == "M" else column


def result_column(values: np.ndarray, field: Field) -> Column:
    if is_one_value(values):
        return pa.repeat(result_column(values[:1], field)[0], values.size)
    if field.like:
        return column_of(values.tolist())
    if field.type is str:
        texts = pa.array(values, pa.string())
        return pc.if_else(pc.equal(texts, ""), None, texts)
    return pa.array(values, ARROW_TYPES[field.type], from_pandas=True)
