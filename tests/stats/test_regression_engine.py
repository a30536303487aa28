"""The solver and its matrices, against plain NumPy, algebra and a linear program."""

import numpy as np
import pytest
from scipy.optimize import linprog

from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.regression.collinearity import independent_columns
from tabpy_visstat.stats.regression.families import LOGISTIC, POISSON, fit_family
from tabpy_visstat.stats.regression.fit import Derivatives
from tabpy_visstat.stats.regression.least_squares import least_squares
from tabpy_visstat.stats.regression.matrix import Matrix, Sparse
from tabpy_visstat.stats.regression.newton import maximise
from tabpy_visstat.stats.regression.robust import score_products
from tabpy_visstat.stats.regression.standardiser import standardised


def fitted(family, columns, outcome, groups=None, size=None):
    outcome = np.asarray(outcome, float)
    x = Matrix(np.array([np.ones(outcome.size), *columns]), groups or Groups.single(outcome.size))
    size = np.ones(outcome.size) if size is None else size
    scale, z = standardised(x, size)
    fit = fit_family(family, z, outcome, size)
    return fit, scale.coefficients(fit), z


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("sizes", [[40], [20_000], [30, 0, 31, 29], [9000, 3, 0, 50]])
def test_products_equal_those_of_each_groups_own_dense_matrix(sizes, sparse):
    rng = np.random.default_rng(0)
    groups = Groups(rng.permutation(np.repeat(np.arange(len(sizes)), sizes)), len(sizes))
    n = sum(sizes)
    x = Matrix(rng.normal(size=(3, n)), groups)
    if sparse:
        parts = [Sparse(rng.integers(*span, n), rng.normal(size=n)) for span in ((1, 4), (5, 7))]
        x = Matrix(x.dense, groups, tuple(parts), np.array([0, 4, 7]), 8)
    whole = x.block(slice(None))
    assert np.array([x.column(at) for at in range(x.width)]) == pytest.approx(whole)
    weight, extra = rng.normal(size=n), rng.normal(size=(1, n))
    beta = rng.normal(size=(groups.size, x.width + 1))
    middle = beta[:, :, None] * beta[:, None, :] + np.eye(x.width + 1)
    clusters = groups.crossed(Groups(rng.integers(0, 9, n), 9))
    meat = score_products(x, weight, clusters, extra)
    for group, rows in enumerate(groups.members()):
        own, close = whole[:, rows], np.testing.assert_allclose
        close(x.times(beta)[rows], beta[group, :-1] @ own, atol=1e-9)
        close(x.sums(weight)[group], own @ weight[rows], atol=1e-9)
        close(x.gram(weight)[group], (own * weight[rows]) @ own.T, atol=1e-9)
        close(x.quadratic(middle)[rows], (middle[group, :-1, :-1] @ own * own).sum(0), atol=1e-9)
        scores = np.vstack([own * weight[rows], extra[:, rows]])
        totals = np.array([clusters.take(rows).sum(score) for score in scores])
        close(meat[group], totals @ totals.T, atol=1e-7)


@pytest.mark.parametrize("noise", [1, 1e-2, 0])
@pytest.mark.parametrize("apart", [1, 0.05, 1e-4])
def test_least_squares_keeps_the_digits_that_numpy_does(apart, noise):
    random = np.random.default_rng(2)
    a, b, error = random.normal(size=(3, 600))
    columns, groups = np.array([np.ones(600), a, a + apart * b]), Groups(np.arange(600) % 2, 2)
    outcome = np.array([1, 2, -3]) @ columns + noise * error
    fit = least_squares(Matrix(columns, groups), outcome, None, groups.sum(outcome**2))
    for found, rows in zip(fit.parameters, groups.members(), strict=True):
        expected = np.linalg.lstsq(columns[:, rows].T, outcome[rows])[0]
        assert found == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("offset", [0, 999, 1001, 1e12])
def test_columns_are_standardised_however_far_from_zero(offset):
    values = np.array([np.ones(4), offset + np.array([-1, 1, -1, 1]), np.full(4, offset + 0.1)])
    scale, z = standardised(Matrix(values, Groups.single(4)))
    assert z.dense == pytest.approx(np.array([[1] * 4, [-1, 1, -1, 1], [0] * 4]), abs=1e-9)
    assert scale.centre[0, 1] == offset


def test_the_later_of_dependent_columns_is_dropped():
    a, b, c = np.random.default_rng(1).normal(size=(3, 20))
    columns = np.array([[a, b, a + b, c], [a, 0 * a, c, a + 1e-7 * b]])
    kept = independent_columns(columns @ columns.transpose(0, 2, 1))
    assert kept.tolist() == [[True, True, False, True], [True, False, True, False]]


def test_a_two_by_two_table_gives_its_log_odds_ratio_and_woolfs_error():
    size = np.array([30.0, 50])
    _, coefficients, _ = fitted(LOGISTIC, [[0, 1]], [10, 35] / size, size=size)
    assert coefficients.value[0] == pytest.approx(np.log([10 / 20, 35 / 15 * 2]), rel=1e-10)
    assert coefficients.se[0, 1] ** 2 == pytest.approx(1 / 10 + 1 / 20 + 1 / 35 + 1 / 15)
    assert coefficients.joint_p(np.array([False, True])) == pytest.approx(coefficients.p[:, 1])


@pytest.mark.parametrize("size", [1, 1e4, 1e9])
def test_a_baseline_with_no_events_spoils_only_its_own_rows(size):
    level = np.array([0, 1, 1, 2, 2])
    sizes = np.array([1, size, size, size, size], float)
    fit, coefficients, z = fitted(POISSON, [level == 1, level == 2], [0, 1, 3, 4, 6], size=sizes)
    assert fit.converged[0] and not coefficients.finite.any()
    assert fit.undetermined(z).tolist() == [True, False, False, False, False]
    assert np.exp(z.times(fit.parameters))[1:] == pytest.approx([2, 2, 5, 5])
    assert z.quadratic(fit.covariance)[1:] * size == pytest.approx([1 / 4, 1 / 4, 0.1, 0.1], 1e-5)


def perfectly_predicted(signed):
    """The rows that some direction pushes toward their outcome while it pushes none away."""
    n, width = signed.shape
    bounds = [(None, None)] * width + [(0, 1)] * n
    cost = np.append(np.zeros(width), -np.ones(n))
    return (
        linprog(cost, np.hstack([-signed, np.eye(n)]), np.zeros(n), bounds=bounds).x[width:] > 0.5
    )


def test_separated_rows_are_those_that_a_linear_program_finds():
    rng = np.random.default_rng(2)
    groups = Groups(np.repeat(np.arange(150), 14), 150)
    n = groups.codes.size
    columns = np.array([rng.normal(size=n), rng.integers(0, 3, n), rng.random(n) < 0.2])
    outcome = rng.random(n) < 1 / (1 + np.exp(-columns[0]))
    fit, _, z = fitted(LOGISTIC, columns, outcome, groups)
    assert fit.converged.all() and 30 < fit.separated.sum() < 120
    found = fit.undetermined(z)
    for rows in groups.members():
        signed = (z.dense[:, rows] * (2 * outcome[rows] - 1)).T
        assert found[rows].tolist() == perfectly_predicted(signed).tolist()


def test_groups_fitted_together_get_what_each_gets_alone():
    rng = np.random.default_rng(3)
    groups = Groups(rng.integers(0, 29, 600), 30)
    columns = np.array([rng.normal(size=600), rng.random(600) < 0.1])
    outcome = rng.poisson(np.exp(columns[0] - 0.5))
    _, together, _ = fitted(POISSON, columns, outcome, groups)
    assert together.finite.sum() > 60 and not together.finite[-1].any()
    for group, rows in enumerate(groups.members()[:-1]):
        _, alone, _ = fitted(POISSON, columns[:, rows], outcome[rows])
        assert together.value[group] == pytest.approx(alone.value[0], nan_ok=True)
        assert together.se[group] == pytest.approx(alone.se[0], nan_ok=True)


@pytest.mark.parametrize("outlier", [1e3, 999_999])
def test_an_outlier_that_fits_is_not_taken_for_separation(outlier):
    rng = np.random.default_rng(4)
    x = rng.normal(size=500)
    outcome = rng.random(500) < 1 / (1 + np.exp(-x))
    _, without, _ = fitted(LOGISTIC, [x], outcome)
    _, coefficients, _ = fitted(LOGISTIC, [np.append(x, outlier)], np.append(outcome, 1))
    assert coefficients.value == pytest.approx(without.value)
    assert coefficients.se == pytest.approx(without.se, rel=1e-4)


def test_an_outlier_beside_a_separated_category_keeps_its_coefficient():
    rng = np.random.default_rng(4)
    x, rare = np.append(rng.normal(size=500), 20_000), np.arange(501) < 5
    outcome = (rng.logistic(x) > 0) & ~rare
    _, without, _ = fitted(LOGISTIC, [x[5:-1]], outcome[5:-1])
    _, coefficients, _ = fitted(LOGISTIC, [x, rare], outcome)
    assert coefficients.value[0] == pytest.approx([*without.value[0], np.nan], nan_ok=True)


def test_a_likelihood_that_curves_upward_at_the_start_is_climbed():
    def cauchy(parameters):
        gap = 5 - parameters
        spread = 1 + gap * gap
        curvature = 2 * (1 - gap * gap) / spread**2
        return Derivatives(-np.log(spread[:, 0]), 2 * gap / spread, curvature[:, :, None])

    x = Matrix(np.ones((1, 2)), Groups(np.arange(2), 2))
    fit = maximise(cauchy, x, np.array([[0.0], [5.2]]), reference=np.ones((2, 1, 1)))
    assert fit.parameters.ravel() == pytest.approx([5, 5])
    assert fit.covariance.ravel() == pytest.approx([0.5, 0.5])


def test_rounding_never_keeps_more_columns_than_there_are_rows():
    x = np.random.default_rng(0).normal(size=(4000, 5, 10))
    assert (independent_columns(x.transpose(0, 2, 1) @ x).sum(axis=1) == 5).all()
