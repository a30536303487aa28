"""The work of `lineup`: which panel is real, what the others hold, and its tables."""

import numpy as np

from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.errors import InputError, refuse_where
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import SEED
from tabpy_visstat.calls.outputs import Rows
from tabpy_visstat.functions.lineups.arguments import PANELS
from tabpy_visstat.functions.lineups.lineup_arguments import (
    DISTRIBUTION,
    ID,
    NULL,
    PANEL,
    REGRESSION_NULLS,
    RORSCHACH,
    STRATA,
    X,
    Y,
)
from tabpy_visstat.functions.lineups.lineup_rows import read_rows
from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.moments import moments
from tabpy_visstat.stats.lineups import null_panels
from tabpy_visstat.stats.lineups.panel_distance import BINS, binned, mean_distance
from tabpy_visstat.stats.lineups.panel_lines import Lines
from tabpy_visstat.stats.lineups.repeatable import fingerprint, positions, stream

SHOWN_INPUTS = (ID, X, STRATA)
# Shuffling leaves a histogram as it is, so without x the rows' order stands in for it.
SHUFFLES = ("permute", "residual")
# NumPy's binomial draws count in 32 bits on Windows.
LARGEST_POISSON_TOTAL = 2_000_000_000


def chosen_null(call: Call) -> str:
    return call[NULL] if call[DISTRIBUTION] is None else "distribution"


class Lineup(Analysis):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.panels = call[PANELS]
        self.null = chosen_null(call)
        self.distribution = call[DISTRIBUTION] or "normal"
        self._refuse_wrong_arguments()
        self.rows = read_rows(call)
        self.n = np.array([self.rows.y.size])
        self._refuse_impossible_values()

    def _refuse_wrong_arguments(self) -> None:
        call = self.call
        if NULL in call and call[NULL] != self.null:
            raise InputError("distribution goes only with null='distribution'. Remove one of them.")
        for shown in SHOWN_INPUTS:
            if call.names_of(shown) == call.names_of(Y) != []:
                raise InputError(
                    f"{shown.name} and y name the same column, which would show the real y in "
                    f"every panel. Choose another column for {shown.name}."
                )

    def _refuse_impossible_values(self) -> None:
        y, name = np.where(self.rows.row >= 0, self.call[Y], np.nan), self.distribution
        remedy = "but at {mark} it is not. Exclude that row or choose another distribution."
        if name == "lognormal":
            refuse_where(y <= 0, f"y must be above 0 to be {name}, {remedy}")
        if name in ("exponential", "gamma", "poisson"):
            refuse_where(y < 0, f"y must be 0 or more to be {name}, {remedy}")
        if name == "poisson":
            refuse_where(np.floor(y) < y, f"y must be a whole number to be {name}, {remedy}")
            if self.rows.y.sum() > LARGEST_POISSON_TOTAL:
                raise InputError(
                    f"y adds up to more than the limit of {LARGEST_POISSON_TOTAL:,} for poisson. "
                    "Use distribution='normal' for counts this large."
                )

    @cached_property
    def lines(self) -> Lines:
        x, strata = self.rows.x, self.rows.strata
        return Lines(None, strata.crossed(x)) if isinstance(x, Groups) else Lines(x, strata)

    @cached_property
    def problem(self) -> str | None:
        """Why every panel would be the same, if it would."""
        y, strata = self.rows.y, self.rows.strata
        if y.size < 2:
            return "A lineup needs at least two rows with values."
        if not (moments(y, strata).sd > 0).any():
            return (
                f"y does not vary{' within strata' * (strata.size > 1)}, so no panel would differ."
            )
        if self.null in REGRESSION_NULLS and not null_panels.residuals(y, self.lines).any():
            return "The regression fits y exactly, so there are no residuals to draw panels from."
        return None

    @cached_property
    def key(self) -> tuple[int, str]:
        return self.call[SEED], fingerprint(self.rows.y, *self.rows.fixed)

    @cached_property
    def target(self) -> Floats:
        if self.problem or self.call[RORSCHACH]:
            return np.array([np.nan])
        return positions(stream("target", *self.key, self.panels), self.panels, 1).astype(float) + 1

    @cached_property
    def _draw(self) -> null_panels.Draw:
        y, strata = self.rows.y, self.rows.strata
        if self.null == "permute":
            return null_panels.permuted(y, strata)
        if self.null == "rotate":
            return null_panels.rotated(y, self.lines)
        if self.null == "residual":
            return null_panels.permuted_residuals(y, self.lines, strata)
        if self.null == "bootstrap":
            return null_panels.bootstrapped_residuals(y, self.lines, strata)
        return null_panels.from_distribution(y, strata, self.distribution)

    def panel_y(self, panel: int) -> Floats:
        if self.problem:
            return np.full(self.rows.y.size, np.nan)
        if panel == self.target[0]:
            return self.rows.y
        # If a Rorschach lineup shared its nulls with the real one, comparing them would tell.
        return self._draw(stream(panel, *self.key, self.panels, self.call[RORSCHACH]))

    def panel_residual(self, y: Floats) -> Floats:
        return y if self.problem else null_panels.residuals(y, self.lines)

    @cached_property
    def every_y(self) -> Floats:
        return np.array([self.panel_y(panel) for panel in range(1, self.panels + 1)])

    @cached_property
    def panel_distance(self) -> Floats:
        if self.problem:
            return np.full(self.panels, np.nan)
        y, x, size = self.every_y, self.rows.x, self.rows.y.size
        if self.null in REGRESSION_NULLS:
            y = np.array([*map(self.panel_residual, y)])
        if isinstance(x, Groups):
            return mean_distance(y, binned(x.codes.astype(float), min(x.size, BINS * BINS)))
        if x is None and self.null not in SHUFFLES:
            return mean_distance(y, np.zeros(size, np.intp), BINS * BINS)
        return mean_distance(
            y, binned(np.argsort(self.shown_order).astype(float) if x is None else x)
        )

    @cached_property
    def shown_order(self) -> np.ndarray:
        """Rows without an id are sorted by y, an order that only the real panel would follow."""
        size = self.rows.y.size
        if ID in self.call or self.problem:
            return np.arange(size)
        return np.lexsort([stream("order", *self.key).permutation(size), *self.rows.fixed])

    @cached_property
    def _mark_panel(self) -> np.ndarray:
        """Each mark's panel, and 0 for a mark that is left out."""
        return np.where(self.rows.row >= 0, self.call[PANEL], 0).astype(np.intp)

    def _of_panels_sent(self, residual: bool) -> Floats:
        sent = np.bincount(self._mark_panel, minlength=1) > 0
        values = np.full((sent.size, self.rows.y.size + 1), np.nan)
        for panel in np.flatnonzero(sent[1:]) + 1:
            y = self.panel_y(int(panel))
            values[panel, :-1] = self.panel_residual(y) if residual else y
        return values[self._mark_panel, self.rows.row]

    @cached_property
    def y(self) -> Floats:
        return self._of_panels_sent(residual=False)

    @cached_property
    def residual(self) -> Floats:
        return self._of_panels_sent(residual=True)

    def on_marks(self, per_panel: Floats) -> Floats:
        """A mark with a null y still lies in a panel."""
        return np.append(np.nan, per_panel)[np.nan_to_num(self.call[PANEL]).astype(np.intp)]

    @property
    def panel_is_target(self) -> Floats:
        return np.where(bool(self.problem), np.nan, np.arange(1, self.panels + 1) == self.target)

    def panels_table(self) -> Rows:
        order, panels = self.shown_order, self.panels
        y = self.every_y[:, order].ravel()
        residual = np.array([*map(self.panel_residual, self.every_y)])[:, order].ravel()
        values = {
            "panel": np.repeat(np.arange(1, panels + 1), order.size),
            "row": np.tile(np.arange(1, order.size + 1), panels),
            "y": y,
            "fitted": y - residual,
            "residual": residual,
            "n": np.repeat(self.n, y.size),
            "note": np.repeat(self.notes.per_group(), y.size),
        }
        return Rows(values, np.tile(self.rows.source[order], panels))

    def answer_table(self) -> Rows:
        values = {
            "panel": np.arange(1, self.panels + 1),
            "is_target": self.panel_is_target,
            "target": np.repeat(self.target, self.panels),
            "distance": self.panel_distance,
            "n": np.repeat(self.n, self.panels),
            "note": np.repeat(self.notes.per_group(), self.panels),
        }
        return Rows(values)

    def explain(self, notes: Notes) -> None:
        notes.null_inputs(self.rows.null)
        if self.problem:
            notes.groups(0, self.problem)
