"""Columns of numbers, and which decimal mark their file uses."""

import re
from contextlib import suppress
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabpy_visstat.calls.errors import quoted
from tabpy_visstat.files.hints import Hints
from tabpy_visstat.files.nulls import stated_nulls, with_usual_nulls, without_nulls
from tabpy_visstat.files.numerals import MARKS, Numerals, is_numeral, read_numerals
from tabpy_visstat.files.sheet import Cells, Sheet, Types, cells_of
from tabpy_visstat.files.texts import SAMPLE_ROWS, Column, is_number, is_text, may_hold
from tabpy_visstat.files.threads import in_chunks
from tabpy_visstat.stats.core.arrays import Floats

# The countries that put these signs first write a decimal point.
_AMOUNT_WITH_COMMA = re.compile(r"[-+( ]*(?:US|AU?|CA?|HK|NZ|S)?[$£¥\uffe5₹₩฿][-+( ]*\d+,\d{3}\)?")
OTHER_MARK = {".": ",", ",": "."}
CHOOSE_MARK = "Add --decimal point or --decimal comma."


def first_texts(column: Column) -> list[str]:
    return [text.strip() for text in column[:SAMPLE_ROWS].to_pylist() if text]


class NumberReader:
    def __init__(self, sheet: Sheet, hints: Hints) -> None:
        self._sheet = sheet
        self._stated = MARKS.get(hints.decimal or "")
        self._hints = hints
        self._plain: dict[str, Floats | None] = {}

    @cached_property
    def _marks_shown(self) -> set[str]:
        """The decimal marks of the columns whose first rows can be read in only one way."""
        shown: set[str] = set()
        if self._sheet.types is not Types.NOTHING:
            return shown
        for column in filter(is_text, self._sheet.sample.columns):
            texts = [text for text in {*first_texts(column)} if any(map(str.isdigit, text))]
            fitting = [mark for mark in OTHER_MARK if read_numerals(texts, mark).read.all()]
            shown.update(fitting if len(fitting) == 1 else ())
        return shown

    @property
    def file_mark(self) -> str:
        """The decimal mark that the spreadsheet behind the file most likely expects."""
        if self._stated:
            return self._stated
        if len(self._marks_shown) == 1 and self._sheet.delimiter != ",":
            return min(self._marks_shown)
        return "," if self._sheet.delimiter == ";" else "."

    def column(self, name: str, remedy: str = "") -> Floats:
        """A number for each row, or NaN."""
        if (values := self.plain(name)) is None:
            cells = without_nulls(cells_of([self._sheet], name), self._hints)
            numerals = self._with_best_mark(cells, remedy)
            _refuse_mixed_units(cells, numerals)
            values = np.append(numerals.values, np.nan)[cells.codes]
        # With --null=-99, a cell may hold -99.0, or the number itself.
        codes = read_numerals([*stated_nulls(self._hints)], ".").values
        return np.where(np.isin(values, codes), np.nan, values) if codes.size else values

    def plain(self, name: str) -> Floats | None:
        """The column's numbers, if Arrow can read them all at once and in only one way."""
        if name not in self._plain:
            self._plain[name] = self._read_plain(self._sheet.table[name])
        return self._plain[name]

    def _read_plain(self, column: Column) -> Floats | None:
        if is_number(column):
            # By way of its digits, a decimal or a short float becomes the number that it shows.
            exact = column.type == pa.float64() or pa.types.is_integer(column.type)
            return (column if exact else column.cast(pa.string())).cast("f8", safe=False).to_numpy()
        if not is_text(column):
            return None
        texts, mark = with_usual_nulls(column), self.file_mark
        if may_hold(texts, OTHER_MARK[mark]):
            return None
        if may_hold(texts, mark):
            first = [*filter(is_numeral, first_texts(texts))]
            by_file = mark == "." and self._is_settled([mark], 0)
            if not (
                self._stated or by_file or not read_numerals(first, OTHER_MARK[mark]).read.all()
            ):
                return None
        with suppress(pa.ArrowInvalid):
            values = in_chunks(partial(_floats, mark), texts)
            return None if np.isinf(values).any() else values
        return None

    def _with_best_mark(self, cells: Cells, remedy: str) -> Numerals:
        first = self.file_mark
        other, likely = OTHER_MARK[first], read_numerals(cells.texts, first)
        if likely.read.all() and (self._stated or _rules_out(cells.texts, other)):
            return likely
        unlikely = read_numerals(cells.texts, other)
        if not (either := likely.read | unlikely.read).all():
            code = int(either.argmin())
            if len(cells.texts) > 1 and not either.any():
                problem = "is not a number, nor is any other cell."
                cells.refuse(code, f"{problem} Choose another column{remedy}.")
            cells.refuse(
                code,
                f"is not a number. Correct it, or add --null={quoted(cells.texts[code])} if it "
                f"means no value{remedy}.",
            )
        if self._stated:
            cells.refuse(int(likely.read.argmin()), "does not go with the --decimal option.")
        if not (likely.read.all() or unlikely.read.all()):
            cells.refuse(
                int(likely.read.argmin()),
                f"and {cells.place(int(unlikely.read.argmin()))} have different decimal marks. "
                "Correct one of them.",
            )
        if not unlikely.read.all():
            return likely
        # One mistyped cell must not turn the thousands of the others into decimals.
        if (differs := likely.read & (likely.values != unlikely.values)).any():
            code = int(differs.argmax())
            if "," not in self._marks_shown and _AMOUNT_WITH_COMMA.fullmatch(cells.texts[code]):
                with_point = likely if first == "." else unlikely
                if with_point.read.all():
                    return with_point
            if not (likely.read.all() and self._is_settled(cells.texts, code)):
                either_way = f"{likely.values[code]:.15g} or {unlikely.values[code]:.15g}"
                cells.refuse(code, f"could mean {either_way}. {CHOOSE_MARK}")
        return likely if likely.read.all() else unlikely

    def _is_settled(self, texts: list[str], code: int) -> bool:
        """Whether the rest of the file says how to read a text such as 1.234 or 1,234."""
        if self._marks_shown:
            return self._marks_shown == {self.file_mark}
        if self._sheet.delimiter != "," and len(self._sheet.names) > 1:
            return False
        # Commas between the cells go with decimal points, unless every number has a comma.
        return "," not in texts[code] or (
            self._sheet.delimiter == "," and any("," not in text for text in texts)
        )


def _floats(mark: str, texts: pa.Array) -> pa.Array:
    return (texts if mark == "." else pc.replace_substring(texts, mark, ".")).cast(pa.float64())


def _rules_out(texts: list[str], mark: str) -> bool:
    """A short cut: most columns have no mark at all, or show theirs in the first few values."""
    joined = "".join(texts)
    if "." not in joined and "," not in joined:
        return True
    return not read_numerals(texts[:SAMPLE_ROWS], mark).read.all()


def _refuse_mixed_units(cells: Cells, numerals: Numerals) -> None:
    """Spreadsheets show a currency on some rows only, but 5 among percentages may be 5 or 500."""
    if not any(numerals.units):
        return
    units = np.array(numerals.units, object)
    first = int((units != "").argmax())
    differs = (units != units[first]) & (numerals.values != 0)
    if units[first] != "%":
        differs &= units != ""
    if differs.any():
        cells.refuse(
            int(differs.argmax()),
            f"and {cells.place(first)} are in different units. Give the column one format.",
        )
