"""Successes out of trials: a flag for each trial, or their numbers for each mark."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import WHOLE, Column, Holds, Kind, Role
from tabpy_visstat.calls.errors import Advice, InputError, refuse_where
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import FREQUENCY
from tabpy_visstat.calls.values.flags import flags, refuse_missing_else
from tabpy_visstat.calls.values.numbers import counts, numbers
from tabpy_visstat.calls.values.raw import Values, is_null
from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.groups import Groups, selection


class Tallies(NamedTuple):
    values: Floats
    are_flags: bool
    """Whether they came as true and false, which describe all of a mark's rows and count none."""


def _tallies(read: Callable[[str, Values], Floats], name: str, values: Values) -> Tallies:
    first = next((value for value in values if not is_null(value)), None)
    if not isinstance(first, bool | np.bool_):
        try:
            return Tallies(read(name, values), False)
        except InputError:
            # Like any flag, true and false may arrive as text.
            with suppress(InputError):
                return Tallies(flags(name, values), True)
            raise
    return Tallies(flags(name, values), True)


TALLIES = Kind("whole numbers, or true/false", partial(_tallies, counts), Holds.NUMBERS, "integer")
NUMBERS_OR_FLAGS = Kind("numbers, or true/false", partial(_tallies, numbers), Holds.NUMBERS)
SUCCESSES = Column(
    "successes",
    "The number of successes, or true/false for all of the trials.",
    TALLIES,
    Role.OUTCOME,
    required=True,
)
TRIALS = Column("count", "The mark's number of trials; by default 1.", WHOLE, Role.COUNT)
ALL_ROWS = Column(
    "rows", "`count`, with the rows whose outcome is null. Formulas add it.", WHOLE, Role.ROWS
)
TRIAL_COLUMNS = (SUCCESSES, TRIALS, ALL_ROWS)


@dataclass(frozen=True)
class Trials:
    successes: Floats
    count: Floats
    null: dict[str, Bools]
    usable: Bools

    def needing(self, name: str, null: Bools) -> "Trials":
        """Without the marks on which another argument is null."""
        return replace(self, null=self.null | {name: null}, usable=self.usable & ~null)

    def totals(self, groups: Groups) -> tuple[Floats, Floats]:
        """Each group's successes and trials."""
        rows = selection(self.usable)
        groups = groups.take(rows)
        return groups.sum(self.successes[rows]), groups.sum(self.count[rows])

    def explain(self, notes: Notes) -> None:
        notes.null_inputs(self.null)


def read_trials(call: Call, column: Column[Tallies] = SUCCESSES) -> Trials:
    name, successes, count = column.name, call[column].values, call.get(TRIALS)
    null = {name: np.isnan(successes)}
    if count is None:
        count = np.ones(call.size)
        refuse_where(
            successes > 1,
            f"{name} is above 1 at {{mark}}.",
            f"Pass count too, as the {call.noun}'s number of trials.",
            name,
        )
    else:
        null[TRIALS.name] = np.isnan(count)
        if is_frequency_table(call, name, call[column], count):
            successes = flags(name, successes) * count
        refuse_where(
            successes > count,
            f"{name} is above count at {{mark}}.",
            Advice(
                "Check that they are not swapped.",
                view="If a row holds several trials, pass count as their SUM.",
            ),
            name,
        )
    if TRIALS in call or not null[name].all():
        _refuse_hidden_failures(name, successes, count, call.get(ALL_ROWS))
    return Trials(successes, count, null, successes <= count)


def is_frequency_table(call: Call, name: str, tallies: Tallies, count: Floats) -> bool:
    if (stated := call.get(FREQUENCY)) is not None:
        return stated
    values = tallies.values
    if tallies.are_flags:
        _refuse_flags_for_many(call, name, count)
    elif call.in_table and (values == 0).any() and not (values > 1).any():
        refuse_where(
            (values == 1) & (count > 1),
            f"{name} is only ever 0 or 1, so at {{mark}} it may mean all of the trials, or one.",
            "Add frequency=true if it is the outcome of all of a row's trials, or frequency=false "
            "if it is their number of successes.",
            FREQUENCY.name,
        )
    return tallies.are_flags


def _refuse_flags_for_many(call: Call, name: str, count: Floats) -> None:
    """In a table this is a frequency table. In a view the flag may be that of just one row."""
    if not call.in_table:
        refuse_where(
            count > 1,
            f"{name} is true/false, which cannot tell 1 of the trials at {{mark}} from all.",
            f"Generate the formula from the bare field, as {name}=[Correct], with "
            "count=SUM([N]) and frequency=true only if a row stands for N trials.",
            name,
        )


def _refuse_hidden_failures(
    name: str, successes: Floats, count: Floats, rows: Floats | None
) -> None:
    """Without ELSE, a mark of failures has null successes, and the same field's COUNT is 0."""
    only_successes = (successes > 0).any() and not (successes < count).any()
    if rows is not None and not only_successes:
        return
    if rows is not None:
        successes = np.where(rows > count, np.nan, successes)
    refuse_missing_else(name, successes, count >= 0 if only_successes else count > 0)
