"""A result table as a DataFrame."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from tabpy_visstat.calls.results import ResultTable

# Its internals, which pyarrow builds frames with too, no longer change.
IS_PANDAS_2 = pd.__version__.startswith("2.")
if IS_PANDAS_2:
    from pandas._libs.internals import BlockPlacement
    from pandas.core.internals.blocks import new_block_2d
    from pandas.core.internals.managers import BlockManager


def as_frame(result: ResultTable, table: pd.DataFrame | None) -> pd.DataFrame:
    """Input columns keep their types, and the `rows` table keeps the input's index."""
    keys, index = {}, None
    if table is not None and result.keys:
        given = {str(name): column for name, column in table.items()}
        keys = {name: _own_array(given[name])[result.source] for name in result.keys}
        index = table.index.view() if isinstance(result.source, slice) else None
    columns = {**keys, **result.results}
    if IS_PANDAS_2 and all(map(_is_plain, keys.values())):
        return _from_blocks(columns, index)
    return pd.DataFrame(columns, index=index)


def _own_array(column: pd.Series) -> Any:
    return column.values if isinstance(column.dtype, np.dtype) else column.array


def _is_plain(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.kind in "biufO"


def _from_blocks(columns: Mapping[str, np.ndarray], index: pd.Index | None) -> pd.DataFrame:
    """The constructor inspects each column, which takes as long as a small table's statistics."""
    arrays = [*columns.values()]
    blocks = []
    for places in _places_by_type(tuple([values.dtype for values in arrays])):
        values = np.concatenate([arrays[at] for at in places]).reshape(len(places), len(arrays[0]))
        blocks.append(new_block_2d(values, BlockPlacement(np.array(places))))
    names = pd.Index._simple_new(np.array([*columns], object))
    axes = [names, pd.RangeIndex(range(len(arrays[0]))) if index is None else index]
    return pd.DataFrame._from_mgr(BlockManager(tuple(blocks), axes, False), axes)


@lru_cache(maxsize=64)
def _places_by_type(types: tuple[np.dtype, ...]) -> list[list[int]]:
    return [[at for at, own in enumerate(types) if own == kind] for kind in dict.fromkeys(types)]
