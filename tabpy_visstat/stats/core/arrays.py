"""Names for the array types that kernels take and return, and quick tests of arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


# On a short array, these take a quarter of the time of its methods `any` and `all`.
def any_of(values: np.ndarray) -> bool:
    return bool(values if values.size == 1 else np.count_nonzero(values))


def all_of(values: np.ndarray) -> bool:
    return bool(values) if values.size == 1 else np.count_nonzero(values) == values.size


def diagonals(matrices: Floats) -> Floats:
    """Of a stack of matrices, as a read-only view."""
    return matrices.diagonal(0, 1, 2)
