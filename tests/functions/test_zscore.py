import numpy as np
import pytest
from scipy import stats

from tabpy_visstat import InputError, zscore
from tests.support import close


def test_it_matches_scipy():
    value = np.random.default_rng(0).lognormal(size=200)
    assert zscore(value=value.tolist()) == close(stats.zscore(value, ddof=1))


def test_a_null_keeps_its_place():
    assert zscore(value=[1, None, 3]) == close([-(0.5**0.5), None, 0.5**0.5])
    assert zscore(value=[1, None, 3], output="note") == [
        None,
        "Left out of the fit: value is null. 1 mark was left out.",
        None,
    ]


def test_marks_outside_the_reference_are_scored():
    # The reference 1, 2, 3 has mean 2 and SD 1.
    assert zscore(value=[1, 2, 3, 10], reference=[True, True, True, False]) == [-1, 0, 1, 8]
    assert zscore(value=[1, 2, 3, 10], reference=[1, 1, 1, None]) == [-1, 0, 1, 8]


def test_one_mark_points_at_compute_using():
    assert zscore(value=[5]) == [None]
    assert "Compute Using" in zscore(value=[5], output="note")[0]


@pytest.mark.parametrize("value", [[-0.087] * 3, [0.3, 0.1 + 0.2, 0.3], [1e9 + 0.1] * 1000])
def test_rounding_noise_is_not_spread(value):
    assert set(zscore(value=value)) == {None}
    assert "no spread" in zscore(value=value, output="note")[0]


@pytest.mark.parametrize(("shift", "unit"), [(1e9, 1), (0, 1e-9), (1, 1e-9)])
def test_shifts_and_units_change_nothing(shift, unit):
    value = np.random.default_rng(1).normal(size=50)
    assert zscore(value=shift + unit * value) == close(zscore(value=value), abs=1e-5)


def test_count_without_sd_is_refused():
    with pytest.raises(InputError, match="count needs sd"):
        zscore(value=[1, 2], count=[3, 4])
