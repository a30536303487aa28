"""Cox's proportional hazards model in every group, and its scores. Matches R's coxph."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints, all_of, any_of, diagonals
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.moments import means
from tabpy_visstat.stats.core.runs import Runs
from tabpy_visstat.stats.regression.collinearity import pairs
from tabpy_visstat.stats.regression.fit import Derivatives, Fit
from tabpy_visstat.stats.regression.matrix import Matrix, Sparse
from tabpy_visstat.stats.regression.newton import Likelihood, maximise
from tabpy_visstat.stats.regression.standardiser import standardised
from tabpy_visstat.stats.regression.wald import Coefficients
from tabpy_visstat.stats.survival.cox_exact import ExactLikelihood
from tabpy_visstat.stats.survival.cox_likelihood import PartialLikelihood, Point
from tabpy_visstat.stats.survival.risk_changes import Changes, risk_changes
from tabpy_visstat.stats.survival.risk_sets import RiskSets

# The information is a difference of long running sums, so its rounding is this much larger.
ROUNDING_GROWTH = 100
MOST_UNFOLDED_VALUES = 2_000_000
# Exact ties multiply the work by about the terms times the largest tie. Up to this, that is cheap.
EXACT_ALLOWANCE = 10
# The most rows times terms times steps, which bounds the time of a search that fails. At the size
# limit it leaves 36 steps: a usual fit takes under 10, and one with separation 30 to 50.
MOST_SEARCH_WORK = 1_800_000_000
# A step takes about this many times as long where the rows are in groups.
GROUPED_COST = 2


class Strain(NamedTuple):
    """Two ways in which the running sums over risk sets lose their digits.

    Late entrants are added and then subtracted again, so if they are far riskier than the others,
    `cancellation` (the gross sum over the net one) is large. Under strong separation, the log of a
    sum, `log_risk`, nears the limits of a float.
    """

    cancellation: float
    log_risk: float


# Past SAFE, a group is fitted again with each risk set written out (`Changes.unfolded`). If that
# would take more than MOST_UNFOLDED_VALUES, its first fit stands unless it is past TOLERABLE too.
SAFE, TOLERABLE = Strain(1e5, 100), Strain(1e10, 350)


class CoxModel:
    """`columns` makes a new matrix each time, so that none need be kept. It, `weight` and
    `clusters` have a row for each row of `sets`. Errors are robust with `weight` or `clusters`.
    Groups that are not `wanted` count as not fitted.
    """

    fit: Fit
    likelihood: PartialLikelihood
    near: Point
    """Where the fit's covariance was worked out."""
    _origins: Matrix | None

    def __init__(
        self,
        sets: RiskSets,
        columns: Callable[[], Matrix],
        weight: Floats | None,
        clusters: Groups | None,
        ties: str,
        wanted: Bools,
    ) -> None:
        x = columns()
        self.sets, self.groups, self._columns, self._clusters = sets, x.groups, columns, clusters
        self.is_robust = weight is not None or clusters is not None
        self._stratified = sets.line.runs.size > x.groups.size
        self._efron = ties == "efron"
        self.has_exact_ties = ties == "exact" and sets.events.max() > 1
        mass, self._mean_weight = sets.rows.count, np.ones(x.groups.size)
        if weight is not None:
            mass = weight if mass is None else weight * mass
            self._mean_weight = means(weight, x.groups, sets.rows.count)
            weight = weight / x.groups.expand(self._mean_weight)
        self._mass = mass
        self._scale, self.z = standardised(x, mass, intercept=False)
        self.changes = risk_changes(sets, x.groups, weight)
        self._fit(self.changes, np.zeros(x.groups.size, bool))
        if any_of(strained := self._strained(SAFE)):
            if any_of(affordable := self._affordable(strained)):
                first, lost = self.fit, ~self.fit.converged & ~affordable
                self._fit(self.changes.unfolded(affordable), affordable, lost)
                # Their note names the coefficient that grew the most.
                self.fit.parameters[lost] = first.parameters[lost]
            wanted = wanted & (affordable | ~self._strained(TOLERABLE))
        self.fitted = wanted & self.fit.converged & np.logical_or.reduce(self.fit.kept, 1)
        if not all_of(self.fitted):
            self.fit = self.fit.only(self.fitted)

    def _fit(self, changes: Changes, unfolded: Bools, hopeless: Bools | None = None) -> None:
        z = self.centred(self.z, None).take(changes.row)
        self._origins = None
        if any_of(unfolded):
            # Measure each risk set from a subject who fails in it, to keep its risks in range.
            sets = Runs.of_equal(changes.strata.codes)
            origins = sets.expand(z.dense[:, sets.first]) * unfolded[changes.groups.codes]
            z, self._origins = z.with_values(z.dense - origins, z.sparse), z.with_dense(origins)
        likelihood = self.likelihood = PartialLikelihood(changes, z, self._efron)
        work = self.groups.codes.size * z.width * (GROUPED_COST if z.groups.size > 1 else 1)
        steps = MOST_SEARCH_WORK / max(work, 1)
        last: Point | None = None

        def evaluate(parameters: Floats) -> Derivatives:
            nonlocal last
            last = Point(likelihood, parameters)
            return last.derivatives()

        fit = self.fit = maximise(
            ExactLikelihood(changes, z) if self.has_exact_ties else evaluate,
            z,
            np.zeros((z.groups.size, z.width)),
            size=ROUNDING_GROWTH * likelihood.node_groups.sum(likelihood.weight),
            narrow=partial(self._narrowed, changes, z),
            row_visits=round(steps) * changes.row.size,
            hopeless=hopeless,
        )
        if last is None or any_of(last.parameters + fit.last_step != fit.parameters):
            last = Point(likelihood, fit.parameters - fit.last_step)
        self.near = last

    @cached_property
    def point(self) -> Point:
        return Point(self.likelihood, self.fit.parameters)

    def _strained(self, most: Strain) -> Bools:
        """The groups whose running sums are out of range, or cancel too much."""
        point, groups = self.near, self.likelihood.node_groups
        strained = ~self.fit.converged | (groups.max(np.abs(np.log(point.at_risk))) > most.log_risk)
        if self.changes.part is not None:
            gross = self.likelihood.at_nodes(np.abs(point.risk))
            strained |= groups.max(gross / np.abs(point.at_risk)) > most.cancellation
        return strained & (groups.rows > 0)

    def _affordable(self, groups: Bools) -> Bools:
        """As many of the groups as can be unfolded, smallest first."""
        cost = self.z.width * groups
        if self.has_exact_ties:
            cost = cost * max(self.z.width * self.sets.events.max() / EXACT_ALLOWANCE, 1)
        values = self.changes.groups.sum(self.changes.times_at_risk) * cost
        order, total = values.argsort(), np.empty(values.size)
        total[order] = values[order].cumsum()
        return groups & (total <= MOST_UNFOLDED_VALUES)

    def _narrowed(self, changes: Changes, z: Matrix, groups: Ints) -> Likelihood:
        z, rows = z.of_groups(groups)
        changes = changes.take(rows, z.groups)
        if self.has_exact_ties:
            return ExactLikelihood(changes, z)
        return PartialLikelihood(changes, z, self._efron)

    def standardised(self, x: Matrix) -> Matrix:
        """Rows to score, as the methods here take them. Overwrites `x`."""
        return self._scale(x)

    def centred(self, z: Matrix, strata: Groups | None) -> Matrix:
        """Rows less the means of their strata, which keeps the risks in range. `strata` is None for
        the rows of the fit. `cumulative_hazard` is that of a centred row of 0."""
        if not self._stratified:
            return z
        codes = (strata or self.sets.strata).codes
        return z.with_values(z.dense - self._stratum_means.take(codes, axis=1), z.sparse)

    @cached_property
    def _stratum_means(self) -> Floats:
        strata = self.sets.strata
        sums = np.reshape([strata.sum(values) for values in self.z.dense], (-1, strata.size))
        return sums / np.maximum(strata.rows, 1)

    @cached_property
    def reference(self) -> Floats:
        """Where the risk is 1: at the mean, or as in R at 0 for a term of only -1, 0 and 1."""
        x, scale = self._columns(), self._scale
        sparse = tuple(Sparse(part.column, _not_flags(part.value)) for part in x.sparse)
        mass = np.ones(x.groups.codes.size) if self._mass is None else self._mass
        for column in x.dense:
            column[:] = _not_flags(column)
        graded = x.with_values(x.dense, sparse).sums(mass) > 0
        mean = self.z.sums(mass) / x.groups.sum(mass)[:, np.newaxis]
        return np.where(graded, mean, -scale.centre / scale.spread)

    def linear(self, z: Matrix) -> Floats:
        """The log of the risk. Where `has_risk` is false, it is large but means nothing."""
        parameters = self.fit.parameters
        return z.times(parameters) - z.groups.expand(np.vecdot(self.reference, parameters))

    @property
    def has_finite_term(self) -> Bools:
        return np.logical_or.reduce(self.fit.kept & ~self.fit.infinite, axis=1) & self.fitted

    def has_risk(self, z: Matrix) -> Bools:
        scoring = z.groups.expand(self.has_finite_term)
        return scoring & ~self.fit.undetermined(z, self.reference)

    def has_curve(self, z: Matrix) -> Bools:
        """Wider than `has_risk`. If the reference is in a category with no events, the other rows
        are infinitely riskier than it, but can still be compared with those who had events."""
        if not self.fit.separated.any():
            return self.has_risk(z)
        events, groups = self.sets.rows.events, self.groups
        origin = self.z.sums(events) / groups.sum(events)[:, np.newaxis]
        alike = self.fitted & (groups.sum(events * self.fit.undetermined(self.z, origin)) == 0)
        return self.has_risk(z) | (z.groups.expand(alike) & ~self.fit.undetermined(z, origin))

    def reference_risk(self, of_strata: Groups) -> Floats:
        """In each stratum, what turns the hazard into that of the reference."""
        parameters, groups = self.fit.parameters, of_strata.codes
        linear = np.vecdot(self.reference, parameters)[groups]
        if self._stratified:
            linear -= np.vecdot(self._stratum_means.T, parameters[:, self.z.positions][groups])
        return np.where(self.has_finite_term[groups], np.exp(linear), np.nan)

    @cached_property
    def has_errors(self) -> Bools:
        """Robust errors need more clusters than terms, and residuals that are not only rounding."""
        fit = self.fit
        if not self.is_robust:
            return self.fitted
        vanished = (diagonals(self._sandwich.covariance) < 0) & ~fit.infinite
        return self.fitted & ~vanished.any(axis=1) & (self.cluster_count > fit.kept.sum(axis=1))

    @cached_property
    def _sandwich(self) -> Fit:
        return self.fit.robust(self._products(self.unit_scores(self.point.score_residuals())))

    @cached_property
    def cluster_count(self) -> Floats:
        """The clusters that are at risk at some event. Infinite without `clusters`."""
        if self._clusters is None:
            return np.full(self.groups.size, np.inf)
        return self._units[1].groups.counted(None)

    @cached_property
    def with_errors(self) -> Fit:
        """The fit, with the sandwich covariance if it is robust."""
        if not self.is_robust:
            return self.fit
        return self.fit._replace(covariance=self._if_errors(self._sandwich.covariance))

    @cached_property
    def coefficients(self) -> Coefficients:
        return self._scale.coefficients(self.with_errors)

    @cached_property
    def _units(self) -> tuple[Groups, Matrix, Floats]:
        """The independent units, which are clusters or else sets of identical subjects: each
        change's unit, an empty matrix with the units' groups, and how many each stands for."""
        changes = self.likelihood.changes
        codes = np.arange(changes.row.size) if changes.part is None else changes.part
        alike = np.abs(changes.subjects)
        if self._clusters is not None:
            codes, alike = self._clusters.codes[changes.row], np.ones(alike.size)
        units = Groups.occurring(codes)
        layout = Matrix(np.empty((0, units.size)), changes.groups.take(units.first))
        return units, layout, alike[units.first]

    def unit_scores(self, residuals: Iterable[Floats], onto: Matrix | None = None) -> Matrix:
        """Each term's score residuals, summed by unit. With `onto`, they are added to it."""
        units, layout, _ = self._units
        scores = np.zeros((self.z.width, units.size)) if onto is None else onto.dense
        for total, of_changes in zip(scores, residuals, strict=True):
            total += units.sum(of_changes)
        return layout.with_dense(scores)

    def score_variance(self, scores: Matrix) -> Floats:
        """The middle of the sandwich. NaN without `has_errors`."""
        return self._if_errors(self._products(scores))

    def _products(self, scores: Matrix) -> Floats:
        return np.where(pairs(self.fit.kept), scores.gram(1 / self._units[2]), 0)

    def _if_errors(self, variance: Floats) -> Floats:
        return np.where(self.has_errors[:, np.newaxis, np.newaxis], variance, np.nan)

    @property
    def log_likelihood(self) -> Floats:
        """For the weights as given: the fit divides them by their mean."""
        events = self.likelihood.node_groups.sum(self.likelihood.weight)
        own = self._mean_weight * (self.fit.log_likelihood - events * np.log(self._mean_weight))
        return np.where(self.fitted, own, np.nan)

    @property
    def martingale(self) -> Floats:
        """Observed minus expected events, summed over each row's subjects."""
        changes, events = self.likelihood.changes, self.sets.rows.events
        expected = self.point.expected(self.likelihood.weight) * changes.subjects / changes.mass
        return events - np.bincount(changes.row, expected, events.size)

    @cached_property
    def node_steps(self) -> Groups:
        """The step of `sets` at which each of the likelihood's nodes lies."""
        likelihood = self.likelihood
        steps = self.sets.exit_step[likelihood.changes.row[likelihood.first]]
        return Groups(steps, self.sets.events.size)

    @cached_property
    def cumulative_hazard(self) -> Floats:
        """At every step. As in R, exact ties get Breslow's hazard and residuals."""
        hazard = self.node_steps.sum(self.likelihood.weight / self.at_risk)
        return self.sets.line.runs.accumulate(np.add, hazard)

    @property
    def incomparable_steps(self) -> Bools:
        """Where all who fail differ from the reference by terms with no finite coefficient."""
        sets = self.sets
        comparable = sets.rows.events * ~self.fit.undetermined(self.z, self.reference)
        return (sets.events > 0) & (sets.tally(sets.exit_step, comparable) == 0)

    @cached_property
    def at_risk(self) -> Floats:
        """At each node, the sum of the risks of the centred rows."""
        if self._origins is None:
            return self.point.at_risk
        linear = self._origins.times(self.fit.parameters[:, self.z.positions])
        shift = linear[self.likelihood.first] * (self.likelihood.weight > 0)
        return self.point.at_risk * np.exp(shift)

    def means(self) -> Iterator[Floats]:
        """For each term, the mean of the centred rows at each node."""
        for term, (_, mean) in enumerate(self.point.means()):
            if self._origins is not None and term in self.z.positions:
                mean += self._origins.dense[self.z.positions == term][0, self.likelihood.first]
            yield mean


def _not_flags(values: Floats) -> Floats:
    """0 for -1, 0 and 1, and otherwise 1."""
    size = np.abs(values)
    return np.not_equal(size, size == 1, out=size)
