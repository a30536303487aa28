"""Which columns of a regression add something to those before them, and algebra on just those.

Matrices are symmetric, and stacked with one for each group.
"""

from contextlib import suppress
from functools import lru_cache

import numpy as np
import scipy

from tabpy_visstat.stats.core.arrays import Bools, Floats, all_of, diagonals

# A column is collinear if earlier ones leave this share of its variance unexplained,
UNEXPLAINED_SHARE = 1e-10
# or if what they leave is this small beside the largest column, and so may be rounding error.
ROUNDING_SHARE = 1e-13
# Taking this share off the diagonal lowers each pivot by more than its own rounding error, which
# is large after columns that are nearly collinear.
PIVOT_ERROR = 1e-14
MANY_GROUPS, SMALL_SIZE = 100, 12


def independent_columns(products: Floats, size: Floats | None = None) -> Bools:
    """Of columns that depend on each other, the later is dropped, as in R.

    `size` is what each group's diagonal would be for a sound column, in case there is none.
    """
    diagonal = diagonals(products)
    largest = np.maximum.reduce(diagonal, axis=1, keepdims=True, initial=0)
    if size is not None:
        largest = np.maximum(largest, size[:, np.newaxis])
    return unexplained(products, ROUNDING_SHARE * largest)


def unexplained(products: Floats, floor: Floats | None = None) -> Bools:
    """The same whatever the columns' units, unless what is left of each must pass a `floor`."""
    least = UNEXPLAINED_SHARE * np.abs(diagonals(products))
    least = least if floor is None else np.maximum(least, floor)
    return cholesky(products * _lowering(least.shape[1]), least)[1]


@lru_cache(maxsize=16)
def identity(size: int) -> Floats:
    """Read-only."""
    return np.broadcast_to(np.eye(size), (size, size))


@lru_cache(maxsize=16)
def _lowering(size: int) -> Floats:
    return 1 - PIVOT_ERROR * identity(size)


def solved_alone(matrix: Floats, right: Floats) -> Floats | None:
    """The solution for a stack of one positive definite matrix, and otherwise None. LAPACK takes a
    quarter of the time that NumPy does to get to it."""
    if len(matrix) == 1 and right.size:
        _, solved, failed = scipy.linalg.lapack.dposv(matrix[0], right)
        if not failed:
            return solved[np.newaxis]
    return None


def cholesky(products: Floats, least: Floats) -> tuple[Floats, Bools]:
    """The lower factors, with the groups along the last axis, and which columns they keep.

    A column whose pivot is not above `least` is skipped. LAPACK cannot do that, and takes longer
    on many small matrices.
    """
    groups, size = least.shape
    if groups == 1 and size:
        factor, failed = scipy.linalg.lapack.dpotrf(products[0], True)
        if not failed and all_of(kept := np.square(factor.diagonal()) > least):
            return factor[:, :, np.newaxis], kept
    elif groups < MANY_GROUPS or size > SMALL_SIZE:
        with suppress(np.linalg.LinAlgError):
            factor = np.linalg.cholesky(products).astype(float, copy=False)
            if (kept := diagonals(factor) ** 2 > least).all():
                return factor.transpose(1, 2, 0), kept
    products = np.ascontiguousarray(products.transpose(1, 2, 0))
    factor, kept = np.zeros_like(products), np.zeros(least.shape, bool)
    for at in range(size):
        rest = products[at:, at] - np.einsum("ijg,jg->ig", factor[at:, :at], factor[at, :at])
        kept[:, at] = sound = rest[0] > least[:, at]
        factor[at:, at] = rest / np.sqrt(np.where(sound, rest[0], np.inf))
    return factor, kept


def solve_factored(factor: Floats, right: Floats) -> Floats:
    """With a factor from `cholesky`. It is not finite for a group that skipped a column."""
    solved = right.T.copy()
    for at in range(len(solved)):
        solved[at] /= factor[at, at]
        solved[at + 1 :] -= factor[at + 1 :, at] * solved[at]
    for at in reversed(range(len(solved))):
        solved[at] /= factor[at, at]
        solved[:at] -= factor[at, :at] * solved[at]
    return solved.T


def restricted(matrix: Floats, kept: Bools) -> Floats:
    """With the rows and columns of the identity in place of those not kept."""
    return matrix if all_of(kept) else np.where(pairs(kept), matrix, identity(kept.shape[1]))


def pairs(kept: Bools) -> Bools:
    return kept[:, :, np.newaxis] & kept[:, np.newaxis, :]


def inverse(matrix: Floats, kept: Bools | None = None) -> Floats:
    """That of the kept rows and columns, which must be independent, with 0 for the others."""
    if kept is not None and not all_of(kept):
        return inverse(restricted(matrix, kept)) * pairs(kept)
    groups, size, _ = matrix.shape
    if groups >= MANY_GROUPS and size <= SMALL_SIZE:
        factor, sound = cholesky(matrix, np.zeros((groups, size)))
        if all_of(sound):
            return _inverse_factored(factor)
    alone = solved_alone(matrix, identity(size))
    return np.linalg.inv(matrix).astype(float, copy=False) if alone is None else alone


def _inverse_factored(factor: Floats) -> Floats:
    root = np.zeros_like(factor)
    for at, row in enumerate(factor):
        root[at, at] = 1 / row[at]
        root[at, :at] = np.einsum("kg,kjg->jg", row[:at], root[:at, :at]) / -row[at]
    return np.einsum("kig,kjg->ijg", root, root).transpose(2, 0, 1).copy()


def apply(matrix: Floats, vector: Floats) -> Floats:
    return np.vecdot(matrix, vector[:, np.newaxis])
