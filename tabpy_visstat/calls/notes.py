"""Why a result is null, or a mark was left out."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.errors import Advice, advised
from tabpy_visstat.stats.core.arrays import Bools, Ints, any_of
from tabpy_visstat.stats.core.groups import Groups

COMPUTE_USING = (
    "Edit the table calculation and set Compute Using to the dimensions that tell the marks apart."
)
# For too little data, which in a view usually comes of a wrong Compute Using.
CHECK_COMPUTE_USING = Advice("", view=COMPUTE_USING)


class NoResults(Exception):
    """Raised by an analysis in a calculated field: every output is null, with this note."""


class Note(NamedTuple):
    """A sentence, and the marks or groups that it is about."""

    text: str
    where: Bools | Ints | int


class Notes:
    """A mark's note has its own sentences, then its group's. It is empty if all is well."""

    def __init__(self, call: Call, groups: Groups) -> None:
        self._call = call
        self._groups = groups
        self.of_marks: list[Note] = []
        self.of_groups: list[Note] = []
        self.unused = np.zeros(call.size, bool)
        """The marks that were left out of the fit."""

    def marks(self, where: Bools, text: str, remedy: str | Advice = "") -> None:
        if any_of(where):
            self.of_marks.append(Note(advised(text, remedy, self._call.edge), where))

    def groups(self, where: Bools | Ints | int, text: str, remedy: str | Advice = "") -> None:
        if not (isinstance(where, np.ndarray) and where.dtype == bool) or any_of(where):
            self.of_groups.append(Note(advised(text, remedy, self._call.edge), where))

    def left_out(self, where: Bools, reason: str) -> None:
        """Marks that the fit does not use; the first reason given for a mark stands."""
        if any_of(where):
            self.marks(where & ~self.unused, f"Left out of the fit: {reason}.")
            self.unused = self.unused | where

    def null_inputs(self, null: Mapping[str, Bools]) -> None:
        for name, where in null.items():
            self.left_out(where, f"{name} is null")

    def copy(self) -> "Notes":
        notes = copy(self)
        notes.of_marks, notes.of_groups = [*self.of_marks], [*self.of_groups]
        return notes

    def per_mark(self) -> np.ndarray:
        of_groups = _joined(self.of_groups, self._groups.size)
        if not self.of_marks and self._call.size > 1:
            return self._groups.expand(_map_distinct(str.lstrip, of_groups))
        text = _joined(self.of_marks, self._call.size)
        text[self.unused] += self._left_out_counts()[self._groups.codes[self.unused]]
        text += self._groups.expand(of_groups)
        alone = self._call.size == 1 and not self._call.in_table
        if alone and text[0] and COMPUTE_USING not in text[0]:
            text[0] = f"Tableau sent this mark on its own. {COMPUTE_USING}{text[0]}"
        return _map_distinct(str.lstrip, text)

    def per_group(self) -> np.ndarray:
        text = _joined(self.of_groups, self._groups.size)
        if not (self.of_marks or self.of_groups):
            return text
        if self.of_marks:
            text = self._left_out_counts() + text
        return _map_distinct(str.lstrip, text)

    def _left_out_counts(self) -> np.ndarray:
        def sentence(count: float) -> str:
            were = " was" if count == 1 else "s were"
            return f" {count:,.0f} {self._call.noun}{were} left out." if count else ""

        return _map_distinct(sentence, self._groups.sum(self.unused))


def _joined(notes: Iterable[Note], size: int) -> np.ndarray:
    texts = np.array([""], object).repeat(size)
    for text, where in notes:
        texts[where] += f" {text}"
    return texts


def _map_distinct(change: Callable[[Any], str], values: np.ndarray) -> np.ndarray:
    listed = values.tolist()
    changed = {value: change(value) for value in set(listed)}
    return np.fromiter(map(changed.__getitem__, listed), object, len(listed))
