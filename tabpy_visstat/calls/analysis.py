"""The base of each function's glue."""

from typing import ClassVar, NamedTuple

import numpy as np

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.stats.core.arrays import Bools
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups


class Owed(NamedTuple):
    """The marks that should get a score, and those of them that do not."""

    due: Bools
    lacking: Bools


class Analysis:
    """One call's work. Subclasses refuse bad data in `__init__` and compute the rest on demand.

    One analysis serves any outputs in any order, so nothing that it keeps may be changed later.
    The call has at least one mark, unless the function takes no input.
    """

    for_any_term: ClassVar[tuple[str, ...]] = ()
    """The cached properties that calls differing only in `term` can share, such as the fit."""

    def __init__(self, call: Call) -> None:
        self.call = call

    @cached_property
    def n(self) -> np.ndarray:
        """The number of rows that each group used."""
        raise NotImplementedError

    @property
    def groups(self) -> Groups:
        """The marks that share each value of a per-group output."""
        return self.call.groups

    def owed(self) -> Owed | None:
        """For a call whose arguments ask for a score for only some marks, such as the live."""
        return None

    def explain(self, notes: Notes) -> None:
        """Add a reason for every null. It runs only when a note is asked for."""

    def explain_scores(self, notes: Notes) -> None:
        """Add the reasons that take each mark's results to find. A table of groups skips this."""

    @cached_property
    def notes(self) -> Notes:
        notes = Notes(self.call, self.groups)
        self.explain(notes)
        return notes

    @cached_property
    def mark_notes(self) -> Notes:
        notes = self.notes.copy()
        self.explain_scores(notes)
        return notes
