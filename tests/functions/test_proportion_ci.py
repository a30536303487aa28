import numpy as np
import pytest
from scipy import stats

from tabpy_visstat import InputError, proportion_ci
from tests.support import close

CONTRACT_EXEMPTIONS = {"count": "successes is a tally of the rows, not a value that each one has"}


def limits(**arguments):
    return np.array([proportion_ci(**arguments, output=end) for end in ("lower", "upper")]).T


@pytest.mark.parametrize("method", ["wilson", "exact"])
def test_limits_match_scipy(method):
    cases = [(k, n) for n in (1, 2, 7, 30) for k in range(n + 1)]
    successes, count = zip(*cases, strict=True)
    actual = limits(
        successes=successes, count=count, group=range(len(cases)), method=method, confidence=90
    )
    expected = [stats.binomtest(k, n).proportion_ci(0.9, method) for k, n in cases]
    assert actual == pytest.approx(np.array(expected))


def test_jeffreys_limits_match_r_and_reach_the_ends():
    # qbeta(c(0.025, 0.975), 7.5, 3.5); qbeta(0.975, 0.5, 10.5)
    actual = limits(successes=[7, 0, 10], count=[10] * 3, group=[1, 2, 3], method="jeffreys")
    expected = [[0.3941817, 0.9073054], [0, 0.2171963], [1 - 0.2171963, 1]]
    assert actual == pytest.approx(np.array(expected))


def test_single_trials_equal_their_tally():
    trials = [True] * 7 + [False] * 3
    assert limits(successes=trials)[0] == pytest.approx(
        limits(successes=[3, 4], count=[5, 5], pool=True)[0]
    )
    assert proportion_ci(successes=trials, output="proportion") == [0.7] * 10


@pytest.mark.parametrize("successes", [3, 999, 1000])
@pytest.mark.parametrize("count", [1e9, 1e12])
def test_rare_events_have_the_poisson_limits(successes, count):
    """A shape of exactly 1000 trips SciPy's own inverse."""
    expected = stats.gamma.ppf([0.025, 0.975], [successes, successes + 1])
    actual = limits(successes=[successes], count=[count], method="exact")[0]
    assert actual * count == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ({"successes": [1, 4], "count": [3, 3]}, "above count at mark 2"),
        ({"successes": [0, 2]}, "above 1 at mark 2. Pass count"),
        ({"successes": [0.5], "count": [4]}, "whole number"),
        ({"successes": [1, None, 1]}, "add ELSE 0"),
        ({"successes": [2, None], "count": [5, 4]}, "add ELSE 0"),
        ({"successes": [None], "count": [4]}, "add ELSE 0"),
        ({"successes": [1, None], "count": [1, 0]}, "add ELSE 0"),
        (
            {"successes": [1, 1], "count": [1e12] * 2, "method": "exact", "pool": True},
            "Use method='wilson'",
        ),
    ],
)
def test_wrong_formulas_are_refused(marks, message):
    with pytest.raises(InputError, match=message):
        proportion_ci(**marks, output="lower")


@pytest.mark.parametrize("method", ["wilson", "exact", "jeffreys"])
def test_a_group_without_trials_is_null(method):
    marks = {"successes": [2, None, 0], "count": [5, 0, 0], "group": [*"abc"], "method": method}
    assert proportion_ci(**marks, output="proportion") == close([0.4, None, None])
    assert proportion_ci(**marks, output="lower")[1:] == [None, None]
    assert "no trials" in proportion_ci(**marks, output="note")[2]


def test_each_bar_gets_its_own_interval():
    expected = [stats.binomtest(k, 5).proportion_ci(0.95, "wilson") for k in (3, 4)]
    assert limits(successes=[3, 4], count=[5, 5]) == pytest.approx(np.array(expected))


def test_true_and_false_with_a_count_are_a_frequency_table():
    table = {"Won": [True, False], "N": [10, 5]}
    groups = proportion_ci(table=table, successes="Won", count="N", output="groups")
    assert groups["proportion"] == close([10 / 15])
    with pytest.raises(InputError, match="cannot tell 1 of the trials at mark 1"):
        proportion_ci(successes=table["Won"], count=table["N"], output="proportion")


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.999999])
def test_exact_limits_of_thousands_of_successes_match_scipy(confidence):
    successes, count = (
        np.array([1001, 1500, 30_000, 90_000]),
        np.array([2100, 10**6, 70_000, 10**9]),
    )
    tail = (1 - confidence) / 2
    lower = stats.beta.ppf(tail, successes, count - successes + 1)
    upper = stats.beta.isf(tail, successes + 1, count - successes)
    actual = limits(successes=successes, count=count, method="exact", confidence=confidence)
    assert actual == pytest.approx(np.column_stack([lower, upper]), rel=1e-10, abs=0)
