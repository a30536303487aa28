import numpy as np
import pytest
import scipy.integrate
import scipy.optimize
import scipy.special
import scipy.stats

from tabpy_visstat import InputError, rate_posterior
from tests.support import close

CONTRACT_EXEMPTIONS = {"count": "successes is a tally of the rows, not a value that each one has"}


def posterior(successes, count, **more):
    columns = {"successes": successes, "count": count}
    columns |= {name: more.pop(name) for name in ("condition", "group") if name in more}
    named = {name: name for name in columns}
    return rate_posterior(table=columns, **named, frequency=False, **more)


@pytest.mark.parametrize(
    ("prior", "a", "b"),
    [
        ({}, 1, 1),
        ({"prior": "jeffreys"}, 0.5, 0.5),
        ({"prior_successes": 2, "prior_failures": 30}, 2, 30),
    ],
)
def test_the_posterior_is_the_beta_distribution(prior, a, b):
    successes = np.array([0, 0, 7, 12, 120_000, 150_000])
    count = np.array([0, 9, 10, 12, 2_400_000, 300_000])
    rows = posterior(successes, count, threshold="5%", confidence=0.9, **prior)
    beta = scipy.stats.beta(a + successes, b + count - successes)
    assert rows["rate"] == close(beta.mean(), 1e-12)
    assert rows["lower"] == close(beta.ppf(0.05), 1e-9)
    assert rows["upper"] == close(beta.ppf(0.95), 1e-9)
    assert rows["probability_above"] == close(beta.sf(0.05), 1e-7)


def test_two_variants_by_algebra():
    # Densities 2x and 2(1 - x): the first is higher 5 times in 6, and the higher averages 0.7.
    rows = posterior([1, 0], [1, 1])
    assert rows["probability_best"] == close([5 / 6, 1 / 6])
    assert rows["expected_loss"] == close([0.7 - 2 / 3, 0.7 - 1 / 3])
    assert posterior([1, 0], [1, 1], best="lowest")["expected_loss"] == close([11 / 30, 1 / 30])


def by_quadrature(a, b, at):
    """Over the quantiles of one rate, so that no peak is narrow."""
    others = np.arange(a.size) != at

    def beats(share):
        rate = scipy.special.betaincinv(a[at], b[at], share)
        return scipy.special.betainc(a[others], b[others], rate).prod()

    breaks = scipy.special.betainc(
        a[at], b[at], scipy.stats.beta(a, b).ppf([[1e-8], [0.5], [1 - 1e-8]])
    )
    breaks = np.unique(breaks.round(10))
    return scipy.integrate.quad(beats, 0, 1, points=breaks, epsabs=1e-8, limit=200)[0]


def test_many_groups_of_very_unequal_counts_match_quadrature():
    random = np.random.default_rng(0)
    count = np.ceil(10 ** random.uniform(0, 6, (12, 4))).astype(int)
    successes = random.binomial(count, random.beta(0.5, 1, (12, 1)))
    rows = posterior(successes.ravel(), count.ravel(), group=np.arange(48) // 4, prior="jeffreys")
    shapes = zip(successes + 0.5, count - successes + 0.5, strict=True)
    expected = [by_quadrature(a, b, at) for a, b in shapes for at in range(4)]
    assert rows["probability_best"] == close(expected, 0, 1e-6)


@pytest.mark.parametrize("count", [10**9, 10**12])
def test_huge_counts_follow_the_normal_distribution(count):
    gap = round(count**0.5 / 2)
    rows = posterior([count // 4, count // 4 + gap], [count, count])
    rate = 1 / 4 + gap / count / 2
    sd = (2 * rate * (1 - rate) / count) ** 0.5
    z = gap / count / sd
    loss = sd * (scipy.stats.norm.pdf(z) - z * scipy.stats.norm.sf(z))
    assert rows["probability_best"][1] == pytest.approx(scipy.stats.norm.cdf(z), abs=1e-6)
    assert rows["expected_loss"][1] == pytest.approx(loss, 1e-3)


def test_of_two_rates_the_highest_is_the_one_that_is_not_the_lowest_at_any_size():
    random = np.random.default_rng(0)
    count = np.ceil(10 ** random.uniform(3, 12, (2000, 1)) * 10 ** random.uniform(-3, 0, (2000, 2)))
    successes = np.round(count * random.beta(0.3, 0.3, (2000, 1)))
    highest, lowest = (
        posterior(successes.ravel(), count.ravel(), group=np.arange(4000) // 2, best=best)
        for best in ("highest", "lowest")
    )
    total = np.add(highest["probability_best"], lowest["probability_best"])
    assert np.abs(total - 1).max() < 1e-6


def test_a_narrow_peak_beside_a_wide_one_is_not_missed():
    # Against a rate known to be 0.3, the density 2(1 - x) is higher with a chance of 0.7 squared.
    assert posterior([0, 3 * 10**9], [1, 10**10])["probability_best"] == close([0.49, 0.51])


@pytest.mark.parametrize("successes", [0, 3])
def test_a_prior_near_zero_keeps_equal_variants_equal(successes):
    rows = posterior([successes] * 2, [3, 3], prior_successes=0.01, prior_failures=0.01)
    assert rows["probability_best"] == close([0.5, 0.5])


def test_the_highest_of_many_equal_rates():
    # The highest of n rates with the density 2x has the mean 2n / (2n + 1).
    rows = posterior([1] * 5000, [1] * 5000)
    assert rows["probability_best"] == close([1 / 5000] * 5000)
    assert rows["expected_loss"][0] == pytest.approx(10_000 / 10_001 - 2 / 3)


def likeliest_prior(successes, count):
    def cost(logs):
        return -scipy.stats.betabinom.logpmf(successes, count, *np.exp(logs)).sum()

    options = {"xatol": 1e-6, "fatol": 1e-9}
    return np.exp(scipy.optimize.minimize(cost, [0, 0], method="Nelder-Mead", options=options).x)


@pytest.mark.parametrize(("a", "b"), [(0.2, 0.3), (3, 9), (0.1, 40), (60, 200)])
@pytest.mark.parametrize("giant", [False, True])
def test_the_empirical_prior_is_the_likeliest(a, b, giant):
    random = np.random.default_rng(0)
    count = np.ceil(10 ** random.uniform(0, 3, 150)).astype(int)
    count[0] = 10**7 if giant else 1
    successes = random.binomial(count, random.beta(a, b, 150))
    rows = posterior(successes, count, prior="empirical")
    a, b = likeliest_prior(successes, count)
    assert [rows["prior_mean"][0], rows["prior_weight"][0]] == close([a / (a + b), a + b], 1e-3)
    assert rows["rate"] == close((successes + a) / (count + a + b), 1e-3)


def test_with_billions_the_empirical_prior_is_that_of_the_rates_themselves():
    rates = np.random.default_rng(0).beta(30, 70, 200)
    rows = posterior(np.round(rates * 1e11), [1e11] * 200, prior="empirical")
    a, b, *_ = scipy.stats.beta.fit(rates, floc=0, fscale=1)
    assert [rows["prior_mean"][0], rows["prior_weight"][0]] == close([a / (a + b), a + b], 1e-5)


def test_rates_that_vary_only_by_chance_keep_the_doubt_of_their_average():
    rows = posterior([10] * 6, [100] * 6, prior="empirical")
    assert rows["prior_weight"] == close([600] * 6)
    assert rows["upper"][0] - rows["lower"][0] > 0.04
    assert "no more than chance" in rows["note"][0]


@pytest.mark.parametrize(
    ("successes", "count", "note"),
    [([1, 2], [5, 5], "needs 5 rates"), ([0, 1, 0, 2, 0], [1, 1, 3, 2, 1], "Every rate is 0 or 1")],
)
def test_too_little_for_an_empirical_prior_gives_null(successes, count, note):
    rows = posterior(successes, count, prior="empirical")
    assert {*rows["rate"], *rows["probability_best"]} == {None}
    assert note in rows["note"][0]


def test_a_null_condition_and_one_with_no_trials_keep_a_rate_but_do_not_compete():
    rows = posterior([1, 0, 8, 0], [1, 1, 8, 0], condition=["a", "b", None, "c"])
    assert rows["rate"] == close([2 / 3, 1 / 3, 0.9, 0.5])
    assert rows["probability_best"] == close([5 / 6, 1 / 6, None, None])


def test_a_finding_never_claims_certainty():
    worse, better = rate_posterior(successes=[10, 90], count=[100, 100], output="finding")
    assert worse.endswith("The chance that it is the highest is under 0.1%.")
    assert better.endswith("The chance that it is the highest is over 99.9%.")


def test_one_mark_at_a_time_is_not_called_the_best():
    alone = {"successes": [5], "count": [50]}
    assert rate_posterior(**alone, output="probability_best") == [None]
    assert "Compute Using" in rate_posterior(**alone, output="note")[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"successes": [1, 0]}, "pass condition, or count"),
        ({"successes": [True, False], "count": [4, 9]}, "Add condition"),
        ({"successes": [0.1, 0.3], "count": [40, 90]}, "whole number"),
    ],
)
def test_rows_that_have_no_rate_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        rate_posterior(table=arguments, **{name: name for name in arguments})


@pytest.mark.parametrize(("successes", "noted"), [(0, True), (1, False)])
def test_a_lead_that_comes_from_the_prior_is_noted(successes, noted):
    notes = rate_posterior(
        successes=[120, 150, successes], count=[10_000, 10_000, 5], output="note"
    )
    assert ["It leads only because" in note for note in notes] == [False, False, noted]
