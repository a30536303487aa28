import numpy as np
import pytest

from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.sorting import order_and_changes, places


@pytest.mark.parametrize("size", [50, 3000])
@pytest.mark.parametrize(
    "kind", ["distinct", "tied", "confused by rounding", "a few close", "extreme"]
)
def test_the_order_and_its_changes_match_a_plain_sort(size, kind):
    random = np.random.default_rng(0)
    values, codes = random.permutation(size).astype(float), random.integers(0, 3, size)
    if kind == "tied":
        values //= 10
    elif kind == "confused by rounding":
        values = 1 + values * 2.0**-52
        values[0] = 1e30
    elif kind == "a few close":
        values[:20] = 7 + random.integers(0, 4, 20) * 2.0**-50
    elif kind == "extreme":
        values = random.choice([-np.inf, -1e300, -5e-324, -0.0, 0.0, 5e-324, 1, np.inf], size)
    order, changes = order_and_changes(values, Groups(codes, 3))
    assert order.tolist() == np.lexsort((values, codes)).tolist()
    pairs = list(zip(codes[order], values[order], strict=True))
    assert changes.tolist() == [at == 0 or pairs[at] != pairs[at - 1] for at in range(size)]
    assert places(order, changes)[order].tolist() == (np.cumsum(changes) - 1).tolist()
