"""Predictors as the columns of a regression, and the names of their terms, for every group.

Categories are numbered within each group, so a column may be a different term in each. A group
with fewer terms than the others has columns of 0 in their place.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from tabpy_visstat.calls import options
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.limits import MOST_TERMS
from tabpy_visstat.calls.predictors import TERM, predictors_named
from tabpy_visstat.calls.values.categories import Categories
from tabpy_visstat.functions.regression.codings import Coding, Entry, contrasts, curved, straight
from tabpy_visstat.functions.regression.naming import Names, Part, Term
from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import selection
from tabpy_visstat.stats.regression.matrix import Matrix, Sparse

BASELINE = options.texts(
    "baseline",
    "The category that the others are compared with; by default the first in sorted order.",
    "'x2=Silver', or a list of such",
)
INTERACTIONS = options.texts(
    "interactions",
    "Predictors whose effects depend on each other. Their terms are named as 'x1*x2=Gold'.",
    "'x1*x2', or a list of such",
)
SPLINES = options.texts(
    "splines",
    "Predictors whose effect may curve: natural cubic splines, with terms such as 'x1=spline 2'.",
    "names, as 'x1,x3'",
)
SPLINE_DF = options.whole("spline_df", "The terms of each spline; more let it bend more.", 3, 1, 20)

# An effect with more categories than this is held as codes, once its columns would be large.
MOST_DENSE_COLUMNS = 10
FEW_VALUES = 100_000
MOST_VALUES = 60_000_000
MOST_GROUPS = 250_000
MOST_COVARIANCES = 10_000_000
MOST_PRODUCTS = 10_000_000_000
# A product with a column held as codes takes about this many times as long.
CODED_COST = 30


class Effect(NamedTuple):
    """A predictor or a product of them, whose first varies fastest along the columns, as in R."""

    name: str
    predictors: tuple[int, ...]
    widths: Sequence[int]
    width: int
    columns: slice
    filled: int
    """The number of its columns in which a row has a value."""
    coded: bool


class Design:
    """`training` are the marks to be fitted, none with a null predictor. `count` has the number of
    rows that each mark of the call stands for, which places the knots of splines."""

    def __init__(
        self, call: Call, training: Bools, intercept: bool, count: Floats | None = None
    ) -> None:
        self._call, self.intercept = call, intercept
        bent, baseline, interactions = call[SPLINES], call[BASELINE], call[INTERACTIONS]
        splines = predictors_named(call.predictors, bent) if bent else set()
        self.splines = splines
        self._names = Names(call.predictors, splines, call[SPLINE_DF])
        baselines = self._names.baselines(baseline) if baseline else {}
        self._codings: list[Coding] = []
        marks = selection(training)
        for at, predictor in enumerate(call.predictors):
            values, groups = predictor.values, call.groups
            if isinstance(values, Categories):
                if at in splines and values.labels:
                    raise InputError(f"splines names {predictor.name}, which is not continuous.")
                self._codings.append(contrasts(values, groups, marks, baselines.get(at)))
            elif at in splines:
                counted = None if count is None else count[marks]
                self._codings.append(curved(values, groups, marks, counted, call[SPLINE_DF]))
            else:
                self._codings.append(
                    straight(np.nan_to_num(values) if predictor.has_nulls else values, groups)
                )
        products = self._names.interactions(interactions) if interactions else []
        alone = [(at,) for at in range(len(call.predictors))]
        self.effects = list(self._effects([()] * intercept + alone + products))
        self.width = self.effects[-1].columns.stop if self.effects else 0
        self._refuse_too_large(int(np.count_nonzero(training)))
        if TERM in call:
            self.chosen_effect()

    def _effects(self, products: list[tuple[int, ...]]) -> Iterator[Effect]:
        start = 0
        for product in products:
            names, widths, filled = [], [], 1
            for at in product:
                names.append(self._call.predictors[at].name)
                widths.append(self._codings[at].width)
                filled *= self._codings[at].filled
            name, width = "*".join(names) or "intercept", math.prod(widths)
            coded = width > MOST_DENSE_COLUMNS * filled and width * self._call.size > FEW_VALUES
            yield Effect(name, product, widths, width, slice(start, start + width), filled, coded)
            start += width

    def _refuse_too_large(self, trained: int) -> None:
        call = self._call
        if self.width > MOST_TERMS:
            largest = max(self.effects, key=lambda effect: effect.width)
            raise InputError(
                f"the predictors make {self.width:,} terms, past the limit of {MOST_TERMS}, and "
                f"{largest.name} makes {largest.width:,} of them.",
                remedy="Each category is a term: group rare ones, and leave out IDs and dates.",
            )
        most_groups = min(MOST_GROUPS, MOST_COVARIANCES // max(self.width, 1) ** 2)
        if call.groups.size > most_groups:
            raise InputError(
                f"{call.groups.size:,} groups is past the limit of "
                f"{most_groups:,} for models of {self.width} terms.",
                remedy="Merge groups, or use fewer predictors or categories.",
            )
        dense, coded = self.width, 0
        for effect in self.effects:
            if effect.coded:
                dense, coded = dense - effect.width, coded + effect.filled
        products = trained * (dense * dense + CODED_COST * coded * (dense + coded))
        if call.size * (dense + 2 * coded) > MOST_VALUES or products > MOST_PRODUCTS:
            raise InputError(
                f"{call.size:,} {call.noun}s are past the limit for {self.width} terms.",
                remedy="Use fewer predictors or categories, or fewer rows.",
            )

    @cached_property
    def known(self) -> Bools:
        """False for a mark with a null predictor, or a category that its group did not train on."""
        known = np.ones(self._call.size, bool)
        for predictor, coding in zip(self._call.predictors, self._codings, strict=True):
            if coding.known is not None:
                known &= coding.known
            elif predictor.has_nulls:
                known &= ~predictor.null
        return known

    @cached_property
    def absent_baselines(self) -> dict[str, Bools]:
        """For each predictor with a `baseline`, the groups whose training marks lack it."""
        pairs = zip(self._call.predictors, self._codings, strict=True)
        return {p.name: c.lacks_baseline for p, c in pairs if c.lacks_baseline is not None}

    @cached_property
    def lacks_baseline(self) -> Bools:
        none = np.zeros(self._call.groups.size, bool)
        return reduce(np.logical_or, self.absent_baselines.values(), none)

    def matrix(self, marks: Ints | slice = slice(None)) -> Matrix:
        """Marks may be in any order, and repeat. The row of one not `known` means nothing."""
        of_predictors = [coding.entries(marks) for coding in self._codings]
        positions = np.arange(self.width)
        if coded := [positions[effect.columns] for effect in self.effects if effect.coded]:
            positions = np.delete(positions, np.concatenate(coded))
        groups = self._call.groups.take(marks)
        dense, sparse, row = np.zeros((positions.size, groups.codes.size)), [], 0
        for effect in self.effects:
            if not effect.predictors:
                dense[row] = 1
            elif effect.width:
                for entries in itertools.product(*[of_predictors[at] for at in effect.predictors]):
                    column, value = _product(entries, effect.widths)
                    if effect.coded:
                        sparse.append(Sparse(np.asarray(effect.columns.start + column), value))
                    elif isinstance(column, int):
                        dense[row + column] = value
                    else:
                        dense[row + column, np.arange(value.size)] = value
            row += 0 if effect.coded else effect.width
        return Matrix(dense, groups, tuple(sparse), positions, self.width)

    def columns_of(self, effect: Effect) -> Bools:
        own = np.zeros(self.width, bool)
        own[effect.columns] = True
        return own

    @cached_property
    def _levels(self) -> list[Ints]:
        return [coding.levels() for coding in self._codings]

    def _levels_of(self, effect: Effect) -> Iterator[tuple[int, Ints]]:
        """Each predictor, and its level in each group and each of the effect's columns."""
        stride = 1
        for at, width in zip(effect.predictors, effect.widths, strict=True):
            levels = self._levels[at]
            if width != effect.width:
                levels = levels[:, np.arange(effect.width) // stride % width]
            yield at, levels
            stride *= max(width, 1)

    @cached_property
    def present(self) -> Bools:
        """Groups by columns: whether the column is one of the group's terms."""
        present = np.ones((self._call.groups.size, self.width), bool)
        if self._call.groups.size == 1:
            return present
        for effect in self.effects:
            for _, levels in self._levels_of(effect):
                present[:, effect.columns] &= levels >= 0
        return present

    @cached_property
    def names(self) -> np.ndarray:
        """Groups by columns: the names of the terms that are `present`."""
        predictors, labels = self._call.predictors, [coding.labels() for coding in self._codings]
        names = np.empty((self._call.groups.size, self.width), object)
        for effect in self.effects:
            if not any(labels[at] for at in effect.predictors):
                names[:, effect.columns] = effect.name
                continue
            for place, (at, levels) in enumerate(self._levels_of(effect)):
                name = predictors[at].name
                of_levels = [f"{name}={label}" for label in labels[at]] or [name]
                own = np.array(of_levels, object)[levels]
                names[:, effect.columns] = names[:, effect.columns] + "*" + own if place else own
        return names

    @cached_property
    def _term(self) -> Term:
        asked, predictors = self._call[TERM], self._call.predictors
        if asked is None:
            if len(predictors) > 1:
                raise InputError(
                    "this output describes one term, so add term, as in "
                    f"term={predictors[0].name!r}."
                )
            return (Part(0),) if predictors else ()
        if self.intercept and options.word(asked) == "intercept":
            return ()
        return self._names.term(asked, TERM.name)

    def chosen_effect(self) -> Effect:
        """That of the term which `term` names."""
        predictors = tuple(part.predictor for part in self._term)
        for effect in self.effects:
            if effect.predictors == predictors:
                return effect
        raise InputError("term names a product that is not in the model. Add it to interactions.")

    @cached_property
    def chosen(self) -> Bools:
        """Groups by columns: those that `term` names. A filter can leave a group with none."""
        effect, chosen = self.chosen_effect(), np.zeros_like(self.present)
        chosen[:, effect.columns] = self.present[:, effect.columns]
        for part, (_, levels) in zip(self._term, self._levels_of(effect), strict=True):
            if part.level is not None:
                chosen[:, effect.columns] &= levels == part.level
        return chosen

    def refuse_several_terms(self) -> None:
        if self.chosen.sum(axis=1).max() > 1:
            effect = self.chosen_effect()
            kinds = [self._call.predictors[at].values for at in effect.predictors]
            are_categories = [isinstance(values, Categories) for values in kinds]
            example = "*".join(
                self._call.predictors[at].name
                + ("=<category>" if is_category else "=spline 1" * (width > 1))
                for at, is_category, width in zip(
                    effect.predictors, are_categories, effect.widths, strict=True
                )
            )
            several = "categories" if any(are_categories) else "terms"
            raise InputError(f"{effect.name} has several {several}, so name one: term={example!r}.")


def _product(entries: tuple[Entry, ...], widths: Sequence[int]) -> Entry:
    if len(entries) == 1:
        return entries[0]
    (column, value), stride = entries[0], 1
    for entry, width in zip(entries[1:], widths, strict=False):
        stride *= width
        column, value = column + stride * entry.column, value * entry.value
    return Entry(column, value)
