"""Results as a table to read in a terminal."""

import textwrap
import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from tabpy_visstat.calls.labels import printable
from tabpy_visstat.files.numerals import is_numeral

MOST_ROWS = 60
ROWS_AT_EACH_END = 10
MOST_NOTES = 12
WIDEST_CELL = 40
DIGITS = 5
GAP = "  "


class _Column(NamedTuple):
    lines: list[str]
    width: int


def table_lines(
    columns: Mapping[str, np.ndarray], keys: int, note: str | None, width: int
) -> Iterator[str]:
    """Columns that do not fit follow below, after the first `keys` again. Notes come last."""
    size = len(next(iter(columns.values())))
    rows = np.arange(size)
    if size > MOST_ROWS:
        rows = np.r_[rows[:ROWS_AT_EACH_END], rows[-ROWS_AT_EACH_END:]]
    cells = {name: [*map(_cell, values[rows].tolist())] for name, values in columns.items()}
    notes: list[str] = []
    if note:
        codes, notes = pd.factorize(columns[note])
        cells[note] = [f"[{code + 1}]" if code >= 0 else "" for code in codes[rows]]
        if not len(notes):
            del cells[note]
    if size == 1:
        yield from _joined(
            [_aligned([*map(_cell, cells)], False), _aligned([c[0] for c in cells.values()], True)]
        )
    else:
        shown = [_column(name, texts, size > MOST_ROWS) for name, texts in cells.items()]
        yield from _blocks(shown, keys, width)
    if size > MOST_ROWS:
        yield f"\n{rows.size} of {size:,} rows are shown. Add -o FILE to get them all."
    if len(notes):
        yield ""
        yield from _footnotes(notes, np.bincount(codes[codes >= 0]), width)


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        whole = 10**DIGITS - 1 <= abs(value) < 1e15
        return f"{value:.0f}" if whole else f"{value + 0.0:.{DIGITS}g}"
    text = str(value).upper() if isinstance(value, bool) else str(value)
    return printable(text.strip(), WIDEST_CELL)


def _column(name: str, texts: list[str], shortened: bool) -> _Column:
    numeric = all(is_numeral(text) for text in texts if text)
    if shortened:
        texts = [*texts[:ROWS_AT_EACH_END], "...", *texts[ROWS_AT_EACH_END:]]
    return _aligned([_cell(name), *texts], numeric)


def _aligned(texts: list[str], right: bool) -> _Column:
    width = max(map(_width, texts))
    padded = [(text, " " * (width - _width(text))) for text in texts]
    return _Column([pad + text if right else text + pad for text, pad in padded], width)


def _width(text: str) -> int:
    """East Asian letters take two places, and accents none."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(unicodedata.combining(letter) > 0 for letter in text)


def _blocks(columns: list[_Column], keys: int, width: int) -> Iterator[str]:
    block = columns[:keys]
    for column in columns[keys:]:
        if len(block) > keys and sum(c.width + len(GAP) for c in block) + column.width > width:
            yield from _joined(block)
            yield ""
            block = columns[:keys]
        block.append(column)
    yield from _joined(block)


def _joined(columns: list[_Column]) -> Iterator[str]:
    return (GAP.join(row).rstrip() for row in zip(*(c.lines for c in columns), strict=True))


def _footnotes(notes: list[str], counts: np.ndarray, width: int) -> Iterator[str]:
    for number, (note, count) in enumerate(zip(notes[:MOST_NOTES], counts, strict=False), 1):
        rows = f" ({count:,} rows)" * int(count > 1)
        yield textwrap.fill(f"[{number}] {printable(note)}{rows}", width, subsequent_indent="    ")
    if len(notes) > MOST_NOTES:
        yield f"There are {len(notes) - MOST_NOTES:,} more notes. Add -o FILE to get them all."
