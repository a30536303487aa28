"""Columns as they arrive: lists from Tableau, or arrays and Series from Python.

pandas is imported only where it is needed: it takes longer to load than a large file to read.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from tabpy_visstat.stats.core.arrays import Ints


@dataclass(frozen=True)
class Coded:
    """A column as `codes` into its `distinct` values, each of which occurs. -1 codes a null."""

    codes: Ints
    distinct: np.ndarray

    def __len__(self) -> int:
        return self.codes.size

    def __getitem__(self, rows: int | slice) -> Any:
        return np.append(self.distinct.astype(object), [None])[self.codes[rows]]

    def __iter__(self) -> Iterator[Any]:
        return iter(self[:])


Values: TypeAlias = Sequence[Any] | np.ndarray | Coded
_SEQUENCES = list | tuple | range | Coded
_SINGLE = str | int | float | np.generic | None


def as_values(given: object) -> Values | None:
    """A column in a form that the readers take, or None if `given` is a single value."""
    if isinstance(given, np.ndarray):
        return given if given.ndim == 1 else as_values(given.tolist())
    if isinstance(given, _SEQUENCES):
        return given
    if isinstance(given, _SINGLE):
        return None
    import pandas as pd

    if not isinstance(given, (pd.Series, pd.Index, pd.api.extensions.ExtensionArray)):
        return None
    if isinstance(dtype := given.dtype, np.dtype):
        return given.values if isinstance(given, pd.Series) else given.to_numpy()
    if isinstance(dtype, pd.CategoricalDtype):
        codes, distinct = given.factorize()
        return Coded(codes, np.asarray(distinct, object))
    return given.to_numpy(dtype=object, na_value=None)


def as_array(values: Values) -> np.ndarray:
    """Lists become arrays of objects, so that NumPy changes no value's type."""
    if isinstance(values, np.ndarray | Coded):
        return np.asarray(values[:])
    return np.fromiter(values, object, len(values))


def factorized(values: Values) -> tuple[Ints, np.ndarray]:
    """Codes, which are -1 for null, and the distinct values."""
    if isinstance(values, Coded):
        return values.codes, values.distinct
    if len(values) == 0 or (len(values) == 1 and isinstance(values[0], str)):
        return np.arange(len(values)), as_array(values)
    import pandas as pd

    return pd.factorize(as_array(values))


def is_null(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, _SINGLE):
        return value is None or bool(value != value)
    import pandas as pd

    return pd.isna(value) is True
