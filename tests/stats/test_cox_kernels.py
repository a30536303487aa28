from itertools import combinations

import numpy as np
import pytest
from scipy import special

from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.survival import cox_cells
from tabpy_visstat.stats.survival.concordance import concordance
from tabpy_visstat.stats.survival.cox_exact import ExactLikelihood
from tabpy_visstat.stats.survival.cox_likelihood import PartialLikelihood
from tabpy_visstat.stats.survival.efron import efron_nodes, node_count
from tabpy_visstat.stats.survival.inversions import later_and_lower
from tabpy_visstat.stats.survival.risk_changes import risk_changes
from tabpy_visstat.stats.survival.risk_sets import FollowUp, risk_sets


def random_subjects(seed, n, late):
    random = np.random.default_rng(seed)
    time = random.integers(2, 7, n).astype(float)
    entry = random.integers(0, time).astype(float) if late else np.zeros(n)
    event, stratum = random.integers(0, 2, n).astype(float), random.integers(0, 2, n)
    sets = risk_sets(FollowUp(time, event, None, entry if late else None), Groups(stratum, 2))
    at_risk = (stratum == stratum[:, None]) & (entry < time[:, None]) & (time >= time[:, None])
    fails_then = at_risk & (time == time[:, None]) & (event == 1)
    return random, sets, at_risk, fails_then


def changes_and_terms(sets, x, weight=None, unfold=False):
    groups = Groups.single(x.shape[1])
    changes = risk_changes(sets, groups, weight).unfolded(np.array([unfold]))
    return changes, Matrix(x, groups).take(changes.row)


@pytest.mark.parametrize("tied", [2, 64, 65, 127, 128, 1000, 10**6])
@pytest.mark.parametrize("failing", [0.01, 0.9, 1])
def test_efron_nodes_give_the_average_over_every_fraction(tied, failing):
    nodes = efron_nodes(np.array([3.0, tied]))
    own = nodes.tie == 1
    for power in (1, 2):
        expected = np.mean((1 - failing * np.arange(tied) / tied) ** -power)
        actual = nodes.share[own] @ (1 - failing * nodes.fraction[own]) ** -power
        assert actual == pytest.approx(expected, rel=1e-9)
    assert nodes.tie.size == node_count(np.array([3.0, tied])) < 200


@pytest.mark.parametrize(
    ("efron", "at_zero", "at_maximum"), [(0, 2.9142116, 1.9665554), (1, 2.9291823, 1.9694475)]
)
def test_the_weighted_information_of_therneau_set_3(efron, at_zero, at_maximum):
    time, event = np.array([[1.0, 1, 2, 2, 2, 2, 3, 4, 5], [1, 0, 1, 1, 1, 0, 0, 1, 0]])
    x, weight = np.array([[2.0, 0, 1, 1, 0, 1, 0, 1, 0], [1, 2, 3, 4, 3, 2, 1, 2, 1]])
    sets = risk_sets(FollowUp(time, event), Groups.single(9))
    likelihood = PartialLikelihood(*changes_and_terms(sets, x[None], weight), efron)
    for b, expected in ((0, at_zero), ((0.8595574, 0.8726042)[efron], at_maximum)):
        information = likelihood(np.array([[b]])).information
        assert information.item() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_exact_likelihood_sums_over_every_subset(seed, late):
    random, sets, at_risk, fails_then = random_subjects(seed, 20, late)
    x, b = random.normal(size=(2, 20)), np.array([0.8, -0.5])
    log_likelihood, score, information = 0, 0, 0
    for row in np.unique(sets.exit_step, return_index=True)[1]:
        subsets = combinations(np.flatnonzero(at_risk[row]), fails_then[row].sum())
        sums = np.array([x[:, list(subset)].sum(1) for subset in subsets])
        chance, seen = special.softmax(sums @ b), x[:, fails_then[row]].sum(1)
        log_likelihood += seen @ b - special.logsumexp(sums @ b)
        score += seen - chance @ sums
        information += (sums - chance @ sums).T * chance @ (sums - chance @ sums)
    actual = ExactLikelihood(*changes_and_terms(sets, x))(b[None])
    for ours, expected in zip(actual, (log_likelihood, score, information), strict=True):
        np.testing.assert_allclose(ours[0], expected)


def test_the_exact_likelihood_does_not_overflow():
    time = np.repeat([1.0, 2, 3], [40_000, 100, 100])
    event = (np.arange(time.size) >= 39_900).astype(float)
    sets = risk_sets(FollowUp(time, event), Groups.single(time.size))
    at_zero = ExactLikelihood(*changes_and_terms(sets, np.ones((1, time.size))))(np.zeros((1, 1)))
    subsets = sum(np.log(np.arange(n - 99, n + 1) / np.arange(1, 101)).sum() for n in (40_200, 200))
    assert at_zero.log_likelihood == pytest.approx(-subsets)


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("heaviest", [1, 3])
@pytest.mark.parametrize("n", [9, 64, 300])
def test_concordance_counts_every_pair(n, heaviest, late):
    random, sets, at_risk, fails_then = random_subjects(n, n, late)
    score, weight = random.normal(size=n).round(1), random.uniform(1, heaviest, n)
    pairs = (at_risk & ~fails_then) * np.outer(weight * sets.rows.events, weight)
    agreement = (np.sign(score[:, None] - score) + 1) / 2
    changes = risk_changes(sets, Groups.single(n), weight)
    expected = np.average(agreement, weights=pairs)
    assert concordance(changes, score[changes.row]) == pytest.approx([expected])


@pytest.mark.parametrize("n", [1, 17, 65, 400, 401, 1025, 16_385])
def test_later_and_lower_items_are_counted_or_weighed(n):
    random = np.random.default_rng(n)
    rank, mass, some = random.permutation(n), random.normal(size=n), random.integers(0, n, 50)
    lower = (np.arange(n) > some[:, None]) & (rank < rank[some, None])
    assert later_and_lower(rank, None)[some].tolist() == lower.sum(1).tolist()
    assert later_and_lower(rank, mass)[some] == pytest.approx(lower @ mass)


@pytest.mark.parametrize("efron", [False, True])
@pytest.mark.parametrize("cells", [1, 3, 1000])
def test_blocks_of_late_entrants_equal_risk_sets_written_out(cells, efron, monkeypatch):
    random, sets, _, _ = random_subjects(0, 200, late=True)
    x, b = Matrix(random.normal(size=(2, 200)), Groups.single(200)), np.array([[0.8, -0.5]])
    expected = PartialLikelihood(*changes_and_terms(sets, x.dense, unfold=True), efron)(b)
    monkeypatch.setattr(cox_cells, "BLOCK_VALUES", 0)
    monkeypatch.setattr(cox_cells, "FEWEST_BLOCK_CELLS", cells)
    changes = risk_changes(sets, x.groups, None)
    actual = PartialLikelihood(changes, x.take(changes.row), efron)(b)
    for ours, written_out in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, written_out)
