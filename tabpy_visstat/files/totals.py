"""Rows that total other rows, as Tableau and Excel label them in each of Tableau's languages."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.files.hints import Hints
from tabpy_visstat.files.number_cells import NumberReader
from tabpy_visstat.files.sheet import Sheet
from tabpy_visstat.files.source import Wanted
from tabpy_visstat.files.texts import (
    SAMPLE_ROWS,
    blank,
    ends_in_digit,
    is_text,
    mask,
    may_hold,
    mostly_repeats,
    tidy,
)
from tabpy_visstat.stats.core.arrays import Bools, Ints

# The names of totals stand among a crosstab's row headers, on the left.
ROW_HEADER_COLUMNS = 4
# A total of rounded numbers is not quite their sum.
SUM_TOLERANCE, EXACTLY = 0.002, 1e-9
# With no clear label, only the numbers show a total, and a few may add up by chance.
FEWEST_PARTS_WITH_A_HINT, FEWEST_PARTS_WITH_NONE = 3, 5
LONGEST_REPORT = 10_000


class Label(IntEnum):
    """How surely a cell names a total."""

    NONE = 0
    HINT = 1  # empty, or with a word such as total in it
    LIKE_SUBTOTAL = 2
    MAYBE = 3
    TOTAL = 4
    GRAND_TOTAL = 5


_WORDS = {
    Label.MAYBE: "all|(all)|overall|average|mean|alle|tous|tout|todo|todos|tudo|tutti|tutto|alla|"
    "すべて|전체|全部|ทั้งหมด",
    Label.TOTAL: "total|totals|subtotal|sub-total|sum|summe|gesamt|insgesamt|ergebnis|"
    "zwischensumme|totaux|sous-total|totales|totais|totale|totali|subtotale|totaal|subtotaal|"
    "totalt|summa|delsumma|合計|小計|集計|합계|소계|요약|合计|小计|汇总|加總|รวม|ผลรวม|ยอดรวม|"
    "ผลรวมย่อย|ยอดรวมย่อย|zwischenwert",
    Label.GRAND_TOTAL: "%all%|grand total|grand totals|gesamtsumme|gesamtergebnis|gesamtwert|"
    "total général|total global|total general|gran total|total geral|totale complessivo|"
    "totale generale|eindtotaal|totalsumma|slutsumma|総計|総合計|총합계|총 합계|총계|总计|总和|"
    "總計|總和|ผลรวมทั้งหมด|ยอดรวมทั้งหมด|รวมทั้งหมด|รวมทั้งสิ้น",
}
_LABELS = {text: label for label, words in _WORDS.items() for text in words.split("|")}
_SUBTOTAL = re.compile(
    rf"(?:{_WORDS[Label.TOTAL]}) (?P<after>.+)|(?P<before>.+) (?:{_WORDS[Label.TOTAL]})",
    re.IGNORECASE,
)
_HAS_A_LABEL = re.compile(
    rf"(?:^|[^a-z])(?:{'|'.join(map(re.escape, _LABELS))})(?:$|[^a-z])", re.IGNORECASE
)


def total_labels(table: pa.Table, wanted: Wanted, above: pa.Table | None = None) -> Ints:
    """Each row's surest label. `above` has the rows just before these."""
    labels = np.zeros(table.num_rows, np.int8)
    for at, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if not (is_text(column) and (at < ROW_HEADER_COLUMNS or wanted.names(name))):
            continue
        # Most columns are numbers, dates or codes, which end in a digit.
        if (coded := ends_in_digit(column)).any() and may_hold(column, "T"):
            coded &= ~mask(pc.match_substring(column, "Total "))
        if coded.all():
            continue
        words = column.filter(~coded) if coded.any() else column
        words = pc.unique(words) if mostly_repeats(words) else words.combine_chunks()
        nearby = pa.chunked_array([*(above[name].chunks if above else ()), *column.chunks])
        for label, texts in _labels_among(words, nearby, at == 0).items():
            found = mask(pc.is_in(column, pa.array(texts, pa.string())))
            labels[found] = np.maximum(labels[found], label)
    return labels


def _labels_among(words: pa.Array, nearby: pa.ChunkedArray, first: bool) -> dict[Label, list[str]]:
    found: dict[Label, list[str]] = defaultdict(list)
    if (empty := blank(words)).any() and (first or not empty.all()):
        found[Label.HINT] = pc.unique(words.filter(empty)).to_pylist()
    if len(words) > SAMPLE_ROWS:
        # Arrow searches far quicker than Python, but compiles the pattern each time.
        words = words.filter(
            pc.match_substring_regex(words, _HAS_A_LABEL.pattern, ignore_case=True)
        )
    subtotals = {}
    for text in filter(_HAS_A_LABEL.search, pc.unique(words).drop_null().to_pylist()):
        if label := _LABELS.get(tidy(text).rstrip(" :\uff1a").casefold()):
            found[label].append(text)
        elif match := _SUBTOTAL.fullmatch(text.strip()):
            subtotals[text] = (match["after"] or match["before"]).strip()
        else:
            found[Label.HINT].append(text)
    if subtotals:
        # "East Total" is one if the column also has "East".
        groups = pc.utf8_trim_whitespace(pc.unique(nearby))
        have = mask(pc.is_in(pa.array(subtotals.values()), groups))
        for text, has_its_group in zip(subtotals, have, strict=True):
            found[Label.TOTAL if has_its_group else Label.LIKE_SUBTOTAL].append(text)
    return found


class Outline(NamedTuple):
    """What is kept of a block's row headers, which may be in columns that are not used."""

    like_subtotals: pa.Table
    ends: pa.Table
    """The rows with each column's first and last name."""


def outline(block: pa.Table, labels: Ints) -> Outline:
    headers = block.select(block.column_names[:ROW_HEADER_COLUMNS])
    filled = [np.flatnonzero(~blank(column)) for column in headers.columns]
    ends = np.concatenate([end for rows in filled for end in (rows[:1], rows[-1:])])
    return Outline(headers.take(np.flatnonzero(labels == Label.LIKE_SUBTOTAL)), headers.take(ends))


def confirmed_subtotals(outlines: Sequence[Outline], wanted: Wanted) -> Ints:
    """The labels of the rows that are like subtotals, now that every block has been seen."""
    like_subtotals, ends = map(pa.concat_tables, zip(*outlines, strict=True))
    return total_labels(like_subtotals, wanted, ends)


def without_totals(sheet: Sheet, labels: Ints, wanted: Wanted, hints: Hints) -> Sheet:
    if not labels.size:
        raise InputError("there are no rows of data.")
    if hints.totals == "keep" or (labels.size > LONGEST_REPORT + 1 and not labels.any()):
        return sheet
    used = [*filter(wanted.names, sheet.table.column_names)]
    adds_up = partial(_adds_up, NumberReader(sheet, hints), used)
    sure, doubtful = labels == Label.GRAND_TOTAL, labels == Label.TOTAL
    if sure.any():
        doubtful |= labels == Label.LIKE_SUBTOTAL
    for row in {0, labels.size - 1}:
        label, parts = labels[row], labels < Label.MAYBE
        parts[row] = False
        if label in (Label.MAYBE, Label.TOTAL):
            alone, is_sum = (labels == label).sum() == 1, adds_up(row, parts, SUM_TOLERANCE)
            sure[row] = alone and is_sum
            doubtful |= (labels == label) & (alone or is_sum)
        elif Label.NONE < label < Label.MAYBE and parts.sum() >= FEWEST_PARTS_WITH_A_HINT:
            doubtful[row] |= adds_up(row, parts, SUM_TOLERANCE)
        elif not label and row and FEWEST_PARTS_WITH_NONE <= parts.sum() <= LONGEST_REPORT:
            doubtful[row] = adds_up(row, parts, EXACTLY)
    if (doubtful & ~sure).any() and hints.totals != "drop":
        raise InputError(
            f"{sheet.place(int((doubtful & ~sure).argmax()))} looks like a total of other rows. "
            "Add --totals drop to leave such rows out, or --totals keep if they are data."
        )
    if (sure | doubtful).all():
        raise InputError("there are no rows of data, only totals.")
    return sheet.without(sure | doubtful, "a total")


def _adds_up(
    reader: NumberReader, columns: list[str], row: int, parts: Bools, tolerance: float
) -> bool:
    for name in columns:
        with suppress(InputError):
            values = reader.column(name)
            addends = values[parts & (np.abs(values) > 0)]
            # Small scores of both signs, or mostly 0, often add up by chance.
            telling = addends.size > 1 and (tolerance > EXACTLY or (values[parts] > 0).all())
            if telling and np.isclose(addends.sum(), values[row], tolerance, 0):
                return True
    return False
