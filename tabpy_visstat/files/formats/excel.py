"""Excel workbooks."""

import datetime
import math
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabpy_visstat.calls.errors import InputError, listed, quoted
from tabpy_visstat.calls.matching import match_name
from tabpy_visstat.files.grid import (
    HEADER_WITHIN_ROWS,
    Block,
    Header,
    block_of,
    find_header,
    from_blocks,
)
from tabpy_visstat.files.hints import Hints
from tabpy_visstat.files.nulls import NULLS_AMONG_NUMBERS
from tabpy_visstat.files.sheet import Sheet, Types
from tabpy_visstat.files.source import Source, Wanted
from tabpy_visstat.files.texts import (
    LARGEST_WHOLE,
    as_text,
    cell_text,
    column_of,
    is_text,
    tidy,
    whole_if_possible,
)

MOST_ROWS = 1_048_575
LONGEST_TEXT = 32_767
# Excel has no earlier dates, and takes 1900 for a leap year.
FIRST_DAY = datetime.date(1900, 3, 1)
ROWS_AT_ONCE = 10_000
COLUMN_WIDTH = 19

Rows = list[list[Any]]


def read(source: Source, wanted: Wanted, hints: Hints) -> Sheet:
    rows = _rows(source, wanted, hints)
    top = enumerate(rows[:HEADER_WITHIN_ROWS], 1)
    header = find_header((Header(line, [*map(cell_text, row)]) for line, row in top), wanted)
    sheet = from_blocks(header, _blocks(rows, header), Types.CELLS, wanted, hints)
    data = [rows[line - 1] for line in sheet.lines]
    for at, name in enumerate(header.names):
        if name in sheet.table.column_names:
            column = column_of([None if _is_null(row[at]) else row[at] for row in data])
            if pa.types.is_floating(column.type):
                column = whole_if_possible(column)
            if not is_text(column):
                sheet = sheet.with_column(name, column)
    return sheet


def _is_null(cell: object) -> bool:
    return isinstance(cell, str) and cell.strip().lower() in NULLS_AMONG_NUMBERS


def _rows(source: Source, wanted: Wanted, hints: Hints) -> Rows:
    from python_calamine import CalamineError, CalamineWorkbook, CellError

    with source.open() as file:
        try:
            source.refuse_too_large(sum(part.file_size for part in zipfile.ZipFile(file).filelist))
            file.seek(0)
            page = _chosen_sheet(CalamineWorkbook.from_filelike(file), hints.sheet, wanted)
        except (zipfile.BadZipFile, CalamineError):
            raise InputError(
                f"{source.name} is not an Excel workbook, is damaged, has a password, or has a "
                "stray cell far from the others. Copy its table into a new .xlsx file."
            ) from None
    wanted.count(page.total_height, page.total_width)
    rows = [
        [cell.value if type(cell) is CellError else cell for cell in row]
        for row in page.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    # A merged label belongs to each of its rows. A merged number may be their total, so it stays.
    for (top, left), (bottom, _) in page.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and isinstance(rows[top][left], str):
                row[left] = rows[top][left]
    return rows


def _chosen_sheet(book: Any, asked: str | None, wanted: Wanted) -> Any:
    """Unless it is named, the only visible one that has a wanted column."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if asked:
        name = match_name("sheet called", asked, book.sheet_names)
        return book.get_sheet_by_name(name, load_merged_cells=True)
    pages = [
        book.get_sheet_by_name(about.name, load_merged_cells=True)
        for about in book.sheets_metadata
        if (about.typ, about.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    ]
    if not (pages := [page for page in pages if page.height]):
        raise InputError("the workbook is empty. It needs a row of column names, then the data.")
    pages = [page for page in pages if _names_a_column(page, wanted)] or pages
    if len(pages) > 1:
        choices = listed((quoted(page.name) for page in pages), "or")
        raise InputError(
            f"the workbook has several sheets. Choose {choices} with --sheet (or, for the file to "
            "score, --score-sheet)."
        )
    return pages[0]


def _names_a_column(page: Any, wanted: Wanted) -> bool:
    top = page.to_python(nrows=HEADER_WITHIN_ROWS)
    return any(wanted.names(tidy(cell_text(cell))) for row in top for cell in row)


def _blocks(rows: Rows, header: Header) -> Iterator[Block]:
    for start in range(header.line, len(rows), ROWS_AT_ONCE):
        some = rows[start : start + ROWS_AT_ONCE]
        texts = [pa.array(map(cell_text, cells), pa.string()) for cells in zip(*some, strict=True)]
        yield block_of(texts, np.arange(len(some)) + start + 1, header)


def write(table: pa.Table, path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if table.num_rows > MOST_ROWS:
        raise InputError(f"Excel holds {MOST_ROWS:,} rows at most. Write .hyper or .csv instead.")
    try:
        with Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as book:
            _fill(book, table)
    except FileCreateError as error:
        raise error.args[0] from None


def _fill(book: Any, table: pa.Table) -> None:
    page = book.add_worksheet("Results")
    styles = {
        datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
        datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
    }
    page.freeze_panes(1, 0)
    page.set_column(0, table.num_columns - 1, COLUMN_WIDTH)
    page.set_row(0, None, book.add_format({"bold": True}))
    batches = pa.table([*map(_unrounded, table.columns)], table.column_names).to_batches(
        ROWS_AT_ONCE
    )
    rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
    for line, row in enumerate(chain([table.column_names], rows)):
        for at, value in enumerate(row):
            if value is None or value != value or value == "":
                continue
            if isinstance(value, bool):
                page.write_boolean(line, at, value)
            elif isinstance(value, datetime.date) and value.toordinal() >= FIRST_DAY.toordinal():
                page.write_datetime(line, at, value, styles[type(value)])
            elif isinstance(value, float | int | Decimal) and math.isfinite(value):
                page.write_number(line, at, value)
            else:
                _write_text(page, line, at, str(value))


def _unrounded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Long IDs become text, since Excel would round them."""
    ends = pc.min_max(column).as_py().values() if pa.types.is_integer(column.type) else ()
    return as_text(column) if any(abs(end or 0) >= LARGEST_WHOLE for end in ends) else column


def _write_text(page: Any, line: int, at: int, text: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"the text in row {line + 1}, column {at + 1} of the result is longer than the "
            f"{LONGEST_TEXT:,} letters that Excel holds. Write .hyper or .csv instead."
        )
    if text.startswith("<r>"):
        # XlsxWriter would take it for XML of its own, and not escape it.
        page.write_rich_string(line, at, text[0], text[1], text[2:])
    else:
        page.write_string(line, at, text)
