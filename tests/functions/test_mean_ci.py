import numpy as np
import pytest
from scipy import stats

from tabpy_visstat import InputError, mean_ci
from tests.support import close

SCORES = np.random.default_rng(0).normal(80, 10, 29)


def test_limits_match_scipy():
    expected = stats.ttest_1samp(SCORES, 0).confidence_interval(0.9)
    limits = [mean_ci(value=SCORES, confidence=90, output=end)[0] for end in ("lower", "upper")]
    assert limits == close(expected)


@pytest.mark.parametrize(
    ("count", "method", "critical"), [(29, "t", 2.0484), (58, "t", 2.0025), (29, "z", 1.96)]
)
def test_critical_values_match_printed_tables(count, method, critical):
    actual = mean_ci(value=[1], sd=[1], count=[count], method=method, output="critical")
    assert actual == close([critical], abs=5e-5)


def test_one_bar_gives_the_interval_of_its_rows():
    bar = {"value": [SCORES.mean()], "sd": [SCORES.std(ddof=1)], "count": [SCORES.size]}
    assert mean_ci(**bar, output="upper") == close(mean_ci(value=SCORES, output="upper")[:1])
    assert mean_ci(**bar, output="note") == [None]


def test_a_parameter_is_one_value_however_it_arrives():
    forms = (0.9, [0.9], [0.9, 0.9, 0.9], [None, 0.9, 0.9], "90")
    answers = {mean_ci(value=[1, 2, 4], confidence=form, output="lower")[0] for form in forms}
    assert len(answers) == 1
    with pytest.raises(InputError, match="confidence must be one value for all marks, but mark 2"):
        mean_ci(value=[1, 2, 4], confidence=[0.9, 0.95, 0.9], output="lower")
