"""Results as CSV or TSV that a spreadsheet opens safely.

Arrow's own writer quotes every text, and knows no decimal comma, so its kernels make the cells.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from tabpy_visstat.files.numerals import is_numeral
from tabpy_visstat.files.texts import (
    as_text,
    is_number,
    is_text,
    may_hold,
    mostly_repeats,
    starts_with_one_of,
)
from tabpy_visstat.files.threads import in_threads

ROWS_AT_ONCE = 20_000
FORMULA_SIGNS = "-=+@"


class Style(NamedTuple):
    delimiter: str = ","
    decimal_mark: str = "."


def blocks(table: pa.Table, style: Style) -> Iterator[pa.Buffer]:
    """The header, then `ROWS_AT_ONCE` rows at a time."""
    yield _lines([pa.array([name]) for name in table.column_names], style)

    def block(start: int) -> pa.Buffer:
        columns = table.slice(start, ROWS_AT_ONCE).columns
        return _lines((column.combine_chunks() for column in columns), style)

    yield from in_threads(block, range(0, table.num_rows, ROWS_AT_ONCE))


def _lines(columns: Iterable[pa.Array], style: Style) -> pa.Buffer:
    cells = [_cells(column, style) for column in columns]
    cells[-1] = pc.binary_join_element_wise(cells[-1], "\n", "", null_handling="replace")
    lines = pc.binary_join_element_wise(*cells, style.delimiter, null_handling="replace")
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


def _cells(values: pa.Array, style: Style) -> pa.Array:
    if is_text(values):
        return _quoted(_defused(values), style)
    texts = _decimals(values) if pa.types.is_floating(values.type) else as_text(values)
    if pa.types.is_boolean(values.type):
        return pc.ascii_upper(texts)
    if is_number(values) and style.decimal_mark != ".":
        return pc.replace_substring(texts, ".", style.decimal_mark)
    return texts


def _decimals(values: pa.Array) -> pa.Array:
    """orjson is quicker than Arrow, and writes 2.0, not 2: Tableau types a column by its top."""
    # Groups repeat their statistics, and finding a float's digits is the slowest step.
    if mostly_repeats(values):
        encoded = pc.dictionary_encode(values, null_encoding="encode")
        return _decimals(encoded.dictionary).take(encoded.indices)
    if np.isinf(numbers := values.to_numpy(zero_copy_only=False)).any():
        return as_text(values)
    listed = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)
    return pc.split_pattern(pa.array([listed[1:-1].replace(b"null", b"")], pa.string()), ",").values


def _defused(texts: pa.Array) -> pa.Array:
    """With an apostrophe before any text that a spreadsheet would run."""
    suspects = texts.filter(starts_with_one_of(texts, FORMULA_SIGNS + " \t\r\n"))
    with suppress(pa.ArrowInvalid):
        if not may_hold(suspects, "nN"):  # Arrow takes -inf and -nan for numbers.
            suspects.cast(pa.float64())
            return texts
    suspects = suspects.filter(pc.match_substring_regex(suspects, rf"(?s)^\s*[{FORMULA_SIGNS}]."))
    formulas = [text for text in pc.unique(suspects).to_pylist() if not is_numeral(text.strip())]
    if not formulas:
        return texts
    is_formula = pc.is_in(texts, pa.array(formulas))
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)


def _quoted(texts: pa.Array, style: Style) -> pa.Array:
    # A spreadsheet set up for another delimiter must not split the cell either.
    special = f'"\r\n\t;{style.delimiter}'
    if not may_hold(texts, special):
        return texts
    inside = pc.replace_substring(texts, '"', '""')
    needs_quotes = pc.match_substring_regex(texts, f"[{special}]")
    return pc.if_else(needs_quotes, pc.binary_join_element_wise('"', inside, '"', ""), texts)
