"""From rows as a reader finds them to a sheet, without titles, empty rows, footnotes and totals."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabpy_visstat.calls.errors import InputError, quoted
from tabpy_visstat.files.hints import Hints
from tabpy_visstat.files.numerals import is_numeral
from tabpy_visstat.files.sheet import Sheet, Types
from tabpy_visstat.files.source import Wanted
from tabpy_visstat.files.texts import SAMPLE_ROWS, Column, blank, mask, plain, tidy
from tabpy_visstat.files.totals import (
    ROW_HEADER_COLUMNS,
    Label,
    confirmed_subtotals,
    outline,
    total_labels,
    without_totals,
)
from tabpy_visstat.stats.core.arrays import Bools, Ints

HEADER_WITHIN_ROWS = 100
MOST_FOOTNOTES = 10
_YEAR = re.compile(r"(?:19|20)\d\d")


class Header(NamedTuple):
    line: int
    cells: Sequence[str]
    delimiter: str = "\t"
    names: Sequence[str] = ()
    """A distinct one for each cell."""


class Block(NamedTuple):
    """Some rows' text. After the first block, only the `needed` columns must be there."""

    table: pa.Table
    lines: Ints
    kinds: Ints


class Kind(IntEnum):
    """Of a row below the header."""

    DATA = 0
    EMPTY = 1
    HEADER = 2
    LONE_TEXT = 3  # with words in its first cell, and nothing else


def find_header(rows: Iterable[Header], wanted: Wanted) -> Header:
    """The row that names the most of the wanted columns, which passes over any title."""

    def merit(row: Header) -> tuple[int, int, bool]:
        words = [name for name in map(tidy, row.cells) if name and not name[0].isdigit()]
        named = {name for name in _called(row.cells) if wanted.names(name)}
        # Tableau leaves a lone measure without a name, so a delimiter may be all that shows it.
        return len(named), sum(not is_numeral(name) for name in words), len(row.cells) > 1

    def any_merit(row: Header) -> bool:
        return bool("".join(row.cells).strip() or (len(row.cells) > 1 and merit(row)[0]))

    header = max(filter(any_merit, rows), key=merit, default=None)
    if header is None:
        raise InputError("the file is empty. It needs a row of column names, then the data.")
    # To offer its cells as the columns' names would lose a row of the data.
    numbers = [cell for cell in map(tidy, header.cells) if is_numeral(cell)]
    if wanted.words and not merit(header)[0] and not all(map(_YEAR.fullmatch, numbers)):
        raise InputError(
            f"no line has the columns that were asked for, and line {header.line} holds numbers. "
            "Give every column a name, in a row above the data."
        )
    return header._replace(names=column_names(header.cells, wanted))


def _called(cells: Iterable[str]) -> list[str]:
    return [tidy(cell) or f"Column {at}" for at, cell in enumerate(cells, 1)]


def column_names(cells: Iterable[str], wanted: Wanted) -> list[str]:
    names: dict[str, None] = {}
    for at, name in enumerate(_called(cells), 1):
        if name in names and wanted.names(name):
            raise InputError(f"there are two columns called {quoted(name)}. Rename one.")
        while name in names:
            name += f" ({at})"
        names[name] = None
    return [*names]


def to_read(names: Sequence[str], wanted: Wanted) -> list[str]:
    """Of a format that stores each column apart: the wanted ones, and those that name totals."""
    return [name for at, name in enumerate(names) if at < ROW_HEADER_COLUMNS or wanted.keeps(name)]


def needed(header: Header, wanted: Wanted) -> list[str]:
    """With the last column: if it can be empty, a row that is too long may be shifted."""
    chosen = {*to_read(header.names, wanted), *_unnamed(header), header.names[-1]}
    return [name for name in header.names if name in chosen]


def _unnamed(header: Header) -> set[str]:
    return {name for name, cell in zip(header.names, header.cells, strict=True) if not tidy(cell)}


def block_of(columns: Sequence[Column], lines: Ints, header: Header) -> Block:
    table = pa.table(columns, header.names)
    return Block(table, lines, kinds_of_row(table, header))


def from_blocks(
    header: Header, blocks: Iterable[Block], types: Types, wanted: Wanted, hints: Hints
) -> Sheet:
    """Each block is judged, and then cut down to the wanted columns."""
    # Excel adds columns with no name and no values.
    unused = _unnamed(header)
    kept = [name for name in header.names if wanted.keeps(name)]
    tables, facts, outlines, sample, size, above = [], [], [], None, 0, None
    for table, lines, kinds in blocks:
        wanted.count(size := size + lines.size, len({*kept} - unused))
        unused = {name for name in unused if blank(table[name]).all()}
        sample = table.take(np.arange(min(size, SAMPLE_ROWS))) if sample is None else sample
        tables.append(table.select(kept))
        facts.append((lines, kinds, labels := total_labels(table, wanted, above)))
        outlines.append(outline(table, labels))
        above = table
    if not size:
        raise InputError(f"there are no rows of data below the header, line {header.line}.")
    lines, kinds, labels = map(np.concatenate, zip(*facts, strict=True))
    table = pa.concat_tables(tables)
    if len(tables) > 1 and (like := labels == Label.LIKE_SUBTOTAL).any():
        # The rows of East may be many blocks away from "East Total". Columns in use are
        # kept whole, and the others only in outline.
        labels[like & (total_labels(table, wanted) == Label.TOTAL)] = Label.TOTAL
        labels[like] = np.maximum(labels[like], confirmed_subtotals(outlines, wanted))
    table = table.drop_columns([*unused.intersection(kept)])
    names = [name for name in header.names if name not in unused]
    sheet = Sheet(names, table, lines, types, sample, header.delimiter)
    if kinds.any():
        skipped = (kinds == Kind.EMPTY) | (kinds == Kind.HEADER)
        footnotes = _footnotes(kinds)[~skipped]
        sheet = sheet.without(skipped).without(footnotes, "a footnote")
        labels = labels[~skipped][~footnotes]
    return without_totals(sheet, labels, wanted, hints)


def from_table(table: pa.Table, names: list[str], wanted: Wanted, hints: Hints) -> Sheet:
    """For formats whose columns have types. `names` also has the columns that were not read."""
    table = pa.table([*map(plain, table.columns)], table.column_names)
    lines = np.arange(1, table.num_rows + 1)
    sheet = Sheet(names, table, lines, Types.COLUMNS, table[:SAMPLE_ROWS])
    sheet = without_totals(sheet, total_labels(table, wanted), wanted, hints)
    return replace(sheet, table=sheet.table.select([*filter(wanted.keeps, table.column_names)]))


def kinds_of_row(table: pa.Table, header: Header) -> Ints:
    kinds, columns = np.zeros(table.num_rows, np.int8), table.column_names
    if (others_blank := _rows_where(table, columns[1:], lambda name, cells: blank(cells))).any():
        first = table[0].filter(others_blank)
        is_lone = table.num_columns > 1 and mask(pc.match_substring_regex(first, r"\pL"))
        kinds[others_blank] = np.where(blank(first), Kind.EMPTY, is_lone * Kind.LONE_TEXT)
    written = dict(zip(header.names, header.cells, strict=True))
    again = _rows_where(table, columns, lambda name, cells: _repeats(cells, written[name]))
    kinds[again] = Kind.HEADER
    return kinds


def _repeats(cells: Column, heading: str) -> Bools:
    """Where two files were joined, the second header may start with a byte-order mark."""
    heading = heading.lstrip(" \ufeff")
    found = mask(pc.ends_with(cells, heading))
    return mask(pc.equal(pc.utf8_ltrim(cells, " \ufeff"), heading)) if found.any() else found


def _rows_where(table: pa.Table, columns: list[str], test: Callable[[str, Column], Bools]) -> Bools:
    """The rows whose every cell passes. Few are left after the first column."""
    passed = np.ones(table.num_rows, bool)
    for name in columns:
        if passed.all():
            passed = test(name, table[name]).copy()
        elif passed.any():
            passed[passed] = test(name, table[name].filter(passed))
    return passed


def _footnotes(kinds: Ints) -> Bools:
    """Lone texts below an empty row at the end of the table."""
    found, empty = np.zeros(kinds.size, bool), kinds == Kind.EMPTY
    end = empty.size - int(empty[::-1].argmin())
    for row in range(end)[::-1][:MOST_FOOTNOTES]:
        if empty[row]:
            found[row:] = ~empty[row:]
        elif kinds[row] != Kind.LONE_TEXT:
            break
    return found
