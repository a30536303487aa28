"""Long inputs are worked through in blocks, which must not show in the results."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from tabpy_visstat.stats.core.batches import BLOCK, in_blocks
from tabpy_visstat.stats.series.windows import window_moments


@pytest.mark.parametrize("size", [0, 5, BLOCK, 2 * BLOCK + 1])
def test_blocks_give_what_the_whole_gives(size):
    a, b = np.random.default_rng(0).normal(size=(2, size))
    np.testing.assert_array_equal(in_blocks(np.add, a, b), a + b)
    np.testing.assert_array_equal(in_blocks(lambda a, b: (a + b, a - b), a, b), [a + b, a - b])


@pytest.mark.parametrize("width", [2, 28])
def test_windows_across_blocks_match_each_window_by_itself(width):
    random = np.random.default_rng(0)
    value = random.normal(size=3 * BLOCK)
    starts = np.sort(random.integers(0, value.size - width + 1, 3 * BLOCK))
    windows = sliding_window_view(value, width)[starts]
    expected = windows.mean(axis=1), windows.std(axis=1, ddof=1)
    np.testing.assert_allclose(window_moments(value, starts, width), expected, atol=1e-9)
