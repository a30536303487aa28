import numpy as np
import pytest

from tabpy_visstat.calls.float_lists import float_list
from tabpy_visstat.stats.core.groups import Groups


@pytest.mark.parametrize("distinct", [3, 400, 100_000])
def test_a_long_list_keeps_every_value_and_null(distinct):
    random = np.random.default_rng(0)
    values = random.choice([*random.normal(size=distinct), 0.0, -0.0, np.nan], 120_000)
    values[::1000] = random.random(120)
    for column in (values, values[::2]):
        expected = [None if np.isnan(value) else float(value) for value in column]
        assert repr(float_list(column)) == repr(expected)


def test_repeated_values_share_their_objects():
    listed = float_list(np.tile([0.25, 0.5, 0.75], 20_000))
    assert len(set(map(id, listed))) == 3


def test_groups_change_no_value_even_where_their_marks_differ():
    groups = Groups(np.random.default_rng(0).integers(0, 100, 60_000), 101)
    values = groups.codes / 8
    values[1::61] = -1
    assert float_list(values, groups) == values.tolist()
