"""The one table that every reader gives, and where each of its rows came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial
from itertools import compress
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabpy_visstat.calls.errors import InputError, quoted
from tabpy_visstat.files.texts import Column, as_text, dictionary_encoded
from tabpy_visstat.stats.core.arrays import Bools, Ints


class Types(Enum):
    """What the format gives a type to."""

    NOTHING = auto()
    CELLS = auto()
    COLUMNS = auto()


@dataclass(frozen=True)
class Sheet:
    names: list[str]
    """Of all the columns, read or not."""
    table: pa.Table
    lines: Ints
    types: Types
    sample: pa.Table
    """The first rows of every column, which show how the file writes its numbers."""
    delimiter: str = "\t"
    remarks: list[str] = field(default_factory=list)
    """What the user should know about how the file was read."""
    file: str | None = None
    """Its name, where a message could be about another."""

    def place(self, row: int) -> str:
        noun = "line" if self.types is Types.NOTHING else "row"
        return f"{noun} {self.lines[row]}" + (f" of {self.file}" if self.file else "")

    def without(self, rows: Bools, called: str | None = None) -> "Sheet":
        """With `called`, the user is told."""
        if not (count := int(np.count_nonzero(rows))):
            return self
        if called:
            more = f", with {count - 1:,} more like it" * (count > 1)
            place = self.place(int(rows.argmax()))
            self.remarks.append(f"{place[0].upper()}{place[1:]} is left out as {called}{more}.")
        # Most such rows are at the end, where dropping them needs no copy.
        at_end = rows[-count:].all()
        table = self.table[: rows.size - count] if at_end else self.table.filter(~rows)
        return replace(self, table=table, lines=self.lines[~rows])

    def with_column(self, name: str, column: Column) -> "Sheet":
        at = self.table.column_names.index(name)
        return replace(self, table=self.table.set_column(at, name, column))


NO_SHEET = Sheet([], pa.table({}), np.empty(0, np.intp), Types.COLUMNS, pa.table({}), ",")


@dataclass(frozen=True)
class Cells:
    """A column as its distinct texts, in the order in which they first occur. -1 codes a null."""

    name: str
    texts: list[str]
    codes: Ints
    place_of_row: Callable[[int], str]

    def place(self, code: int) -> str:
        row = int((self.codes == code).argmax())
        return f"{quoted(self.texts[code])} on {self.place_of_row(row)}"

    def refuse(self, code: int, problem: str) -> NoReturn:
        raise InputError(f"in column {quoted(self.name)}, {self.place(code)} {problem}")

    def without(self, is_null: Callable[[str], object]) -> "Cells":
        kept = ~np.fromiter(map(is_null, map(str.lower, self.texts)), bool, len(self.texts))
        if kept.all():
            return self
        recode = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        return replace(self, texts=[*compress(self.texts, kept)], codes=recode[self.codes])


def place_among(sheets: Sequence[Sheet], row: int) -> str:
    """`row` counts on from one sheet to the next."""
    first, *others = sheets
    size = first.lines.size
    return first.place(row) if row < size else place_among(others, row - size)


def cells_of(sheets: Sequence[Sheet], name: str) -> Cells:
    first, *others = columns = [sheet.table[name] for sheet in sheets]
    if others:
        first = pa.chunked_array([part for column in columns for part in as_text(column).chunks])
    encoded = dictionary_encoded(first)
    texts = pc.utf8_trim_whitespace(as_text(encoded.dictionary).fill_null("")).to_pylist()
    return Cells(name, texts, encoded.indices.to_numpy(), partial(place_among, sheets))
