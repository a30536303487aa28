"""Read each column that a call uses as the kind of value that its argument takes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pyarrow.compute as pc

from tabpy_visstat.calls import names
from tabpy_visstat.calls.columns import Column, Holds, Role
from tabpy_visstat.calls.errors import Advice, InputError, quoted
from tabpy_visstat.calls.matching import match_name
from tabpy_visstat.calls.options import Option
from tabpy_visstat.calls.predictors import CATEGORICAL, CONTINUOUS, predictors_named
from tabpy_visstat.calls.request import Request
from tabpy_visstat.calls.values.raw import Coded
from tabpy_visstat.files.category_cells import (
    FLAGS,
    UNKNOWN,
    as_coded,
    as_flags,
    is_typed,
    read_labels,
)
from tabpy_visstat.files.date_cells import read_instants
from tabpy_visstat.files.hints import Hints
from tabpy_visstat.files.nulls import NULLS, stated_nulls, without_nulls
from tabpy_visstat.files.number_cells import NumberReader
from tabpy_visstat.files.numerals import is_numeral
from tabpy_visstat.files.sheet import Cells, Sheet, Types, cells_of
from tabpy_visstat.files.texts import is_text, mask
from tabpy_visstat.tableau.syntax import field, unquoted

# So many different texts that start with a digit are dates, or numbers with a unit.
MOST_NUMBERED_CATEGORIES = 20
_STARTS_AS_NUMBER = re.compile(r"\W{0,2}\d")
_CAPITAL_CODE = re.compile(r"[A-Z][A-Z&-]{1,5}")

Read: TypeAlias = np.ndarray | Coded


def uses(plan: Request) -> dict[str, Column[object] | None]:
    """Each used column's argument, or None for a predictor. Of two, the stricter counts."""
    found = []
    for argument, name in plan.call.column_names.items():
        declared = names.declared(plan.function, argument)
        found.append((name, declared if isinstance(declared, Column) else None))
    return dict(sorted(found, key=lambda use: holds(use[1]).value))


def holds(argument: Column[object] | None) -> Holds:
    return argument.kind.holds if argument else Holds.NUMBERS_OR_CATEGORIES


class Inputs:
    """The rows of one sheet after another. `plan` is the call on a table with no rows.

    Each sheet has its own way of writing numbers and dates, but they share their categories.
    """

    def __init__(self, sheets: Sequence[Sheet], plan: Request, hints: Hints) -> None:
        self._sheets, self._plan, self._hints = sheets, plan, hints
        self._readers = [NumberReader(sheet, hints) for sheet in sheets]
        self._as_written = {
            match_name("column called", unquoted(name), sheets[0].names) for name in hints.text
        }

    def table(self) -> dict[str, Read]:
        used = uses(self._plan)
        dated = [name for name, argument in used.items() if holds(argument) is Holds.INSTANTS]
        table = {name: self._column(name, used[name]) for name in used if name not in dated}
        parts = [read_instants(sheet, dated, self._hints) for sheet in self._sheets]
        return table | {name: _joined(name, [part[name] for part in parts]) for name in dated}

    def _column(self, name: str, argument: Column[object] | None) -> Read:
        kind = holds(argument)
        if kind is Holds.NUMBERS:
            return self._numbers_or_flags(name, argument)
        if kind is Holds.FLAGS:
            return as_flags(self._present(name))
        if argument is None or kind is Holds.NUMBERS_OR_CATEGORIES:
            return self._by_content(name)
        if kind is Holds.STATUSES or argument.observed:
            return self._status(name, argument)
        return self._categories(cells_of(self._sheets, name))

    def _present(self, name: str) -> Cells:
        return without_nulls(cells_of(self._sheets, name), self._hints)

    def _numbers(self, name: str, remedy: str = "") -> np.ndarray:
        return _joined(name, [reader.column(name, remedy) for reader in self._readers])

    def _are_plain_numbers(self, name: str) -> bool:
        return all(reader.plain(name) is not None for reader in self._readers)

    def _numbers_or_flags(self, name: str, argument: Column[object] | None) -> np.ndarray:
        """Yes and No stay flags: beside a count they describe all of its rows, and 1 only one."""
        if self._are_plain_numbers(name):
            return self._numbers(name)
        cells = self._present(name)
        role = argument and self._plan.function.roles(self._plan.call).get(argument, argument.role)
        are_words = len(cells.texts) > 1 and all(text[0].isalpha() for text in cells.texts)
        is_outcome = role is Role.OUTCOME or (argument and argument.name == "outcome")
        if is_outcome and are_words and any(t.lower() not in FLAGS for t in cells.texts):
            raise InputError(
                f"column {quoted(name)} holds words.",
                remedy=Advice(
                    f'Say which of them counts as yes, as in {field(name)} = "Won".',
                    page="Pick the one that counts as yes, at the top of this list.",
                ),
            )
        if not cells.texts or any(t[0].isdigit() or t.lower() not in FLAGS for t in cells.texts):
            return self._numbers(name)
        if argument and argument.role is Role.TALLY:
            cells.refuse(0, f"is true or false, but {argument.name} takes numbers of rows.")
        return as_flags(cells, None)

    def _status(self, name: str, argument: Column[object]) -> Read:
        cells = cells_of(self._sheets, name)
        present = without_nulls(cells, self._hints)
        option = argument.values_named_by
        named = self._plan.call.get(option) if option else None
        unknown = {text.lower() for text in cells.texts if UNKNOWN.fullmatch(text.lower())}
        unknown = set() if name in self._as_written else unknown - {str(named).lower()}
        known = present.without(unknown.__contains__)
        if all(text.lower() in FLAGS for text in known.texts):
            if named is None and argument.kind.holds is Holds.STATUSES:
                return as_flags(known)
            cells = known
        elif not is_typed(present.texts):
            doubtful = unknown - stated_nulls(self._hints) - NULLS - {"nan", "nat"}
            _refuse_unknown(cells, doubtful, argument)
        if argument.kind.holds is Holds.STATUSES:
            # The option that names a status matches it in any letter case.
            first = {text.lower(): text for text in reversed(cells.texts)}
            cells = replace(cells, texts=[first[text.lower()] for text in cells.texts])
        return self._categories(cells)

    def _categories(self, cells: Cells) -> Coded:
        present = without_nulls(cells, self._hints)
        if len(present.texts) < len(cells.texts) and not is_typed(present.texts):
            present = self._words(cells, present.texts)
        return as_coded(read_labels(present, self._hints.spellings), present.codes)

    def _words(self, cells: Cells, sure: list[str]) -> Cells:
        """Among words NA may be real, and beside EU and APAC it is."""
        nulls = NULLS | stated_nulls(self._hints)
        if cells.name in self._as_written:
            return cells.without(nulls.__contains__)
        nulls |= {text.lower() for text in cells.texts if text in ("NaN", "nan", "NaT")}
        present = cells.without(nulls.__contains__)
        among_codes = sum(map(bool, map(_CAPITAL_CODE.fullmatch, sure))) * 2 >= len(sure)
        for code, text in enumerate(present.texts):
            if text.lower() not in ("na", "n/a", "n.a."):
                continue
            remedy = f"Add --null={quoted(text)} if it means no value"
            if not (text == "NA" and among_codes):
                present.refuse(
                    code,
                    f"may be a category or a missing value. {remedy}, or --text "
                    f"{quoted(cells.name)} if it is a category.",
                )
            self._sheets[0].remarks.append(
                f"In column {quoted(cells.name)}, 'NA' is read as a category. {remedy}."
            )
        return present

    def _is_named_in(self, option: Option[list[str] | None], name: str) -> bool:
        call = self._plan.call
        listed_names = call.get(option)
        named = predictors_named(call.predictors, listed_names or ())
        return any(call.predictors[at].name == name for at in named)

    def _by_content(self, name: str) -> Read:
        """A predictor: numbers if any cell is one, so that a stray text cannot change the model."""
        if name in self._as_written or self._is_named_in(CATEGORICAL, name):
            return self._categories(cells_of(self._sheets, name))
        if self._is_named_in(CONTINUOUS, name):
            return self._numbers(name)
        takes_categorical = self._plan.function.predictors
        option = f"{CATEGORICAL.name if takes_categorical else '--text'}={quoted(name)}"
        remedy = f"add {option} if the column holds categories"
        present = None if self._are_plain_numbers(name) else self._present(name)
        if present is None or any(map(is_numeral, present.texts)):
            for sheet in self._sheets:
                _refuse_codes(sheet, name, remedy, takes_categorical)
            return self._numbers(name, f", or {remedy}")
        many = len(present.texts) > MOST_NUMBERED_CATEGORIES
        if many and all(map(_STARTS_AS_NUMBER.match, present.texts)):
            present.refuse(0, f"is not a number. Make the column plain numbers, or {remedy}.")
        truths = [text.lower() in ("true", "false") for text in present.texts]
        if any(truths) and not all(truths):
            present.refuse(truths.index(False), f"is not true or false. Correct it, or {remedy}.")
        return self._categories(cells_of(self._sheets, name))


def _refuse_unknown(cells: Cells, doubtful: set[str], argument: Column[object]) -> None:
    censored = " and blank=censored" * (argument.kind.holds is Holds.STATUSES)
    for code, text in enumerate(cells.texts):
        if text.lower() in doubtful:
            # Empty cells may stand for the censored, among whom --null would put these rows.
            has_empty = any(other.lower() in NULLS for other in cells.texts)
            remedy = "Remove such rows" if has_empty else f"Add --null={quoted(text)}"
            cells.refuse(
                code,
                f"may mean that {argument.name} is not known. {remedy} if so, or add --text "
                f"{quoted(cells.name)}{censored} if it is a value like the others.",
            )


def _refuse_codes(sheet: Sheet, name: str, remedy: str, takes_continuous: bool) -> None:
    column = sheet.table[name]
    if not is_text(column) or column.null_count == len(column):
        return
    if sheet.types is Types.COLUMNS and takes_continuous:
        raise InputError(
            f"column {quoted(name)} has numbers, but is stored as text. Add "
            f"continuous={quoted(name)} if they are amounts, or {remedy}."
        )
    if mask(pc.match_substring_regex(column, r"^\s*0\d")).any():
        cells = cells_of([sheet], name)
        code = next(at for at, text in enumerate(cells.texts) if re.match(r"0\d", text))
        cells.refuse(code, f"starts with 0, as codes do. Remove such zeros, or {remedy}.")


def _joined(name: str, parts: list[np.ndarray]) -> np.ndarray:
    if len(parts) == 1:
        return parts[0]
    types = {part.dtype for part in parts if not np.isnan(part).all()} or {parts[0].dtype}
    if len(types) > 1:
        raise InputError(f"column {quoted(name)} has dates in one input and numbers in the other.")
    shared = types.pop()
    return np.concatenate([part.astype(shared) for part in parts])
